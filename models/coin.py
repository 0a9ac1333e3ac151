"""The probability of heads."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def coin(flips: ArrayLike, *, alpha: float, beta: float) -> pm.Model:
    """θ ~ Beta(alpha, beta), and each flip is Bernoulli(θ)."""
    with pm.Model() as model:
        flips = pm.Data("flips", np.asarray(flips, float), dims="obs")
        theta = pm.Beta("theta", alpha=alpha, beta=beta)
        pm.Bernoulli("y", p=theta, observed=flips, dims="obs")
    return model


def predict(n_new: int = 10) -> str:
    pm.set_data({"flips": np.zeros(n_new)})  # only the length matters
    return "y"
