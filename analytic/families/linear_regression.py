"""Bayesian linear regression with known noise."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import arguments, least_squares
from ..core.gaussian import Gaussian, GaussianPredictive


class LinearRegression(Gaussian):
    """The posterior that `linear_regression` returns: N(`centre`, `cov`)."""

    noise_sd: float

    def predictive(self, X_new: ArrayLike, *, noise: bool = True) -> GaussianPredictive:
        """New observations y* ~ N(X* w̄, X* A⁻¹ X*ᵀ + σ²I). `noise=False` leaves out the σ²I."""
        X_new = arguments.new_inputs(X_new, len(self.root))
        return self.observe(X_new, self.noise_sd if noise else 0.0)


def linear_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_mean: ArrayLike = 0,
    prior_cov: ArrayLike | None,
) -> LinearRegression:
    """Linear regression with known noise. No intercept is added to X.

    w ~ MvNormal(prior_mean, covariance prior_cov), or density 1 if there is no prior_cov
    y[i] ~ Normal(X[i] · w, noise_sd)

    The posterior is N(w̄, A⁻¹), with A = XᵀX/σ² + Σ₀⁻¹ and w̄ = A⁻¹(Xᵀy/σ² + Σ₀⁻¹m₀).
    `prior_cov` is a scalar, a diagonal, a matrix or None.
    """
    X, y = arguments.design(X, y)
    sigma = arguments.positive("noise_sd", noise_sd)

    fit = least_squares.solve(X, y, sigma, prior_mean, prior_cov)

    log_evidence = fit.log_volume - (fit.misfit + len(y) * np.log(2 * np.pi * sigma**2)) / 2
    posterior = LinearRegression("w", fit.mean, fit.root, log_evidence)
    posterior.noise_sd = sigma
    return posterior
