"""The sets that variables live in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .types import Array

# Arithmetic in single precision satisfies an equality only this well.
ROUNDING = 1e-4
# A correlation matrix with a smaller eigenvalue than this may have no Cholesky factor.
SINGULAR = 1e-15


class Rule(NamedTuple):
    """A condition on the entries of a variable together."""

    #: Follows "must".
    demand: str
    #: Which draws meet it. The variable's own axes are kept, with length 1.
    holds: Callable[[Array], Array]
    #: What is wrong with one draw that does not.
    fault: Callable[[Array], str]


@dataclass(frozen=True)
class Entries:
    """The values that one entry can take."""

    description: str
    lower: float = -np.inf
    upper: float = np.inf
    discrete: bool = False
    #: Whether `lower` itself is left out.
    strict: bool = False

    def contains(self, x: Array) -> Array:
        inside = np.isfinite(x)
        if self.lower > -np.inf:
            inside &= x > self.lower if self.strict else x >= self.lower
        if self.upper < np.inf:
            inside &= x <= self.upper
        if self.discrete:
            inside &= x == np.floor(x)
        return inside


@dataclass(frozen=True)
class Support:
    """Entries that are free of each other. Subclasses add rules that tie them together."""

    entries: Entries

    @property
    def description(self) -> str:
        return self.entries.description

    @property
    def discrete(self) -> bool:
        return self.entries.discrete

    @property
    def rules(self) -> tuple[Rule, ...]:
        return ()

    def contains(self, x: Array) -> Array:
        inside = self.entries.contains(x)
        for rule in self.rules:
            inside = inside & rule.holds(x)
        return inside

    def margin(self, x: Array) -> Array:
        """About how far each entry, or each draw, is from the edge."""
        return np.minimum(x - self.entries.lower, self.entries.upper - x)

    def complete(self, x: Array, low: Array, high: Array) -> Array:
        """A point of the box from `low` to `high`, with the entries that others fix filled in."""
        return x

    def nearest(self, low: Array, high: Array) -> Array:
        """A point that is in both the box and the support, if they meet."""
        return (low + high) / 2


@dataclass(frozen=True)
class AddingTo(Support):
    total: float

    @property
    def description(self) -> str:
        return f"{self.entries.description}, adding up to {self.total:g}"

    @property
    def rules(self) -> tuple[Rule, ...]:
        slack = 0 if self.discrete else ROUNDING
        rule = Rule(
            f"add up to {self.total:g}",
            lambda x: np.abs(self._missing(x)) <= slack,
            lambda x: f"the sum is {x.sum():.10g}",
        )
        return (rule,)

    def complete(self, x: Array, low: Array, high: Array) -> Array:
        # The entry with the most room takes up the rest; of equals, the largest.
        taker = ((high - low) * (self.total + high)).argmax(-1, keepdims=True)
        return x + self._missing(x) * (np.arange(x.shape[-1]) == taker)

    def nearest(self, low: Array, high: Array) -> Array:
        room = high - low
        return low + self._missing(low) * room / room.sum(-1, keepdims=True)

    def _missing(self, x: Array) -> Array:
        return self.total - x.sum(-1, keepdims=True)


class Ordered(Support):
    @property
    def description(self) -> str:
        return "in increasing order"

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (Rule("be in increasing order", _increasing, _first_fall),)

    def margin(self, x: Array) -> Array:
        return np.diff(x)

    def nearest(self, low: Array, high: Array) -> Array:
        size = low.shape[-1]
        return low + (high - low) * (np.arange(size) + 0.5) / size


class PositiveDefinite(Support):
    @property
    def description(self) -> str:
        return "symmetric and positive definite"

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (
            Rule("be symmetric", _symmetric, _worst_asymmetry),
            Rule("be positive definite", _definite, _eigenvalues),
        )

    def margin(self, x: Array) -> Array:
        return np.linalg.eigvalsh(_finite(x))

    def complete(self, x: Array, low: Array, high: Array) -> Array:
        return np.tril(x) + np.tril(x, -1).mT

    def nearest(self, low: Array, high: Array) -> Array:
        # The corner at which the matrix is largest along its weakest direction.
        low, high = np.maximum(low, low.mT), np.minimum(high, high.mT)
        weakest = np.linalg.eigh(_finite(low + high)).eigenvectors[..., :1]
        return np.where(weakest * weakest.mT >= 0, high, low)


def _increasing(x: Array) -> Array:
    return np.asarray((np.diff(x) >= 0).all(-1, keepdims=True))


def _first_fall(x: Array) -> str:
    i = int(np.argmax(np.diff(x) < 0))
    return f"entry {i} is above entry {i + 1}, by {x[i] - x[i + 1]:g}"


def _finite(x: Array) -> Array:
    return np.where(np.isfinite(x), x, 0)


def _correlation(x: Array) -> Array:
    scale = np.sqrt(np.abs(np.diagonal(x, axis1=-2, axis2=-1)))
    return _finite(x / (scale[..., None] * scale[..., None, :]))


def _asymmetry(x: Array) -> Array:
    return np.abs(_correlation(x) - _correlation(x).mT)


def _symmetric(x: Array) -> Array:
    return np.asarray((_asymmetry(x) <= ROUNDING).all((-2, -1), keepdims=True))


def _worst_asymmetry(x: Array) -> str:
    i, j = np.unravel_index(_asymmetry(x).argmax(), x.shape)
    return f"entries [{i},{j}] and [{j},{i}] differ by {abs(x[i, j] - x[j, i]):g}"


def _definite(x: Array) -> Array:
    return np.linalg.eigvalsh(_correlation(x))[..., :1, None] > SINGULAR


def _eigenvalues(x: Array) -> str:
    smallest, largest = np.linalg.eigvalsh(x)[[0, -1]]
    return f"its eigenvalues run from {smallest:g} to {largest:g}"


def interval(lower: float, upper: float) -> Support:
    return Support(Entries(f"between {lower:g} and {upper:g}", lower, upper))


def integers(lower: float, upper: float = np.inf) -> Support:
    end = f"to {upper:g}" if upper < np.inf else "up"
    return Support(Entries(f"a whole number from {lower:g} {end}", lower, upper, discrete=True))


def adding_to(total: float, each: Support) -> Support:
    return AddingTo(each.entries, total)


REAL = Support(Entries("a finite number"))
POSITIVE = Support(Entries("positive", 0, strict=True))
NON_NEGATIVE = Support(Entries("not negative", 0))
SIMPLEX = adding_to(1, interval(0, 1))
ORDERED = Ordered(REAL.entries)
POSITIVE_DEFINITE = PositiveDefinite(REAL.entries)
