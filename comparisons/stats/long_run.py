"""The variance of a sum over Markov chains, from sums over blocks of them."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..common.types import Array

UNSETTLED = 0.3  # blocks whose neighbours correlate by more than this are too short
SURPRISE = 0.005  # longer blocks overrule shorter ones when chance would do so this rarely
MIN_DOF = 2


class Variance(NamedTuple):
    value: Array
    dof: Array


def within_chains(blocks: Array, counts: Array, fitted: int = 1) -> Variance:
    """For centred block sums `(chain, block, feature)`, taking the chains as independent.

    The estimate at one block length is γ₀ + 2γ₁ of the block sums, and at least γ₀. Blocks are
    doubled, up to whole chains, while neighbours still correlate, and whenever longer blocks show
    clearly more variance: that is how a faint, slow component is found. `fitted` counts the means
    that were removed.
    """
    best, _, unsettled = _at_one_length(blocks, counts, fitted)
    rising = np.zeros_like(unsettled)
    while blocks.shape[1] > 1:
        blocks, counts = doubled(blocks), doubled(counts)
        longer, unbiased, still = _at_one_length(blocks, counts, fitted)
        if longer.dof[0] < MIN_DOF:
            break
        alone, together = _exceeds(unbiased, best)
        rising = (alone & ~unsettled) | (rising & (unbiased.value > best.value))
        take = unsettled | rising | together
        best, unsettled = _where(take, longer, best), take & still
    return best


def of_total(blocks: Array, counts: Array) -> Variance:
    """The same, but chains may interact: their sum is also treated as one series."""
    apart = within_chains(blocks, counts)
    if len(blocks) == 1 or blocks.shape[1] < 12:
        return apart
    together = within_chains(blocks.sum(0, keepdims=True), counts.sum(0, keepdims=True))
    # An estimate that is at least γ₀ runs high by about 1/(2√dof).
    unbiased = together._replace(value=together.value / (1 + 0.5 / np.sqrt(together.dof)))
    alone, all_of_them = _exceeds(unbiased, apart)
    return _where(alone | all_of_them, together, apart)


def doubled(blocks: Array) -> Array:
    merged = blocks[:, ::2].copy()
    merged[:, : blocks.shape[1] // 2] += blocks[:, 1::2]
    return merged


def _exceeds(new: Variance, old: Variance) -> tuple[Array, bool]:
    """Is `new` too large for chance: in each feature alone, and in all of them on average?"""
    k, ratio = len(new.value), new.value / np.maximum(old.value, 1e-30)
    # The old estimate is noisy too, so the comparison has fewer degrees of freedom than the new.
    alone = ratio > chi2_ratio(1 / (1 / new.dof + 1 / old.dof), SURPRISE / k)
    # Ratios are capped, so that one huge feature cannot speak for the rest.
    average = np.minimum(ratio, chi2_ratio(new.dof, 0.01)).mean() / (1 + np.mean(2 / old.dof))
    pooled = np.array(min(k, 50) / np.mean(1 / new.dof))  # features are not quite independent
    return alone, bool(average > chi2_ratio(pooled, SURPRISE))


def chi2_ratio(dof: Array, p: float) -> Array:
    """The upper p quantile of χ²/dof, by Wilson and Hilferty's cube."""
    spread = 2 / (9 * np.maximum(dof, 1))
    return (1 - spread - special.ndtri(p) * np.sqrt(spread)) ** 3


def _at_one_length(blocks: Array, counts: Array, fitted: int) -> tuple[Variance, Variance, Array]:
    """The estimate, the same without its floor, and whether the blocks are still too short."""
    same = np.einsum("gtk,gtk->k", blocks, blocks).astype(float)
    next_to = np.einsum("gtk,gtk->k", blocks[:, 1:], blocks[:, :-1]).astype(float)
    pairs = (counts**2).sum() + 2 * (counts[:, 1:] * counts[:, :-1]).sum()
    windows = counts.sum() ** 2 / pairs
    dof = np.full(len(same), max(windows - fitted, 1e-3))
    rho = np.clip(next_to / np.maximum(same, 1e-30), 0, 0.5)
    # Lags past the first hold about the share ρ/2 of what the first does.
    unbiased = (same + 2 * next_to * (1 + rho / 2)) * windows / dof
    floored = np.maximum(unbiased, same * counts.size / max(counts.size - fitted, 1))
    unsettled = np.abs(next_to) > max(UNSETTLED, 2.5 / counts.size**0.5) * same
    return Variance(floored, dof), Variance(unbiased, dof), unsettled


def _where(take: Array, a: Variance, b: Variance) -> Variance:
    return Variance(np.where(take, a.value, b.value), np.where(take, a.dof, b.dof))
