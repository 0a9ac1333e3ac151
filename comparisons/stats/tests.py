"""The tests: one record for each family of statistics."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..common.types import Array
from . import features, run_features, significance
from .features import SQUARE_SKEW
from .tally import Tally

#: Shares of the false alarm rate. Most goes where faults are common, and where draws are dear.
MEAN, SCALE, DIRECTION, OTHER = 0.25, 0.36, 0.18, 0.03
#: For the draw that is furthest out. That test is a union bound, with no feature or error estimate.
WILD = OTHER


class Test(NamedTuple):
    share: float
    #: The p-value, from the features' normal scores.
    reference: Callable[[Array, Tally], float]
    #: The exact skewness of the features in d dimensions, or a bound on it.
    skewness: Callable[[int], Array | float]
    #: The features, from each draw alone or else from a whole run.
    of_draw: Callable[[Array], Array] | None = None
    of_run: Callable[[run_features.Chains], Tally] | None = None
    #: What a finding says of a variable, for a negative size and a positive one. Errors that are
    #: in a mean or an sd are told on the user's own scale instead.
    wording: tuple[str, str] | None = None
    min_dim: int = 1


def _either(text: str) -> tuple[str, str]:
    return text, text


TESTS = {
    "mean": Test(MEAN, significance.squares_or_largest, lambda d: 0, of_draw=np.asarray),
    "scale": Test(SCALE, significance.squares_or_largest, features.scale_skewness, features.scale),
    "radius": Test(
        OTHER, significance.largest, lambda d: SQUARE_SKEW / d**0.5, features.radius, min_dim=2
    ),
    "skew": Test(
        OTHER,
        significance.squares_or_largest,
        features.skew.skewness,
        features.skew,
        wording=("leans too far left: its skew score is", "leans too far right: its skew score is"),
    ),
    "tails": Test(
        OTHER,
        significance.largest,
        features.tails.skewness,
        features.tails,
        wording=(
            "has too light tails: its tail score is",
            "has too heavy tails: its tail score is",
        ),
    ),
    "shape": Test(
        OTHER,
        significance.squares_or_largest,
        features.shape.skewness,
        features.shape,
        wording=_either("has the wrong shape at a fine scale: its density ripples by the fraction"),
    ),
    "direction": Test(
        DIRECTION,
        significance.positive,
        lambda d: SQUARE_SKEW,
        of_run=run_features.direction,
        wording=_either(
            "has the wrong dependence on {other}: a mix of them and others has a scale score of"
        ),
        min_dim=2,
    ),
    "dependence": Test(
        OTHER,
        significance.positive,
        lambda d: 1.0,  # that of the product of two sizes
        of_run=run_features.dependence,
        wording=_either("has the wrong dependence on {other}: after whitening, {how} by"),
        min_dim=2,
    ),
    "shared": Test(
        OTHER,
        significance.positive,
        lambda d: SQUARE_SKEW / d**0.5,
        of_run=run_features.shared,
        wording=_either("shows shared randomness: at the same step, different chains correlate by"),
    ),
}
