"""The families of statistics."""

from typing import NamedTuple


class Test(NamedTuple):
    #: Of the false alarm rate. The shares add up to 1.
    share: float
    #: What a finding says about a variable, for a negative size and for a positive one.
    wording: tuple[str, str] = ("", "")


_RIPPLES = "has the wrong shape at a fine scale: its density ripples by the fraction"
_DIFFERS = "differs between chains that each mix well: in exact sds, they spread by"
_SHARES = "shows shared randomness: at the same step, different chains correlate by"
TESTS = {
    "mean": Test(0.31),
    "scale": Test(0.40),
    "overall": Test(0.04),
    "quantile": Test(0.02),
    "skew": Test(
        0.03, ("leans too far left: its skew score is", "leans too far right: its skew score is")
    ),
    "tails": Test(
        0.04, ("has too light tails: its tail score is", "has too heavy tails: its tail score is")
    ),
    "shape": Test(0.03, (_RIPPLES, _RIPPLES)),
    "dependence": Test(0.04),
    "wild": Test(0.03),
    "chains": Test(0.03, (_DIFFERS, _DIFFERS)),
    "shared": Test(0.03, (_SHARES, _SHARES)),
}
