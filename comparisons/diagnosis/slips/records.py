"""A slip that is suspected, and one that was shown."""

from collections.abc import Callable
from typing import NamedTuple

from ...common.types import Array, Values

#: The sizes of a slip that touches some of the draws, or all.
SHARE = (0.0, 1.0)


class Slip(NamedTuple):
    name: str
    text: str


class Suspect(NamedTuple):
    """What a slip does to exact draws `x`: it moves them, or it gives them log weights."""

    name: str
    #: Completes "The draws match ...". A format string of `size`, and of `factor`, its exponential.
    shown: str
    #: Predictions that it does not return are made afresh from the parameters that it does.
    move: Callable[[Values, float], Values] | None = None
    weigh: Callable[[Values, float], Array] | None = None
    #: The range of a size that is to be fitted. At size 0, nothing is wrong.
    sizes: tuple[float, float] | None = None
    #: A sentence on what does this, where the match does not say.
    causes: str = ""
