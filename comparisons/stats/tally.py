"""Reduce any function of the draws to its mean and its autocorrelation time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..common.types import Array
from . import long_run

MAX_BLOCKS = 4096
MAX_BLOCK_VALUES = 1 << 20
CHUNK_VALUES = 1 << 19
BATCHES = 128
MIN_TAU = 0.2  # antithetic chains get credit for at most five draws per draw


@dataclass(frozen=True)
class Tally:
    """Sums for k features of n draws. Tallies of independent runs add."""

    n: int
    total: Array
    squares: Array
    #: n times the autocorrelation time: the variance of `total`, for a feature of variance 1.
    n_tau: Array
    #: n_tau² / dof, which adds up to Satterthwaite's degrees of freedom.
    wobble: Array
    #: `(BATCHES, k)` centred sums, in time order. They show how the features' errors correlate.
    batches: Array

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def __getitem__(self, features: slice) -> "Tally":
        return Tally(self.n, *(x[..., features] for x in list(vars(self).values())[1:]))

    @property
    def mean(self) -> Array:
        return self.total / self.n

    @property
    def variance(self) -> Array:
        return np.maximum(self.squares / self.n - self.mean**2, 0)

    @property
    def ess(self) -> Array:
        return self.n**2 / self.n_tau

    @property
    def dof(self) -> Array:
        return self.n_tau**2 / self.wobble

    @property
    def mcse(self) -> Array:
        """From the features' own variance, which is right whether or not the sampler is."""
        return np.sqrt(self.variance / self.ess)


@dataclass(frozen=True)
class Blocks:
    """Feature sums over a grid of (group of chains, stretch of time)."""

    sums: Array
    squares: Array
    counts: Array

    @classmethod
    def side_by_side(cls, parts: Sequence["Blocks"]) -> "Blocks":
        sums, squares = (
            np.concatenate([getattr(p, k) for p in parts], -1) for k in ("sums", "squares")
        )
        return cls(sums, squares, parts[0].counts)

    def tally(self, min_tau: Array | float = MIN_TAU, independent: bool = False) -> Tally:
        n, total = int(self.counts.sum()), self.sums.sum((0, 1), dtype=float)
        centred = self._minus(total / n)
        tau, dof = np.ones(len(total)), np.full(len(total), 1e12)
        if not independent:
            variance, dof = long_run.of_total(centred, self.counts)
            scatter = self.squares - total**2 / n
            tau = np.maximum(self._tau(variance, scatter), min_tau)
            dof = np.where(self._varies(scatter), dof, n)
        flat = centred.reshape(-1, len(total))
        batches = _sum_rows(np.arange(len(flat)) * BATCHES // len(flat), BATCHES) @ flat
        return Tally(n, total, self.squares, n * tau, (n * tau) ** 2 / dof, batches)

    def within(self) -> tuple[Array, Array, Array]:
        """With each group centred on its own mean: the autocorrelation time, the ratio of the
        variance between groups to what that time explains, and the ratio's degrees of freedom.

        The ratio is 0 where there is a hint of drift within groups, which could explain any gap.
        """
        sizes, totals = self.counts.sum(1)[:, None], self.sums.sum(1, dtype=float)
        means, n, groups = totals / sizes, sizes.sum(), len(sizes)
        centred, counts = self._minus(means[:, None]), self.counts
        variance, dof = long_run.within_chains(centred, counts, groups)
        tau = self._tau(variance, self.squares - (totals * means).sum(0))
        between = (sizes * (means - totals.sum(0) / n) ** 2).sum(0) / max(groups - 1, 1)

        while counts.shape[1] > 8:
            centred, counts = long_run.doubled(centred), long_run.doubled(counts)
        long_dof = np.array(max(counts.size - groups, 1))
        long = (centred**2 / counts[..., None]).sum((0, 1)) / long_dof
        drifts = long > variance / n * long_run.chi2_ratio(long_dof, 0.02)
        drifts |= dof < 8 * groups
        return (
            tau,
            np.where(drifts, 0, between / np.maximum(np.maximum(variance / n, long), 1e-9)),
            dof,
        )

    def _minus(self, mean: Array) -> Array:
        return self.sums - self.counts[..., None].astype(np.float32) * mean.astype(np.float32)

    def _varies(self, scatter: Array) -> Array:
        """Otherwise the feature is constant, and what the blocks show is rounding error."""
        return scatter > 1e-5 * self.squares + 1e-9 * self.counts.sum()

    def _tau(self, variance: Array, scatter: Array) -> Array:
        varies = self._varies(scatter)
        return np.where(varies, variance / np.where(varies, scatter, 1), 1.0)


def sum_blocks(
    features: Callable[[slice], Mapping[str, Array]], chains: int, draws: int
) -> dict[str, Blocks]:
    """`features(rows)` gives named `(row, k)` float32 arrays, for rows counted chain by chain."""
    widths = {name: values.shape[1] for name, values in features(slice(0, 1)).items()}
    width = sum(widths.values())
    size = int(np.clip(MAX_BLOCK_VALUES // width, 256, MAX_BLOCKS))
    stretches = min(draws, max(size // chains, 32))
    groups = min(chains, size // stretches)
    group_of = np.arange(chains) * groups // chains
    stretch_of = np.arange(draws) * stretches // draws
    counts = np.outer(np.bincount(group_of), np.bincount(stretch_of)).astype(float)

    sums = {name: np.zeros((counts.size, k), np.float32) for name, k in widths.items()}
    squares = {name: np.zeros(k) for name, k in widths.items()}
    step = max(CHUNK_VALUES // width, 16)
    for start in range(0, chains * draws, step):
        stop = min(start + step, chains * draws)
        chain, draw = np.divmod(np.arange(start, stop), draws)
        block = group_of[chain] * stretches + stretch_of[draw]
        low, high = block.min(), block.max() + 1
        add_up = _sum_rows(block - low, high - low)
        for name, values in features(slice(start, stop)).items():
            sums[name][low:high] += add_up @ values
            squares[name] += np.einsum("nk,nk->k", values, values)
    return {
        name: Blocks(sums[name].reshape(groups, stretches, -1), squares[name], counts)
        for name in widths
    }


def _sum_rows(destination: Array, size: int) -> sparse.csc_array:
    n = len(destination)
    return sparse.csc_array((np.ones(n, np.float32), destination, np.arange(n + 1)), (size, n))


def of(values: Array) -> Tally:
    """For `(chain, draw, feature)` values of about unit size."""
    chains, draws, _ = values.shape
    rows = values.reshape(chains * draws, -1)
    return sum_blocks(lambda some: {"": rows[some].astype(np.float32)}, chains, draws)[""].tally()
