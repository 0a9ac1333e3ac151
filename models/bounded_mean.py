"""A Gaussian mean that is known to lie in an interval."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from .gaussian_mean import predict

__all__ = ["bounded_mean", "predict"]


def bounded_mean(y: ArrayLike, *, noise_sd: float, lower: float, upper: float) -> pm.Model:
    """θ ~ Uniform(lower, upper) and yᵢ ~ N(θ, noise_sd²)."""
    noise_sd = np.float64(noise_sd)  # PyMC 5 would hold a plain 0.5 in single precision
    with pm.Model() as model:
        y_data = pm.Data("y_data", np.asarray(y, float), dims="obs")
        theta = pm.Uniform("theta", lower=lower, upper=upper)
        pm.Normal("y", mu=theta, sigma=noise_sd, observed=y_data, dims="obs")
    return model
