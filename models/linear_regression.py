"""Bayesian linear regression with known noise."""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def linear_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_mean: ArrayLike = 0,
    prior_cov: ArrayLike | None,
) -> pm.Model:
    """w ~ N(prior_mean, prior_cov) and y ~ N(Xw, noise_sd² I)."""
    noise_sd = np.float64(noise_sd)  # PyMC 5 would hold a plain 0.5 in single precision
    with pm.Model(coords={"coef": range(np.shape(X)[1])}) as model:
        X_data = pm.Data("X", np.asarray(X, float), dims=("obs", "coef"))
        y_data = pm.Data("y_data", np.asarray(y, float), dims="obs")
        w = coefficients(prior_mean, prior_cov)
        pm.Normal(
            "y", mu=X_data @ w, sigma=noise_sd, observed=y_data, shape=X_data.shape[0], dims="obs"
        )
    return model


def coefficients(mean: ArrayLike, cov: ArrayLike | None, scale: Any = 1.0) -> Any:
    """w ~ N(mean, scale² cov), for a scalar, diagonal or full covariance; flat for None."""
    if cov is None:
        return pm.Flat("w", dims="coef")
    mean, cov = np.asarray(mean, float), np.asarray(cov, float)
    if cov.ndim < 2:
        return pm.Normal("w", mu=mean, sigma=scale * np.sqrt(cov), dims="coef")
    chol = scale * np.linalg.cholesky(cov)
    return pm.MvNormal("w", mu=mean * np.ones(len(cov)), chol=chol, dims="coef")


def predict(X_new: ArrayLike) -> str:
    X_new = np.asarray(X_new, float)
    pm.set_data({"X": X_new, "y_data": np.zeros(len(X_new))})  # only the length of y matters
    return "y"
