"""The names of array types. They are not taken from `analytic`, which would load SciPy."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
#: Arrays by the name of their variable.
Values = dict[str, Array]
Shape = tuple[int, ...]
