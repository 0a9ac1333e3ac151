"""Weights: how even they are, and the noise that they have of their own.

Nested sampling weighs a particle by its likelihood times a guess at its share Δ of the prior volume
that is left. That guess is off by about Δ, and so are the weights of all the particles that have a
higher likelihood (Skilling 2006). A sum Σ wf therefore has the further variance

    Σ Δ² T²,  where T is the sum of w(f − mean) over those higher particles.

Nothing in a set of particles says how they were made, so all are allowed this much.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..common.types import Array

LEVELS = 32  # T is interpolated between this many levels of the likelihood, of equal mass
MIN_EFFECTIVE = 100  # with fewer in a run, the bias of dividing by the weights' own sum shows
UNEVEN = 4  # times fewer effective draws than particles. Otherwise the run is only short
HEAVY = 5  # times the usual weight. If the largest is less, the shape of their tail is harmless
MAX_TAIL = 0.5  # Pareto's k. From here on, the weights have no variance
SAFE_TAIL = 0.25  # below this they have a fourth moment, so a run shows their variance well
MAX_UNSEEN = 20  # for one such run, among others whose k is lower


class Spread(NamedTuple):
    """Of the weights of a run's particles. Those of several runs add, and give their means."""

    #: Kish's effective size, (Σ w)² / Σ w².
    effective: float = 0.0
    particles: int = 0
    #: Pareto's k for the largest weights (Vehtari et al. 2024).
    tail: float = 0.0
    runs: int = 0

    @classmethod
    def of(cls, weights: Array) -> "Spread":
        usual = weights @ weights / weights.sum()
        effective = float(weights.sum() / usual)
        tail = _pareto_k(weights) if weights.max() > HEAVY * usual else 0.0
        return cls(effective, len(weights), tail, 1)

    def pooled(self, other: "Spread") -> "Spread":
        runs = self.runs + other.runs
        means = (np.array(self[:3]) * self.runs + np.array(other[:3]) * other.runs) / max(runs, 1)
        return Spread(float(means[0]), round(means[1]), float(means[2]), runs)

    @property
    def too_few(self) -> bool:
        return self.effective < min(MIN_EFFECTIVE, self.particles / UNEVEN)

    @property
    def uneven(self) -> bool:
        """Then no estimate of Monte Carlo error holds."""
        return self.too_few or self.tail > MAX_TAIL


@dataclass(frozen=True)
class Volumes:
    """For each row."""

    #: From 0 to `LEVELS`: the mass that has a lower likelihood.
    level: Array
    #: Δ, with a random sign, so that its variance adds to that of any sum over rows.
    error: Array

    @cached_property
    def below(self) -> Array:
        return np.minimum(self.level.astype(int), LEVELS - 1)

    def noise(self, adder: sparse.csc_array, centred_levels: Array) -> Array:
        """Σ ΔT over the rows that `adder` sums, from each level's Σ w(f − mean)."""
        above = np.vstack([centred_levels[::-1].cumsum(0)[::-1], 0 * centred_levels[:1]])
        return (adder @ self._interpolator) @ above

    @cached_property
    def _interpolator(self) -> sparse.csc_array:
        """From T at the levels' edges to each row's ΔT."""
        rows, past = np.arange(len(self.level)), self.level - self.below
        shares = np.concatenate([1 - past, past]) * np.tile(self.error, 2)
        places = np.tile(rows, 2), np.concatenate([self.below, self.below + 1])
        return sparse.csc_array((shares, places), (len(rows), LEVELS + 1))


@dataclass(frozen=True)
class Weights:
    #: `(chain, draw)`, with mean 1.
    values: Array
    spread: Spread
    volumes: Volumes | None = None

    @classmethod
    def of(
        cls, values: Array, particle: Array, log_likelihood: Array | None, rng: np.random.Generator
    ) -> "Weights":
        """Rows with the same `particle`, counted from 0, are repeats of one. With no
        `log_likelihood`, the weights are counts, which have no noise."""
        rows = values.ravel() / values.mean()
        merged = np.bincount(particle, rows)
        volumes = None
        if log_likelihood is not None:
            of_particle = np.zeros(len(merged))
            of_particle[particle] = log_likelihood
            level, share = _volumes(merged, of_particle)
            each_row = share * rng.choice([-1, 1], len(merged)) / np.bincount(particle)
            volumes = Volumes(level[particle], each_row[particle])
        return cls(rows.reshape(values.shape), Spread.of(merged[merged > 0]), volumes)

    @property
    def unseen(self) -> float:
        """A factor on the variance that a run shows, for the larger weights that it has missed.
        Like a Pareto tail's variance, it grows as 1 / (1 − 2k)."""
        room = (MAX_TAIL - self.spread.tail) / (MAX_TAIL - SAFE_TAIL)
        return 1 / float(np.clip(room, 1 / MAX_UNSEEN, 1))

    @property
    def tau(self) -> float:
        """Rows for each effective draw. A feature's own estimate may be less by luck."""
        return self.values.size / self.spread.effective


def _volumes(weights: Array, log_likelihood: Array) -> tuple[Array, Array]:
    """Each particle's level, and its Δ. Its prior volume is its weight over its likelihood."""
    order = np.argsort(log_likelihood)
    order = order[weights[order] > 0]
    log_volume = np.log(weights[order]) - log_likelihood[order]
    log_left = np.logaddexp.accumulate(log_volume[::-1])[::-1]
    level, share = np.zeros((2, len(weights)))
    level[order] = LEVELS * weights[order].cumsum() / weights.sum()
    share[order] = np.exp(log_volume - log_left)
    return level, share


def _pareto_k(weights: Array) -> float:
    from arviz_stats.base import array_stats

    # Counts tie, and the fit needs them apart. Each is spread over the gap to the next.
    spread_out = weights + weights.min() * np.linspace(0, 1, len(weights))
    with np.errstate(all="ignore"):
        k = array_stats.pareto_khat(spread_out[None], r_eff=1, tail="right")
    return float(np.nan_to_num(k, posinf=1))
