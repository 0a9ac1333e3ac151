"""The posterior's mode for the three lecture models, and ridge regression."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import arguments, least_squares
from ..core.types import Array
from ..families.coin import coin
from ..families.gaussian_mean import gaussian_mean
from ..families.linear_regression import linear_regression
from .maximum_likelihood import regression_mle


def gaussian_mean_map(
    y: ArrayLike, *, noise_sd: float, prior_mean: float, prior_sd: float
) -> float:
    """The posterior is Gaussian, so its mode is its mean."""
    posterior = gaussian_mean(y, noise_sd=noise_sd, prior_mean=prior_mean, prior_sd=prior_sd)
    return float(posterior.mean["theta"])


def coin_map(flips: ArrayLike, *, alpha: float, beta: float) -> float:
    """The mode of Beta(a, b), as a density in θ: (a − 1) / (a + b − 2), or else 0 or 1."""
    posterior = coin(flips, alpha=alpha, beta=beta)
    a, b = posterior.a, posterior.b
    if a > 1 and b > 1:
        return (a - 1) / (a + b - 2)
    if max(a, b) < 1 or a == b:
        raise ValueError(f"flips is empty, and the prior Beta({a:g}, {b:g}) has no single mode")
    return float(a > b)


def regression_map(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_mean: ArrayLike = 0,
    prior_cov: ArrayLike | None,
) -> Array:
    """The w that minimises ‖y − Xw‖²/σ² + (w − m₀)ᵀΣ₀⁻¹(w − m₀): the posterior mean."""
    posterior = linear_regression(
        X, y, noise_sd=noise_sd, prior_mean=prior_mean, prior_cov=prior_cov
    )
    return posterior.mean["w"]


def ridge(X: ArrayLike, y: ArrayLike, *, penalty: float) -> Array:
    """The w that minimises ‖y − Xw‖² + λ‖w‖²: (XᵀX + λI)⁻¹Xᵀy, by QR."""
    X, y = arguments.design(X, y)
    penalty = arguments.not_negative("penalty", penalty)
    if penalty == 0:
        return regression_mle(X, y).w
    return least_squares.solve(X, y, np.sqrt(penalty), prior_mean=0, prior_cov=1).mean


def ridge_penalty(*, noise_sd: float, prior_sd: float) -> float:
    """λ = σ²/τ², at which ridge is the MAP under w ~ N(0, τ²I)."""
    sigma, tau = arguments.positive("noise_sd", noise_sd), arguments.positive("prior_sd", prior_sd)
    return (sigma / tau) ** 2
