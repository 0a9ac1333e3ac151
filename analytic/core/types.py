"""The names of array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
#: Arrays by the name of their variable.
Values = dict[str, Array]
Shape = tuple[int, ...]
Seed = np.random.Generator | int | None
