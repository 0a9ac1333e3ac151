"""Do draws come from a density? The test needs no CDF, no gradient and no normalising constant.

Metropolis moves under the density leave true draws exchangeable with their starts. So any change
in a feature is as likely up as down, which gives an exact test (Besag and Clifford 1989).

Values are `(draw, unit, coordinate)`. Under the density the units are independent, and its log is
`(draw, unit)`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from ..common.types import Array

Density = Callable[[Array], Array]

STEPS = 8  # for one coordinate; more of them get three times as many
BINS = 16
SINGLED_OUT = 8  # coordinates with features of their own
PINELIS = 3.18  # a sum with random signs has at most this many times the Gaussian's tail
_LEVELS = np.concatenate([[0], (np.arange(BINS) + 0.5) / BINS, [1]])
_SCORE = special.ndtri(_LEVELS.clip(0.005, 0.995))
#: By bin, with one more bin beyond each end of the pilot draws.
FEATURES = {
    "mean": _SCORE[None],
    "spread": _SCORE[None] ** 2,
    "shape": np.vstack([np.cos(np.pi * np.outer(range(3, 9), _LEVELS)), np.c_[[0, 1]] == _LEVELS]),
}


class Signal(NamedTuple):
    """The clearest of a kind of feature. `size` is its mean change, with its standard error."""

    kind: str
    score: float
    #: How many features it was the clearest of.
    tries: int
    size: float
    error: float

    def p(self) -> float:
        return float(2 * PINELIS * self.tries * special.ndtr(-abs(self.score)))


def signal(kind: str, changes: Array) -> Signal:
    """`changes` is `(draw, unit, feature)`. Each has a random sign, if the density is right.

    They are summed over the units, for each unit, and with the signs that half of the draws give.
    """
    early, late = np.array_split(changes, 2)
    sums, squares = changes.sum(0), np.square(changes).sum(0)
    totals, variances, counts = [sums.sum(0)], [squares.sum(0)], [changes[..., 0].size]
    if changes.shape[1] > 1:
        totals += [(np.sign(early.sum(0)) * late.sum(0)).sum(0), sums.ravel()]
        variances += [np.square(late).sum((0, 1)), squares.ravel()]
        counts += [late[..., 0].size, len(changes)]
    found = []
    for total, variance, count in zip(totals, variances, counts, strict=True):
        scores = total / np.sqrt(variance + 1e-300)
        i = np.abs(scores).argmax()
        tries = len(totals) * len(scores)
        found.append(Signal(kind, scores[i], tries, total[i] / count, variance[i] ** 0.5 / count))
    # The learnt signs say nothing of the direction of an error.
    found[1:2] = [
        each._replace(kind=kind if kind not in FEATURES else "shape") for each in found[1:2]
    ]
    return min(found, key=lambda each: np.log(each.tries) - each.score**2 / 2)


class Mover:
    """Proposals and features from `pilot` draws, which are independent of those that are tested."""

    def __init__(self, pilot: Array, density: Density) -> None:
        self.pilot, self.density = pilot, density
        self.whole = bool(np.all(pilot == np.round(pilot)))
        self._edges = np.quantile(pilot, np.linspace(0, 1, BINS + 1), axis=0)
        self._edges[0] = np.nextafter(self._edges[0], -np.inf)
        self._rank = _rank(pilot)
        self._centre = pilot.mean(0) if pilot.shape[2] > 1 else 0

    def signals(self, x: Array, rng: np.random.Generator) -> tuple[list[Signal], int]:
        """And how many units moved, or had no need to."""
        first = self.density(x)
        free = np.isfinite(first) & ~self.atoms(x, first)
        y, last = x, first
        for _ in range(STEPS * min(x.shape[2], 3)):
            proposed, log_jacobian = self._propose(y, rng)
            height = self.density(proposed)
            gain = height - last + log_jacobian
            taken = free & np.isfinite(height) & (gain > -rng.exponential(size=free.shape))
            y, last = np.where(taken[..., None], proposed, y), np.where(taken, height, last)

        before, after = self._bins(x), self._bins(y)
        found = [
            signal(kind, _pooled(table.T[after] - table.T[before]))
            for kind, table in FEATURES.items()
        ]
        found.append(signal("height", np.where(free, last - first, 0).clip(-5, 5)[..., None]))
        if x.shape[2] > 1:
            found.append(signal("dependence", _products(_SCORE[after]) - _products(_SCORE[before])))
        if x.shape[1] > 1:
            half = len(x) // 2
            gaps = (_SCORE[before[:half]] - _SCORE[before[half : 2 * half]]).sum(-1, keepdims=True)
            found.append(signal("together", gaps[:, 1:] * gaps[:, :-1]))
        certain = np.isfinite(first) & (~free | (self.whole & (first > -0.01)))
        return found + self._atom_masses(x, rng), int(((x != y).any(-1) | certain).sum())

    def atoms(self, x: Array, height: Array) -> Array:
        """Where a continuous density jumps, it states a probability, as at a censoring bound."""
        if self.whole:
            return np.zeros(height.shape, bool)
        return np.isfinite(height) & (height <= 0) & np.any(self._jumps(x, height), axis=0)

    def _jumps(self, x: Array, height: Array) -> Array:
        nudge = 4 * np.spacing(np.abs(x)) + 1e-300
        slack = 1e-3 + 1e-9 * np.abs(height)
        return np.array(
            [~(np.abs(self.density(x + side * nudge) - height) < slack) for side in (-1, 1)]
        )

    def _atom_masses(self, x: Array, rng: np.random.Generator) -> list[Signal]:
        """Against coins with the stated probabilities, at 0 and at the ends of the pilot."""
        if self.whole or x.shape[2] > 1:
            return []
        places = np.stack([self.pilot.min(0), self.pilot.max(0), np.zeros(x.shape[1:])])
        height = self.density(places)
        stated = self.atoms(places, height)
        stated[2] &= self._jumps(places, height)[:, 2].all(0)  # or 0 may be a mere edge
        drawn = (x[:, None] == places)[..., 0] & stated
        coins = (rng.random(drawn.shape) < np.exp(height)) & stated
        return [signal("atom", (coins * 1.0 - drawn).mT)] if stated.any() else []

    def _propose(self, x: Array, rng: np.random.Generator) -> tuple[Array, Array | float]:
        """Differences of pilot draws have the right scale, and keep to any linear constraint."""
        n, units, size = x.shape
        one, other = self.pilot[rng.integers(len(self.pilot), size=(2, n, units)), range(units)]
        kind = rng.random((n, units, 1))
        if self.whole:
            up, down = np.arange(size) == rng.integers(size, size=(2, n, units, 1))
            small = rng.choice([-1, 1], kind.shape) * (up - down * (kind < 0.3 * (size > 1)) * 1.0)
            return x + np.where(kind < 0.4, small, one - other), 0.0
        stride = np.where(kind > 0.8, 1, 10 ** rng.uniform(-0.8, 0.3, kind.shape) / size**0.5)
        stretched = (kind < 0.25) & (self._rank > 0)[:, None]
        log_stretch = stretched * rng.normal(0, 1.5 / size**0.5, kind.shape)
        scaled = self._centre + np.exp(log_stretch) * (x - self._centre)
        return np.where(stretched, scaled, x + stride * (one - other)), self._rank * log_stretch[
            ..., 0
        ]

    def _bins(self, x: Array) -> Array:
        return sum((x > edge for edge in self._edges), np.zeros(x.shape, np.int8))


def balance(
    movers: tuple[Mover, Mover], draws: tuple[Array, Array], rng: np.random.Generator
) -> Signal:
    """Do two settings of the parameters give the density the same integral?

    Each unit starts in one of them at random, and a Metropolis move may take it to the other.
    """
    second = rng.random(draws[0].shape[:2]) < 0.5
    x = np.where(second[..., None], draws[1], draws[0])
    heights = [mover.density(x) for mover in movers]
    atoms = [mover.atoms(x, height) for mover, height in zip(movers, heights, strict=True)]
    direction = np.where(second, -1.0, 1.0)
    gain = direction * (heights[1] - heights[0])
    moved = np.isfinite(gain) & (atoms[0] == atoms[1]) & (gain > -rng.exponential(size=gain.shape))
    return signal("integral", (direction * moved)[..., None])


def _pooled(changes: Array) -> Array:
    """From `(draw, unit, coordinate, feature)`: the first few coordinates, and the sum of all."""
    own = changes[:, :, :SINGLED_OUT].reshape(*changes.shape[:2], -1)
    return np.concatenate([own, changes.sum(2)], axis=-1) if changes.shape[2] > 1 else own


def _products(z: Array) -> Array:
    i, j = np.triu_indices(min(z.shape[2], SINGLED_OUT), 1)
    neighbours = z[..., 1:] * z[..., :-1]
    summed = np.stack([neighbours.sum(-1), np.abs(neighbours).sum(-1)], axis=-1)
    return np.concatenate([z[..., i] * z[..., j], summed], axis=-1)


def _rank(pilot: Array) -> Array:
    """For each unit, the dimension of the space that its draws span. 0 where that is unclear."""
    count, units, size = pilot.shape
    if size == 1 or count < size + 10:
        return np.full(units, int(size == 1))
    steps = np.diff(pilot, axis=0).swapaxes(0, 1)
    steps = steps / (np.median(np.abs(steps), axis=1, keepdims=True) + 1e-300)
    steps /= np.abs(steps).max(2, keepdims=True) + 1e-300
    sizes = np.linalg.svd(steps, compute_uv=False)
    spanned, absent = sizes > 1e-7, sizes < 1e-12
    return np.where(np.all(spanned | absent, axis=1), spanned.sum(1), 0)
