"""From a tally to a p-value."""

import numpy as np
from scipy import special

from ..common.types import Array
from .tally import BATCHES, Tally

MAX_SUMMED = 1100  # a longer sum of squares would be swayed by a 1% error in the ESS
LARGEST_SHARE = 0.15


def normal_score(t: Array, skew: Array | float, ess: Array, dof: Array) -> Array:
    """An error over its exact standard error, made N(0, 1) in the far tail as well.

    Wilson and Hilferty's cube root pulls in the side that the feature's skew makes heavy. The
    factor 1.5 is how much more skewed a sum over a slow chain is than one over `ess` independent
    draws. Wallace's formula then allows for an ESS that has only `dof` degrees of freedom.
    """
    g = np.maximum(1.5 * skew * np.sign(t) / np.sqrt(ess), 1e-9)
    size = 6 / g * np.expm1(np.log1p(g * np.abs(t) / 2) / 3)
    dof = np.maximum(1 / (1 / dof + 1 / ess), 1)  # 1/ess covers the features' kurtosis
    return np.sign(t) * np.sqrt((dof - 0.5) * np.log1p(size**2 / dof))


def scores(tally: Tally, skew: Array | float) -> Array:
    return normal_score(tally.mean * np.sqrt(tally.ess), skew, tally.ess, tally.dof)


def of_largest(score: float, count: float) -> float:
    """Bonferroni's bound, which holds whatever the dependence."""
    return float(min(1.0, 2 * count * special.ndtr(-abs(score))))


def of_family(tally: Tally, z: Array, slowest_ess: float) -> float:
    """The sum of squares sees a fault in any direction, and the largest sees a lone one."""
    largest = of_largest(np.abs(z).max(), len(z))
    if not 1 < len(z) <= MAX_SUMMED:
        return largest
    summed = _spiked_chi2(float(z @ z), len(z), top_eigenvalue(tally, slowest_ess))
    return min(1.0, largest / LARGEST_SHARE, summed / (1 - LARGEST_SHARE))


def top_eigenvalue(tally: Tally, slowest_ess: float) -> float:
    """Of the correlation between the features' errors, if all of it lay in one direction.

    That is the worst case for a sum of squares. It arises when one direction mixes slowly.
    """
    k = len(tally.total)
    size = int(2 ** np.clip(np.log2(slowest_ess / 8) // 1, 4, np.log2(BATCHES)))
    rows = tally.batches.reshape(size, -1, k).sum(1, dtype=float)
    rows /= np.maximum(np.linalg.norm(rows, axis=0), 1e-30)
    gram = rows @ rows.T
    excess = (gram**2).sum() - np.trace(gram) - k * (k - 1) / (size - 1)
    return float(min(1 + np.sqrt(max(excess, 0) * (k - 1) / k), k - 1e-3 * (k > 1)))


def _spiked_chi2(x: float, k: int, top: float) -> float:
    """P(top · χ²₁ + rest · χ²ₖ₋₁ > x), where the weights add up to k."""
    rest, edge = (k - top) / (k - 1), np.sqrt(x / top)
    u = edge * (np.arange(400) + 0.5) / 400
    inside = np.exp(-(u**2) / 2) * special.chdtrc(k - 1, (x - top * u**2) / rest)
    return float(2 * special.ndtr(-edge) + np.sqrt(2 / np.pi) * edge * inside.mean())
