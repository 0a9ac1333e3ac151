"""Two Gaussian means whose order is known."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def ordered_means(y: ArrayLike, *, noise_sd: float, prior_mean: float, prior_sd: float) -> pm.Model:
    """θ is two sorted draws of N(prior_mean, prior_sd²), and yᵢⱼ ~ N(θⱼ, noise_sd²)."""
    noise_sd = np.float64(noise_sd)  # PyMC 5 would hold a plain 0.5 in single precision
    with pm.Model(coords={"group": range(2)}) as model:
        y_data = pm.Data("y_data", np.asarray(y, float), dims=("obs", "group"))
        theta = pm.Normal(
            "theta",
            mu=prior_mean,
            sigma=prior_sd,
            transform=pm.distributions.transforms.ordered,
            initval=prior_mean + prior_sd * np.array([-0.5, 0.5]),
            dims="group",
        )
        pm.Potential("theta_prior", pm.math.log(2.0))  # the transform keeps half of its mass
        pm.Normal("y", mu=theta, sigma=noise_sd, observed=y_data, dims=("obs", "group"))
    return model


def predict() -> str:
    pm.set_data({"y_data": np.zeros((1, 2))})  # only the shape matters
    return "y"
