"""The probabilities of a die's faces."""

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike


def dice(counts: ArrayLike, *, alpha: ArrayLike) -> pm.Model:
    """p ~ Dirichlet(alpha) and counts ~ Multinomial(Σ counts, p)."""
    counts = np.asarray(counts, int)
    with pm.Model(coords={"face": range(len(counts))}) as model:
        rolls = pm.Data("rolls", float(counts.sum()))
        p = pm.Dirichlet("p", a=np.asarray(alpha, float) * np.ones(len(counts)), dims="face")
        pm.Multinomial("y", n=rolls.astype("int64"), p=p, observed=counts, dims="face")
    return model


def predict(n_new: int = 10) -> str:
    pm.set_data({"rolls": n_new})
    return "y"
