"""The digits that draws were stored with, read off the values themselves."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..common.types import Array, Shape, Values

# Coarser than these, such as whole numbers or ±1, is a sampler's fault and not a file's format.
DECIMALS = range(1, 11)
DIGITS = range(3, 11)
NOISE = 1e-14  # the relative error of parsing a decimal, or of rounding by arithmetic
NUDGE = 1e-13  # moves a power of ten to one side of itself, whatever the NOISE
GLANCE = 8  # draws that show a column to have all its digits
STUDIED_VALUES = 1 << 13  # bounds the cost of telling the formats apart
STUDIED_DRAWS = (24, 512)  # least and most; one fits a coarser format by a chance of 1 in 10
DISSENT_ODDS = 10  # for each column: the odds against one that differs from the usual format


class Grid(NamedTuple):
    """Numbers with `digits` digits in `base`, at least `step` apart. Fields broadcast."""

    base: Array | float
    digits: Array | float
    step: Array | float

    def spacing(self, x: Array) -> Array:
        """The gap from x to the next number away from zero."""
        if np.isinf(self.digits).all():
            return self.step + np.zeros_like(x)
        with np.errstate(all="ignore"):
            places = np.floor(np.log(np.abs(x) * (1 + NUDGE)) / np.log(self.base)) + 1
            return np.fmax(self.base ** (places - self.digits), self.step)

    def round(self, x: Array) -> Array:
        spacing = self.spacing(x)
        with np.errstate(all="ignore"):
            rounded = np.rint(x / spacing) * spacing
        return np.where(np.isfinite(rounded), rounded, x)

    def holds(self, x: Array) -> Array:
        """Which values are on the grid, or were before they were cast to single precision."""
        return _same(self.round(x), x)

    def cells(self, x: Array) -> tuple[Array, Array]:
        """The ends of the interval that rounds to each value. One off the grid stands alone."""
        centre = self.round(x)
        outward = self.spacing(centre) / 2
        inward = self.spacing(centre * (1 - 2 * NUDGE)) / 2
        on = _same(centre, x) & np.isfinite(x)
        with np.errstate(invalid="ignore"):
            low = centre - np.where(centre > 0, inward, outward)
            high = centre + np.where(centre < 0, inward, outward)
        return np.where(on, low, x), np.where(on, high, x)


FULL = Grid(10, np.inf, 0)
SINGLE = Grid(2, 24, 2.0**-149)
LONG = Grid(10, DIGITS[-1] + 2, 0)  # holds what the decimal formats do, bar huge values
PLAIN = Grid(10, DIGITS[0] - 1, 0)  # a constant such as 0 or 0.5 says nothing of its format
FORMATS = {
    **{f"{k} decimal{'s' if k > 1 else ''}": Grid(10, np.inf, 10.0**-k) for k in DECIMALS},
    **{f"{k} significant digits": Grid(10, k, 0) for k in DIGITS},
    "single precision": SINGLE,
    "half precision": Grid(2, 11, 2.0**-24),
    "bfloat16 precision": Grid(2, 8, 2.0**-133),
}


class Precision(NamedTuple):
    #: For each element of each variable, a name in `FORMATS`, or None if it has all its digits.
    formats: dict[str, list[str | None]]

    def grid(self, shapes: Mapping[str, Shape]) -> Grid:
        """With one column for each element of these variables."""
        names = [f for k, s in shapes.items() for f in self.formats.get(k, [None] * math.prod(s))]
        return Grid(*np.array([FORMATS[name] if name else FULL for name in names], float).T)

    @property
    def description(self) -> str:
        """The formats, with the most common first."""
        counts = Counter(name for names in self.formats.values() for name in names if name)
        return " or ".join(name for name, _ in counts.most_common())


def precision_of(values: Values) -> Precision | None:
    """The likeliest format of each element of `(chain, draw, ...)` arrays, from a few draws."""
    if not values:
        return None
    glance = _spread(values, GLANCE)
    short = np.asarray((LONG.holds(glance) | _single(glance)).all(0))
    if not short.any():
        return None

    count = int(np.clip(STUDIED_VALUES // short.sum(), *STUDIED_DRAWS))
    likeliest = iter(_likeliest(_spread(values, count)[:, short]))
    found = iter([next(likeliest) if is_short else None for is_short in short])
    formats = {name: list(islice(found, x[0, 0].size)) for name, x in values.items()}
    return Precision(formats) if any(map(any, formats.values())) else None


def _likeliest(seen: Array) -> list[str | None]:
    """The format of each column. One that leaves it in doubt follows the others."""
    seen = np.sort(seen, axis=0)
    distinct = np.isfinite(seen)
    distinct[1:] &= seen[1:] != seen[:-1]
    scores = np.array([_log_likelihood(grid, seen, distinct) for grid in FORMATS.values()])

    telling = (distinct.sum(0) > 1) | ~PLAIN.holds(seen).all(0)
    votes = ((scores == scores.max(0)) & np.isfinite(scores) & telling).sum(1)
    scores[votes == 0] = -np.inf
    scores[votes.argmax()] += np.log(DISSENT_ODDS * seen.shape[1])
    names = list(FORMATS)
    return [names[score.argmax()] if np.isfinite(score.max()) else None for score in scores.T]


def _log_likelihood(grid: Grid, seen: Array, distinct: Array) -> Array:
    """Of each column. The chance of a stored value is in proportion to the width of its cell."""
    widths = np.maximum(grid.spacing(seen), np.finfo(float).tiny)
    score = np.where(distinct, np.log(widths), 0).sum(0)
    return np.where(grid.holds(seen).all(0), score, -np.inf)


def _spread(values: Values, count: int) -> Array:
    """`(draw, column)` for draws that are spread over all chains."""
    chains, length = next(iter(values.values())).shape[:2]
    count = min(count, chains * length)
    chain, draw = np.divmod(np.arange(count) * (chains * length) // count, length)
    return np.concatenate([x[chain, draw].reshape(count, -1) for x in values.values()], axis=1)


def _same(rounded: Array, x: Array) -> Array:
    """NaN and Inf count as the same: they can be stored in any format."""
    with np.errstate(all="ignore"):
        return ~(np.abs(rounded - x) > NOISE * np.abs(x)) | (rounded.astype(np.float32) == x)


def _single(x: Array) -> Array:
    with np.errstate(over="ignore"):
        return (x.astype(np.float32) == x) | np.isnan(x)
