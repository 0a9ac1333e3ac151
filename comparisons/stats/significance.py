"""Reference distributions: from the scores of a family of features to a p-value."""

import numpy as np
from scipy import special

from ..common.types import Array
from .tally import BATCHES, Tally

SLOW_SKEW = 1.5  # a sum over a slow chain is this much more skewed than one over `ess` draws
LARGEST_SHARE = 0.15  # of a family's rate; the sum of squares has the rest


def scores(tally: Tally, skew: Array | float) -> Array:
    """Each feature's mean over its exact standard error, made N(0, 1) in the far tail as well.

    Wilson and Hilferty's (1931) cube root pulls in the side that the feature's skew makes heavy.
    Wallace's (1959) formula then allows for the noise in the effective sample size.
    """
    t = tally.mean * np.sqrt(tally.ess)
    slowness = SLOW_SKEW - (SLOW_SKEW - 1) * np.minimum(tally.ess / tally.n, 1)
    g = np.maximum(slowness * skew * np.sign(t) / np.sqrt(tally.ess), 1e-9)
    size = 6 / g * np.expm1(np.log1p(g * np.abs(t) / 2) / 3)
    dof = np.maximum(1 / (1 / tally.dof + 1 / tally.ess), 1)  # 1/ess covers the features' kurtosis
    return np.sign(t) * np.sqrt((dof - 0.5) * np.log1p(size**2 / dof))


def bonferroni(score: float, count: float) -> float:
    """For the largest of `count` normal scores, whatever their dependence."""
    return float(min(1.0, 2 * count * special.ndtr(-abs(score))))


def largest(z: Array, tally: Tally) -> float:
    return bonferroni(np.abs(z).max(), len(z))


def positive(z: Array, tally: Tally) -> float:
    """For one feature that a fault can only raise."""
    return float(special.ndtr(-z[0]))


def squares_or_largest(z: Array, tally: Tally) -> float:
    """For uncorrelated features. Their sum of squares sees a fault in any direction, and the
    largest sees a lone one."""
    if len(z) == 1:
        return largest(z, tally)
    summed = spiked_chi2(float(z @ z), len(z), _top_eigenvalue(tally))
    return min(1.0, largest(z, tally) / LARGEST_SHARE, summed / (1 - LARGEST_SHARE))


def spiked_chi2(x: float, k: int, top: float) -> float:
    """P(top · χ²₁ + rest · χ²ₖ₋₁ > x), where the weights add up to k. By the midpoint rule."""
    rest, edge = (k - top) / (k - 1), np.sqrt(x / top)
    u = edge * (np.arange(400) + 0.5) / 400
    inside = np.exp(-(u**2) / 2) * special.chdtrc(k - 1, (x - top * u**2) / rest)
    return float(2 * special.ndtr(-edge) + np.sqrt(2 / np.pi) * edge * inside.mean())


def _top_eigenvalue(tally: Tally) -> float:
    """Of the correlation between the features' errors, if all of it lay in one direction.

    That is the worst case for a sum of squares. It arises when one direction mixes slowly.
    """
    k = len(tally)
    # Batches of at least 8 effective draws are nearly independent.
    size = int(2 ** np.clip(np.log2(tally.ess.min() / 8) // 1, 4, np.log2(BATCHES)))
    rows = tally.batches.reshape(size, -1, k).sum(1, dtype=float)
    rows /= np.maximum(np.linalg.norm(rows, axis=0), 1e-30)
    gram = rows @ rows.T
    excess = (gram**2).sum() - np.trace(gram) - k * (k - 1) / (size - 1)
    return float(min(1 + np.sqrt(max(excess, 0) * (k - 1) / k), k - 1e-3))
