"""Among many coordinates, the direction or the pair that looks worst, and the slowest direction.

Earlier draws choose what to look at, and later ones test it (Dawid's prequential principle). So a
search over every direction costs one test, whose null distribution is that of any other feature.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..common.types import Array
from .features import squared

MAX_GROUP = 1024  # products take memory d², so longer vectors are searched in runs of this length
CHUNK_ROWS = 4096
SHARPNESS = 3  # the weight of a direction grows as exp(this × its error in units of the noise)
KEPT = 8  # directions past these have next to no weight
FOLDS = 12  # more would let little more be learnt in time to be used


def groups(d: int, size: int = MAX_GROUP) -> list[slice]:
    """Runs of neighbouring coordinates, of nearly equal length."""
    parts = np.array_split(np.arange(d), -(-d // size))
    return [slice(part[0], part[-1] + 1) for part in parts]


def _sizes(z: Array) -> Array:
    """|z|, with mean 0 and variance 1."""
    return (np.abs(z) - (2 / np.pi) ** 0.5) / (1 - 2 / np.pi) ** 0.5


class Direction(NamedTuple):
    """Σ weight · ((z · axis)² − 1)/√2. Positive for the error that was seen."""

    group: slice
    axes: Array
    weights: Array

    def __call__(self, z: Array) -> Array:
        return squared(z[..., self.group] @ self.axes) @ self.weights

    @property
    def place(self) -> tuple[int, int]:
        """The two coordinates that have most to do with it."""
        first, second = np.argsort(-np.abs(self.axes[:, 0]))[:2] + self.group.start
        return int(first), int(second)


class Pair(NamedTuple):
    """The product of two coordinates, or of their sizes. Positive for the error that was seen."""

    place: tuple[int, int]
    of_size: tuple[bool, bool]
    sign: float

    def __call__(self, z: Array) -> Array:
        a, b = (
            _sizes(z[..., i]) if size else z[..., i]
            for i, size in zip(self.place, self.of_size, strict=True)
        )
        return self.sign * a * b


@dataclass(frozen=True)
class Products:
    """For each group, the upper triangle of Σ uuᵀ, where u is z and then its sizes. They add."""

    #: The number of draws, or the sum of their weights.
    n: float
    sums: list[Array]

    @classmethod
    def of(cls, z: Array, weights: Array | None = None) -> "Products":
        rows = z.reshape(-1, z.shape[-1])
        roots = None if weights is None else np.sqrt(weights, dtype=np.float32).reshape(-1, 1)
        n = len(rows) if weights is None else max(weights.sum(), 1e-9)
        return cls(n, [_gram(rows[:, group], roots) for group in groups(rows.shape[1])])

    def __add__(self, other: "Products") -> "Products":
        return Products(
            self.n + other.n, [a + b for a, b in zip(self.sums, other.sums, strict=True)]
        )

    @property
    def groups(self) -> list[slice]:
        return groups(sum(len(sums) // 2 for sums in self.sums))

    @property
    def second_moments(self) -> list[Array]:
        """Upper triangles, which should be those of the identity."""
        return [sums[: len(sums) // 2, : len(sums) // 2] / self.n for sums in self.sums]

    @cached_property
    def worst_direction(self) -> Direction:
        found = []
        for group, moments in zip(self.groups, self.second_moments, strict=True):
            variances, axes = linalg.eigh(moments, lower=False, driver="evd", check_finite=False)
            # Noise spreads the sds evenly to both sides of 1, with this root mean square.
            errors = np.sqrt(np.maximum(variances, 0)) - 1
            scores = errors / max(np.sqrt(np.mean(errors**2)), 1e-9)
            kept = np.argsort(-np.abs(scores))[:KEPT]
            worst = abs(scores[kept[0]])
            weights = np.sign(scores[kept]) * np.exp(SHARPNESS * (np.abs(scores[kept]) - worst))
            weights /= max(np.linalg.norm(weights), 1e-9)
            found.append((worst, Direction(group, axes[:, kept], weights)))
        return max(found, key=lambda scored: scored[0])[1]

    @cached_property
    def worst_pair(self) -> Pair:
        found = []
        for group, sums in zip(self.groups, self.sums, strict=True):
            d, strength = len(sums) // 2, np.abs(sums)
            own = np.arange(d)
            strength[own, own] = strength[own, own + d] = strength[own + d, own + d] = 0
            a, b = map(int, np.unravel_index(strength.argmax(), strength.shape))
            place = group.start + a % d, group.start + b % d
            found.append(
                (strength[a, b], Pair(place, (a >= d, b >= d), float(np.sign(sums[a, b]))))
            )
        return max(found, key=lambda scored: scored[0])[1]


class Fold(NamedTuple):
    """A stretch of time in all chains, and what was learnt before it."""

    steps: slice
    before: Products


def folds(
    z: Array, weights: Array | None, gap: int | None, earlier: Products | None
) -> tuple[list[Fold], Products]:
    """The folds of a run `(chain, draw, d)`, and its own products.

    A fold learns from `earlier` runs, and from this one up to `gap` steps before it. With no gap,
    the chains remember too much to learn from themselves.
    """
    chains, draws, d = z.shape

    def products(start: int, stop: int) -> Products:
        return Products.of(z[:, start:stop], None if weights is None else weights[:, start:stop])

    # A fold is longer than the gap, and has enough draws to say something new in d dimensions.
    count = 1 if gap is None else min(FOLDS, draws // (2 * gap), max(chains * draws // (3 * d), 2))
    edges = np.linspace(0, draws, max(count, 1) + 1).astype(int)
    found = [Fold(slice(0, edges[1]), earlier)] if earlier else []
    own, used = products(0, 0), 0
    for start, stop in pairwise(edges[1:]):
        own, used = own + products(used, start - gap), start - gap
        found.append(Fold(slice(start, stop), earlier + own if earlier else own))
    return found, own + products(used, draws)


def slowest(z: Array) -> Array:
    """The unit vector along which chains `(chain, draw, d)` take their smallest steps.

    A slow direction that lies across many coordinates is faint in each one of them.
    """
    chains, draws, d = z.shape
    available = chains * (draws - 1)
    if available < 3 * d:  # too few steps to tell one direction from another
        return np.eye(1, d, dtype=np.float32)[0]
    picked = np.linspace(0, available - 1, min(available, max(CHUNK_ROWS, 4 * d))).astype(int)
    chain, draw = np.divmod(picked, draws - 1)
    steps = z[chain, draw + 1]
    steps -= z[chain, draw]
    return linalg.eigh(steps.T @ steps, subset_by_index=(0, 0), overwrite_a=True)[1][:, 0]


def _gram(z: Array, root_weights: Array | None) -> Array:
    total = np.zeros((2 * z.shape[1],) * 2, np.float32, order="F")
    for start in range(0, len(z), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        both = np.hstack([z[rows], _sizes(z[rows])])
        if root_weights is not None:
            both *= root_weights[rows]
        total = linalg.blas.ssyrk(1, both.T, 1, total, overwrite_c=1)
    return total
