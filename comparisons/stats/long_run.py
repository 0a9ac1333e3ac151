"""Monte Carlo error: the variance of a sum over Markov chains.

The estimator is Geyer's (1992) initial monotone sequence, on sums over blocks of draws. All chains
are centred on their common mean, so that a gap between them counts as autocorrelation (Vehtari et
al. 2021).
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, special

from ..common.types import Array

COARSE_BLOCKS = 16  # a faint, slow component is lost in the noise of more blocks a chain than this
WINDOW = 0.97  # the estimate is as noisy as one that stops at the lag which holds this share of it
SURPRISE = 0.005  # a second estimate overrules the first if chance makes it so large this rarely


class Variance(NamedTuple):
    """For each feature, with the degrees of freedom of a χ² that is as noisy."""

    value: Array
    dof: Array


def of_total(blocks: Array, counts: Array) -> Variance:
    """For centred sums `(chain, block, feature)` of `counts` draws each.

    Short blocks give the sharpest estimate. Long ones show a faint, slow component, and the sum
    over chains shows walkers that interact.
    """
    chains, length, _ = blocks.shape
    best = initial_sequence(blocks, counts)
    if length > COARSE_BLOCKS:
        edges = np.arange(COARSE_BLOCKS) * length // COARSE_BLOCKS
        coarse = (np.add.reduceat(x, edges, axis=1) for x in (blocks, counts))
        best = overruled(best, initial_sequence(*coarse))
        if chains > 1:
            together = (x.sum(0, keepdims=True) for x in (blocks, counts))
            best = overruled(best, initial_sequence(*together))
    return best


def initial_sequence(blocks: Array, counts: Array) -> Variance:
    """γ₀ + 2γ₁ + 2γ₂ + ..., while the pairs γ₂ₘ + γ₂ₘ₊₁ stay positive. They are made to fall."""
    gamma = _lagged_products(blocks)
    pairs = np.minimum.accumulate(np.maximum(gamma[::2] + gamma[1::2], 0), axis=0)
    value = np.maximum(2 * pairs.sum(0, dtype=float) - gamma[0], gamma[0])
    held = pairs.cumsum(0)
    last_lag = 2 * np.count_nonzero(held < WINDOW * held[-1], axis=0) + 1
    # The share of all pairs of draws that lie within that lag. Centring removed as much variance.
    sizes = _lagged_products(counts[..., None])[:, 0]
    share = (2 * sizes.cumsum() - sizes[0])[last_lag] / counts.sum() ** 2
    return _uncentred(value, share)


def between(sums: Array, counts: Array) -> Variance:
    """The same for independent `(replicate, feature)` sums, which have no lag but 0."""
    weights = counts / counts.sum()
    centred = sums - np.outer(weights, sums.sum(0))
    return _uncentred((centred**2).sum(0), np.full(sums.shape[1], weights @ weights))


def overruled(first: Variance, second: Variance) -> Variance:
    """`first`, raised wherever `second` is larger than chance explains."""
    # An estimate that stops at its first negative pair runs high, by about this much.
    ratio = second.value / (1 + 0.5 / np.sqrt(second.dof)) / np.maximum(first.value, 1e-30)
    dof = 1 / (1 / first.dof + 1 / second.dof)
    k, limit = len(ratio), -special.ndtri(SURPRISE)
    alone = special.chdtrc(dof, dof * ratio) < SURPRISE / k
    # A small excess in every feature adds up in a sum of squares.
    weights = dof * ~alone
    total = max(weights.sum(), 1e-30)
    common = max(weights @ ratio / total - limit * np.sqrt(2 / total), 1)
    return Variance(
        np.where(alone, second.value, common * first.value), np.where(alone, second.dof, first.dof)
    )


def _uncentred(value: Array, share: Array) -> Variance:
    left = np.maximum(1 - share, 1e-3)  # one chain that never forgets says nothing of its error
    return Variance(value / left, left / share)


def _lagged_products(blocks: Array) -> Array:
    """`(lag, feature)` sums over chains and time, for an even number of lags."""
    length = blocks.shape[1]
    size = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(blocks, size, axis=1)
    power = (spectrum.real**2 + spectrum.imag**2).sum(0)
    return fft.irfft(power, size, axis=0)[: length + length % 2]
