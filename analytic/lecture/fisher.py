"""Fisher information, I = −E[ℓ″], and the bound that it puts on an unbiased estimator."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ..core import arguments, least_squares
from ..core.types import Array


def gaussian_mean_information(*, noise_sd: float, n: int = 1) -> float:
    """n / σ²: the information about the mean in n observations."""
    return arguments.count("n", n) / arguments.positive("noise_sd", noise_sd) ** 2


def coin_information(theta: float, *, n: int = 1) -> float:
    """n / θ(1 − θ): the information about θ in n flips."""
    theta = arguments.number("theta", theta)
    if not 0 < theta < 1:
        raise ValueError(f"theta must be strictly between 0 and 1, but it is {theta:g}")
    return arguments.count("n", n) / (theta * (1 - theta))


def regression_information(X: ArrayLike, *, noise_sd: float) -> Array:
    """XᵀX / σ²: the information about w in all the rows of X."""
    X = arguments.finite("X", X, 2)
    X, zeros = arguments.design(X, np.zeros(len(X)))
    sigma, d = arguments.positive("noise_sd", noise_sd), X.shape[1]
    root = least_squares.absorb(np.zeros((d + 1, d + 1)), X, zeros)[:d, :d] / sigma
    return root.T @ root


def cramer_rao_bound(information: ArrayLike) -> Array:
    """I⁻¹: the least variance, or covariance, that an unbiased estimator can have.

    It is also the covariance of the MLE's Gaussian limit.
    """
    information = arguments.finite("information", information)
    if information.ndim < 2:
        return 1 / arguments.positives("information", information)
    factor = arguments.cholesky("information", information, len(information))
    return linalg.cho_solve((factor, True), np.eye(len(factor)))
