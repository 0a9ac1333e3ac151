"""Bayesian linear regression with unknown noise."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from .linear_regression import coefficients, predict

__all__ = ["linear_regression_unknown_noise", "predict"]


def linear_regression_unknown_noise(
    X: ArrayLike,
    y: ArrayLike,
    *,
    prior_mean: ArrayLike = 0,
    prior_cov: ArrayLike | None = None,
    noise_shape: float = 0,
    noise_scale: float = 0,
) -> pm.Model:
    """σ² ~ InvGamma(noise_shape, noise_scale), w ~ N(prior_mean, σ² prior_cov), y ~ N(Xw, σ²I)."""
    with pm.Model(coords={"coef": range(np.shape(X)[1])}) as model:
        X_data = pm.Data("X", np.asarray(X, float), dims=("obs", "coef"))
        y_data = pm.Data("y_data", np.asarray(y, float), dims="obs")

        # The prior is stated for σ², so the density of σ gains the Jacobian 2σ.
        sigma = pm.HalfFlat("sigma")
        if noise_shape > 0 and noise_scale > 0:
            log_prior = pm.logp(pm.InverseGamma.dist(noise_shape, noise_scale), sigma**2)
            sigma.tag.from_unit_cube = lambda u: pt.sqrt(
                noise_scale / pt.gammainccinv(noise_shape, u)
            )
        else:
            log_prior = -(noise_shape + 1) * pm.math.log(sigma**2) - noise_scale / sigma**2
        pm.Potential("sigma_prior", log_prior + pm.math.log(2 * sigma))

        w = coefficients(prior_mean, prior_cov, scale=sigma)
        pm.Normal(
            "y", mu=X_data @ w, sigma=sigma, observed=y_data, shape=X_data.shape[0], dims="obs"
        )
    return model
