"""A random walk seen through noise."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def local_level(
    y: ArrayLike, *, noise_sd: float, step_sd: float, prior_mean: float, prior_sd: float
) -> pm.Model:
    """x₀ ~ N(prior_mean, prior_sd²), xₜ ~ N(xₜ₋₁, step_sd²) and yₜ ~ N(xₜ, noise_sd²)."""
    n = np.size(y)
    with pm.Model(coords={"time": range(n)}) as model:
        y_data = pm.Data("y_data", np.asarray(y, float), dims="time")
        # These are kept for `predict`. If `level` depended on one, PyMC 5 would redraw it there.
        noise, _ = pm.Data("noise_sd", float(noise_sd)), pm.Data("step_sd", float(step_sd))
        first = pm.Normal.dist(mu=prior_mean, sigma=prior_sd)
        level = pm.GaussianRandomWalk(
            "level", sigma=np.float64(step_sd), init_dist=first, steps=n - 1, dims="time"
        )
        pm.Normal("y", mu=level, sigma=noise, observed=y_data, dims="time")
    return model


def predict(n_new: int = 3) -> str:
    model = pm.modelcontext(None)
    steps = pm.Normal("steps", mu=0, sigma=model["step_sd"], shape=n_new)
    pm.Normal("y_new", mu=model["level"][-1] + steps.cumsum(), sigma=model["noise_sd"])
    return "y_new"
