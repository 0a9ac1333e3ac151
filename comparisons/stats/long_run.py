"""The variance of a sum over Markov chains, from sums over blocks of them."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ...analytic.arguments import Array

UNSETTLED = 0.25  # blocks whose neighbours correlate by more than this are too short
SURPRISE = 0.002  # longer blocks overrule shorter ones when chance would do so this rarely
MIN_DOF = 2


class Variance(NamedTuple):
    value: Array
    dof: Array


def within_chains(blocks: Array, counts: Array, fitted: int = 1) -> Variance:
    """For centred block sums `(chain, block, feature)`, taking the chains as independent.

    The estimate at one block length is γ₀ + 2γ₁ of the block sums. Blocks are doubled, up to whole
    chains, while neighbours still correlate, and whenever longer blocks show clearly more
    variance: that is how a faint, slow component is found. `fitted` counts the means removed.
    """
    best, unsettled = _at_one_length(blocks, counts, fitted)
    rising = np.zeros_like(unsettled)
    while blocks.shape[1] > 1:
        blocks, counts = _doubled(blocks), _doubled(counts)
        longer, still = _at_one_length(blocks, counts, fitted)
        if longer.dof[0] < MIN_DOF:
            continue
        rising = _exceeds(longer, best) | (rising & (longer.value > best.value))
        take = unsettled | rising
        best, unsettled = _where(take, longer, best), take & still
    return best


def of_total(blocks: Array, counts: Array) -> Variance:
    """The same, but chains may interact: their sum is also treated as one series."""
    apart = within_chains(blocks, counts)
    if len(blocks) == 1 or blocks.shape[1] < 12:
        return apart
    together = within_chains(blocks.sum(0, keepdims=True), counts.sum(0, keepdims=True))
    return _where(_exceeds(together, apart), together, apart)


def _at_one_length(blocks: Array, counts: Array, fitted: int) -> tuple[Variance, Array]:
    same = np.einsum("gtk,gtk->k", blocks, blocks).astype(float)
    next_to = np.einsum("gtk,gtk->k", blocks[:, 1:], blocks[:, :-1]).astype(float)
    pairs = (counts**2).sum() + 2 * (counts[:, 1:] * counts[:, :-1]).sum()
    windows = counts.sum() ** 2 / pairs
    dof = max(windows - fitted, 1e-3)
    value = (same + 2 * np.maximum(next_to, 0)) * windows / dof
    return Variance(value, np.full(len(value), dof)), np.abs(next_to) > UNSETTLED * same


def _doubled(blocks: Array) -> Array:
    merged = blocks[:, ::2].copy()
    merged[:, : blocks.shape[1] // 2] += blocks[:, 1::2]
    return merged


def _exceeds(new: Variance, old: Variance) -> Array:
    """Is `new` too large for chance, in one feature alone or in all of them on average?"""
    k = len(new.value)
    alone = new.value > old.value * _chi2_ratio(new.dof, SURPRISE / k)
    level = _chi2_ratio(np.array(k / np.mean(1 / new.dof)), SURPRISE)
    # Ratios are taken to the midpoint, so that one huge feature cannot speak for the rest.
    share = new.value / np.maximum(new.value + old.value, 1e-300)
    return alone | (share.mean() > level / (1 + level))


def _chi2_ratio(dof: Array, p: float) -> Array:
    """The upper p quantile of χ²/dof, by Wilson and Hilferty's cube."""
    spread = 2 / (9 * np.maximum(dof, 1))
    return (1 - spread - special.ndtri(p) * np.sqrt(spread)) ** 3


def _where(take: Array, a: Variance, b: Variance) -> Variance:
    return Variance(np.where(take, a.value, b.value), np.where(take, a.dof, b.dof))
