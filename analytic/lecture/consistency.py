"""How the MLE falls around the truth, exactly, for a sample of any size."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ..core import arguments
from ..core.types import Array
from .information import probability


class SamplingDistribution(NamedTuple):
    estimates: Array
    probabilities: Array


def coin_mle_distribution(theta: float, *, n: int) -> SamplingDistribution:
    """Each value k/n that the MLE can take, and its binomial probability."""
    theta, n = probability("theta", theta), arguments.count("n", n)
    heads = np.arange(n + 1)
    return SamplingDistribution(heads / n, stats.binom.pmf(heads, n, theta))


def coin_miss_probability(theta: float, *, n: int, epsilon: float) -> float:
    """P(|θ̂ − θ| > ε) after n flips. It goes to 0 as n grows."""
    theta, n = probability("theta", theta), arguments.count("n", n)
    # An error of exactly ε is no miss, whichever way θ ± ε was rounded.
    reach = arguments.positive("epsilon", epsilon) + 1e-15
    fewest, most = np.ceil(n * (theta - reach)), np.floor(n * (theta + reach))
    return float(stats.binom.cdf(fewest - 1, n, theta) + stats.binom.sf(most, n, theta))


def gaussian_mean_miss_probability(*, noise_sd: float, n: int, epsilon: float) -> float:
    """P(|θ̂ − θ| > ε) = 2Φ(−ε√n / σ) after n observations."""
    sd = arguments.positive("noise_sd", noise_sd) / np.sqrt(arguments.count("n", n))
    return float(2 * special.ndtr(-arguments.positive("epsilon", epsilon) / sd))
