"""The rate of a Poisson process."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def poisson_rate(counts: ArrayLike, *, alpha: float, beta: float) -> pm.Model:
    """rate ~ Gamma(alpha, beta), and each count is Poisson(rate)."""
    with pm.Model() as model:
        counts = pm.Data("counts", np.asarray(counts, float), dims="obs")
        rate = pm.Gamma("rate", alpha=alpha, beta=beta)
        pm.Poisson("y", mu=rate, observed=counts, dims="obs")
    return model


def predict(n_new: int = 2) -> str:
    pm.set_data({"counts": np.zeros(n_new)})  # only the length matters
    return "y"
