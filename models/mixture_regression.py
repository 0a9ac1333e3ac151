"""Linear regression under a mixture of Gaussian priors."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from .linear_regression import predict

__all__ = ["mixture_regression", "predict"]


def mixture_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_weights: ArrayLike,
    prior_means: ArrayLike,
    prior_sds: ArrayLike,
) -> pm.Model:
    """w ~ Σₖ prior_weightsₖ N(prior_meansₖ, prior_sdsₖ² I) and y ~ N(Xw, noise_sd² I)."""
    means = np.asarray(prior_means, float)
    sds, identity = np.asarray(prior_sds, float) * np.ones(len(means)), np.eye(means.shape[1])
    noise_sd = np.float64(noise_sd)  # PyMC 5 would hold a plain 0.5 in single precision
    with pm.Model(coords={"coef": range(len(identity))}) as model:
        X_data = pm.Data("X", np.asarray(X, float), dims=("obs", "coef"))
        y_data = pm.Data("y_data", np.asarray(y, float), dims="obs")
        modes = [pm.MvNormal.dist(m, chol=sd * identity) for m, sd in zip(means, sds, strict=True)]
        w = pm.Mixture("w", w=np.asarray(prior_weights, float), comp_dists=modes, dims="coef")
        pm.Normal(
            "y", mu=X_data @ w, sigma=noise_sd, observed=y_data, shape=X_data.shape[0], dims="obs"
        )
    return model
