"""Poisson counts whose rate changes once."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def change_point(counts: ArrayLike, *, alpha: float, beta: float) -> pm.Model:
    """The first `switch` counts are Poisson(rate₀), and the others are Poisson(rate₁)."""
    n = np.size(counts)
    with pm.Model(coords={"time": range(n), "period": range(2)}) as model:
        counts = pm.Data("counts", np.asarray(counts, float), dims="time")
        switch = pm.DiscreteUniform("switch", lower=1, upper=n - 1)
        rate = pm.Gamma("rate", alpha=alpha, beta=beta, dims="period")
        current = pm.math.switch(switch > np.arange(n), rate[0], rate[1])
        pm.Poisson("y", mu=current, observed=counts, dims="time")
    return model


def predict() -> str:
    pm.Poisson("y_new", mu=pm.modelcontext(None)["rate"][1:])
    return "y_new"
