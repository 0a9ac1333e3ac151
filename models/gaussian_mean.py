"""The mean of a Gaussian whose sd is known."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def gaussian_mean(y: ArrayLike, *, noise_sd: float, prior_mean: float, prior_sd: float) -> pm.Model:
    """θ ~ N(prior_mean, prior_sd²) and yᵢ ~ N(θ, noise_sd²). PyMC takes sds, not variances."""
    noise_sd = np.float64(noise_sd)  # PyMC 5 would hold a plain 0.5 in single precision
    with pm.Model() as model:
        y_data = pm.Data("y_data", np.asarray(y, float), dims="obs")
        theta = pm.Normal("theta", mu=prior_mean, sigma=prior_sd)
        pm.Normal("y", mu=theta, sigma=noise_sd, observed=y_data, dims="obs")
    return model


def predict(n_new: int = 1) -> str:
    pm.set_data({"y_data": np.zeros(n_new)})  # only the length matters
    return "y"
