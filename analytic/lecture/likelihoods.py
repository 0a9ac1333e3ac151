"""Log likelihoods of the three lecture models. Each takes one parameter value or a batch."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..core import arguments, least_squares
from ..core.types import Array
from .gaussian_density import vectors
from .information import probabilities


def gaussian_mean_log_likelihood(theta: ArrayLike, y: ArrayLike, *, noise_sd: float) -> Array:
    """ℓ(θ) = −(n/2) log 2πσ² − Σ(yᵢ − θ)² / 2σ²."""
    theta, y = arguments.finite("theta", theta), arguments.finite("y", y, 1)
    sigma = arguments.positive("noise_sd", noise_sd)

    centre = y.mean() if len(y) else 0.0
    squares = np.sum((y - centre) ** 2) + len(y) * (theta - centre) ** 2
    return -(len(y) * np.log(2 * np.pi * sigma**2) + squares / sigma**2) / 2


def coin_log_likelihood(theta: ArrayLike, flips: ArrayLike) -> Array:
    """ℓ(θ) = k log θ + (n − k) log(1 − θ), for k heads in n flips."""
    theta, flips = probabilities("theta", theta), arguments.zeros_and_ones("flips", flips)
    heads = flips.sum()
    return special.xlogy(heads, theta) + special.xlog1py(len(flips) - heads, -theta)


def regression_log_likelihood(
    w: ArrayLike, X: ArrayLike, y: ArrayLike, *, noise_sd: float
) -> Array:
    """ℓ(w) = −(n/2) log 2πσ² − ‖y − Xw‖² / 2σ², over the last axis of w."""
    X, y = arguments.design(X, y)
    n, d = X.shape
    w, sigma = vectors("w", w, d), arguments.positive("noise_sd", noise_sd)

    # A rotation keeps lengths, so d + 1 rows of the QR factor stand for all n.
    R = least_squares.absorb(np.zeros((d + 1, d + 1)), X, y)
    squares = np.sum((R[:, d] - w @ R[:, :d].T) ** 2, axis=-1)
    return -(n * np.log(2 * np.pi * sigma**2) + squares / sigma**2) / 2
