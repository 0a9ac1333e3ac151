"""Reduce any function of the draws to its mean and its Monte Carlo error."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ..common.types import Array
from . import long_run
from .long_run import Variance
from .weights import LEVELS, Weights

MAX_BLOCKS = 2048  # with these, an autocorrelation time is known to about 6%
MIN_BLOCKS = 256  # for very many features, which would otherwise outgrow the draws
BLOCK_VALUES = 1 << 19  # for one family of features
CHUNK_VALUES = 1 << 19
MAX_GROUPS = 32  # more chains than this are tallied in groups
BATCHES = 128
MIN_TAU = 0.2  # antithetic chains get credit for at most five draws per draw


@dataclass(frozen=True)
class Tally:
    """Sums for k features. Tallies of independent runs add."""

    #: For each run, the `(chain, k)` sums and the chains' lengths, or their sums of weights.
    sums: tuple[Array, ...]
    counts: tuple[Array, ...]
    squares: Array
    #: n times the autocorrelation time that the runs show within themselves.
    n_tau: Array
    #: n_tau² / dof, which adds up to Satterthwaite's degrees of freedom.
    wobble: Array
    #: `(BATCHES, k)` centred sums, in time order. They show how the features' errors correlate.
    batches: Array
    #: Are the features the same functions in every run? Only then do runs replicate each other.
    fixed: bool = True

    def __add__(self, other: "Tally") -> "Tally":
        added = ("sums", "counts", "squares", "n_tau", "wobble", "batches")
        return replace(self, **{name: getattr(self, name) + getattr(other, name) for name in added})

    def __getitem__(self, features: slice) -> "Tally":
        sums = tuple(run[:, features] for run in self.sums)
        rest = (self.squares, self.n_tau, self.wobble, self.batches)
        squares, n_tau, wobble, batches = (x[..., features] for x in rest)
        return Tally(sums, self.counts, squares, n_tau, wobble, batches, self.fixed)

    def __len__(self) -> int:
        return len(self.squares)

    @cached_property
    def n(self) -> int:
        return round(sum(run.sum() for run in self.counts))

    @cached_property
    def by_chain(self) -> tuple[Array, Array]:
        return np.concatenate(self.sums), np.concatenate(self.counts)

    @cached_property
    def by_run(self) -> tuple[Array, Array]:
        return np.array([x.sum(0) for x in self.sums]), np.array([x.sum() for x in self.counts])

    @cached_property
    def mean(self) -> Array:
        return self.by_chain[0].sum(0) / self.n

    @cached_property
    def variance(self) -> Array:
        return np.maximum(self.squares / self.n - self.mean**2, 0)

    @cached_property
    def ess(self) -> Array:
        return self.n**2 / self._long_run.value

    @property
    def dof(self) -> Array:
        return self._long_run.dof

    @property
    def mcse(self) -> Array:
        """From the features' own variance, which is right whether or not the sampler is."""
        return np.sqrt(self.variance / self.ess)

    @property
    def stretch(self) -> Array:
        """A 95% interval in units of `mcse`, never narrower than the runs' own spread says."""
        within = special.stdtrit(np.maximum(self.dof, 1), 0.975)
        runs = self._between(self.by_run)
        across = special.stdtrit(runs.dof, 0.975) * np.sqrt(runs.value / self._long_run.value)
        return np.where(self.fixed & (runs.dof >= 2), np.maximum(within, across), within)

    @cached_property
    def _long_run(self) -> Variance:
        """Independent chains and runs can show what no run shows within itself."""
        best = Variance(self.n_tau, self.n_tau**2 / self.wobble)
        for replicates in (self.by_chain, self.by_run) if self.fixed and len(self.sums) > 1 else ():
            best = long_run.overruled(best, self._between(replicates))
        return best

    def _between(self, replicates: tuple[Array, Array]) -> Variance:
        value, dof = long_run.between(*replicates)
        return Variance(_per_unit(value, self.variance, self.mean, 0), dof)


@dataclass(frozen=True)
class Blocks:
    """Feature sums over a grid of (group of chains, stretch of time)."""

    sums: Array
    squares: Array
    counts: Array
    weights: Weights | None = None
    #: What the weights' own noise adds to the sums.
    noise: Array | float = 0.0

    def tally(self, min_tau: Array | float = MIN_TAU, independent: bool = False) -> Tally:
        n, chain_sums = self.counts.sum(), self.sums.sum(1, dtype=float)
        mean = chain_sums.sum(0) / n
        variance = self.squares / n - mean**2
        centred = self.sums - (self.counts[..., None] * mean + self.noise).astype(np.float32)
        n_tau, dof = np.full(len(mean), n), np.full(len(mean), np.inf)
        if not independent:
            total, dof = long_run.of_total(centred, self.counts)
            if self.weights:
                total, min_tau = total * self.weights.unseen, np.maximum(min_tau, self.weights.tau)
            n_tau = np.maximum(_per_unit(total, variance, mean, n), n * min_tau)
            dof = np.where(_varies(variance, mean), dof, n)
        flat = centred.reshape(-1, len(mean))
        batches = _sum_rows(np.arange(len(flat)) * BATCHES // len(flat), BATCHES) @ flat
        wobble = n_tau**2 / np.minimum(dof, 1e12)
        return Tally((chain_sums,), (self.counts.sum(1),), self.squares, n_tau, wobble, batches)


def of(
    values: Array,
    min_tau: Array | float = MIN_TAU,
    independent: bool = False,
    weights: Weights | None = None,
) -> Tally:
    """For `(chain, draw, feature)` values of about unit size."""
    chains, draws, _ = values.shape
    rows = values.reshape(chains * draws, -1)
    blocks = sum_blocks(lambda some: {"": rows[some].astype(np.float32)}, chains, draws, weights)
    return blocks[""].tally(min_tau, independent)


def sum_blocks(
    features: Callable[[slice], Mapping[str, Array]],
    chains: int,
    draws: int,
    weights: Weights | None = None,
) -> dict[str, Blocks]:
    """`features(rows)` gives named `(row, k)` float32 arrays, for rows counted chain by chain."""
    widths = {name: values.shape[1] for name, values in features(slice(0, 1)).items()}
    grids = {name: _Grid.of(chains, draws, k) for name, k in widths.items()}
    sums = {
        name: np.zeros((grids[name].counts().size, k), np.float32) for name, k in widths.items()
    }
    squares = {name: np.zeros(k) for name, k in widths.items()}
    by_level = {name: np.zeros((LEVELS, k)) for name, k in widths.items()}
    w = weights.values.ravel().astype(np.float32) if weights else None
    levels = weights.volumes.below if weights and weights.volumes else None
    step = max(CHUNK_VALUES // sum(widths.values()), 16)
    for start in range(0, chains * draws, step):
        rows = slice(start, min(start + step, chains * draws))
        adders = {grid: grid.adder(rows) for grid in set(grids.values())}
        level_adder = None if levels is None else _sum_rows(levels[rows], LEVELS)
        for name, values in features(rows).items():
            weighted = values if w is None else values * w[rows, None]
            blocks, add_up = adders[grids[name]]
            sums[name][blocks] += add_up @ weighted
            squares[name] += np.einsum("nk,nk->k", weighted, values)
            if level_adder is not None:
                by_level[name] += level_adder @ weighted
    return {
        name: grid.blocks(sums[name], squares[name], by_level[name], weights)
        for name, grid in grids.items()
    }


class _Grid(NamedTuple):
    """Chains fall into groups, and their draws into stretches of time."""

    chains: int
    draws: int
    groups: int
    stretches: int

    @classmethod
    def of(cls, chains: int, draws: int, features: int) -> "_Grid":
        blocks = int(np.clip(BLOCK_VALUES // features, MIN_BLOCKS, MAX_BLOCKS))
        groups = min(chains, MAX_GROUPS)
        stretches = min(draws, max(blocks // groups, 2 * long_run.COARSE_BLOCKS))
        return cls(chains, draws, groups, stretches)

    def counts(self) -> Array:
        def sizes(items: int, parts: int) -> Array:
            return np.diff(np.ceil(np.arange(parts + 1) * items / parts))

        return np.outer(sizes(self.chains, self.groups), sizes(self.draws, self.stretches))

    def blocks(
        self, sums: Array, squares: Array, by_level: Array, weights: Weights | None
    ) -> Blocks:
        shape = self.groups, self.stretches
        sums = sums.reshape(*shape, -1)
        if weights is None:
            return Blocks(sums, squares, self.counts())
        w = weights.values.ravel()
        _, add_up = self.adder(slice(0, len(w)))
        blocks = Blocks(sums, squares, (add_up @ w).reshape(shape), weights)
        if weights.volumes is None:
            return blocks
        masses = np.bincount(weights.volumes.below, w, LEVELS)
        centred = by_level - np.outer(masses / masses.sum(), by_level.sum(0))
        noise = weights.volumes.noise(add_up, centred)
        noise -= np.outer(blocks.counts / w.sum(), noise.sum(0))
        return replace(blocks, noise=noise.reshape(sums.shape))

    def adder(self, rows: slice) -> tuple[slice, sparse.csc_array]:
        """The blocks that these rows fall into, and the matrix that adds them up."""
        chain, draw = np.divmod(np.arange(rows.start, rows.stop), self.draws)
        group, stretch = chain * self.groups // self.chains, draw * self.stretches // self.draws
        block = group * self.stretches + stretch
        low, high = block.min(), block.max() + 1
        return slice(low, high), _sum_rows(block - low, high - low)


def _varies(variance: Array, mean: Array) -> Array:
    """Otherwise the feature is constant, and what its sums show is single-precision rounding."""
    return variance > 1e-5 * mean**2 + 1e-9


def _per_unit(total: Array, variance: Array, mean: Array, constant: float) -> Array:
    """The variance of a sum, had the feature's own variance been 1."""
    varies = _varies(variance, mean)
    return np.where(varies, total / np.where(varies, variance, 1), constant)


def _sum_rows(destination: Array, size: int) -> sparse.csc_array:
    n = len(destination)
    return sparse.csc_array((np.ones(n, np.float32), destination, np.arange(n + 1)), (size, n))
