"""Entropy and Kullback-Leibler divergence, in nats. Divide by log 2 for bits."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..core import arguments
from ..core.types import Array


def bernoulli_entropy(theta: ArrayLike) -> Array:
    """H = −θ log θ − (1 − θ) log(1 − θ), which is 0 at both ends."""
    theta = probabilities("theta", theta)
    return special.entr(theta) - special.xlog1py(1 - theta, -theta) + 0.0  # not −0.0


def bernoulli_kl(truth: float, theta: ArrayLike) -> Array:
    """KL(p₀ ‖ p) = Σ p₀ log p₀ − Σ p₀ log p, from the coin `truth` to each coin `theta`."""
    truth, theta = probability("truth", truth), probabilities("theta", theta)
    return special.rel_entr(truth, theta) + special.rel_entr(1 - truth, 1 - theta)


def gaussian_kl(true_mean: float, true_sd: float, mean: ArrayLike, sd: float) -> Array:
    """KL(N(μ₀, σ₀²) ‖ N(μ, σ²)) = log(σ/σ₀) + (σ₀² + (μ − μ₀)²) / 2σ² − ½, for each μ."""
    offset = arguments.finite("mean", mean) - arguments.number("true_mean", true_mean)
    sd = arguments.positive("sd", sd)
    ratio = arguments.positive("true_sd", true_sd) / sd
    return (ratio**2 - 1 + (offset / sd) ** 2) / 2 - np.log(ratio)


def probabilities(name: str, value: ArrayLike, ndim: int | None = None) -> Array:
    array = arguments.finite(name, value, ndim)
    arguments.require(name, array, (array >= 0) & (array <= 1), "between 0 and 1")
    return array


def probability(name: str, value: ArrayLike) -> float:
    return float(probabilities(name, value, 0))
