"""Group means with a shared prior: the eight schools model."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def hierarchical_means(
    y: ArrayLike, *, noise_sd: ArrayLike, mean_sd: float, spread_scale: float, centred: bool = False
) -> pm.Model:
    """μ ~ N(0, mean_sd²), τ ~ HalfCauchy(spread_scale), θⱼ ~ N(μ, τ²) and yⱼ ~ N(θⱼ, noise_sdⱼ²).

    The centred form has a funnel at small τ. The non-centred form is the same model without it.
    """
    with pm.Model(coords={"group": range(np.size(y))}) as model:
        y_data = pm.Data("y_data", np.asarray(y, float), dims="group")
        mu = pm.Normal("mu", mu=0, sigma=mean_sd)
        tau = pm.HalfCauchy("tau", beta=spread_scale)
        if centred:
            theta = pm.Normal("theta", mu=mu, sigma=tau, dims="group")
        else:
            offset = pm.Normal("offset", mu=0, sigma=1, dims="group")
            theta = pm.Deterministic("theta", mu + tau * offset, dims="group")
        pm.Normal("y", mu=theta, sigma=np.asarray(noise_sd, float), observed=y_data, dims="group")
    return model


def predict() -> str:
    return "y"
