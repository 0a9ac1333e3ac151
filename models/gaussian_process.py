"""Gaussian process regression with a fixed kernel."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def gaussian_process(
    x: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    amplitude: float,
    length_scale: float,
    nugget_sd: float,
) -> pm.Model:
    """f ~ GP(0, squared exponential + nugget) and yᵢ ~ N(fᵢ, noise_sd²)."""
    inputs = np.asarray(x, float)[:, None]
    with pm.Model(coords={"obs": range(len(inputs))}) as model:
        y_data = pm.Data("y_data", np.asarray(y, float), dims="obs")
        smooth = amplitude**2 * pm.gp.cov.ExpQuad(1, ls=np.float64(length_scale))
        model.gp = pm.gp.Latent(cov_func=smooth + pm.gp.cov.WhiteNoise(np.float64(nugget_sd)))
        f = model.gp.prior("f", X=inputs, reparameterize=False, jitter=0.0, dims="obs")
        pm.Normal(
            "y", mu=f, sigma=pm.Data("noise_sd", float(noise_sd)), observed=y_data, dims="obs"
        )
    return model


def predict(x_new: ArrayLike) -> str:
    model = pm.modelcontext(None)
    f_new = model.gp.conditional("f_new", np.asarray(x_new, float)[:, None], jitter=0.0)
    pm.Normal("y_new", mu=f_new, sigma=model["noise_sd"])
    return "y_new"
