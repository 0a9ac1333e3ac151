"""The PyMC side of the lessons, where `exactzoo.models` has no counterpart."""

import warnings

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from ..common.types import Array


def log_density(x: ArrayLike, *, mean: ArrayLike, cov: ArrayLike) -> Array:
    """`.dist` makes a distribution outside any model."""
    gaussian = pm.MvNormal.dist(mu=np.asarray(mean), cov=np.asarray(cov))
    return pm.logp(gaussian, np.asarray(x, float)).eval()


def draw(n: int, *, mean: ArrayLike, cov: ArrayLike, rng: np.random.Generator) -> Array:
    """`pm.draw` simulates directly, with no Markov chain."""
    gaussian = pm.MvNormal.dist(mu=np.asarray(mean), cov=np.asarray(cov), size=n)
    return pm.draw(gaussian, random_seed=rng)


def flat_regression(X: ArrayLike, y: ArrayLike) -> pm.Model:
    """With flat priors, the posterior's mode is the MLE."""
    X = np.asarray(X, float)
    with pm.Model() as model:
        w = pm.Flat("w", shape=X.shape[1])
        sigma = pm.HalfFlat("sigma")
        pm.Normal("y", mu=X @ w, sigma=sigma, observed=y)
    return model


def mode(model: pm.Model) -> dict[str, Array]:
    """PyMC's optimiser. It leaves out the Jacobian of any transform."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return pm.find_MAP(model=model, progressbar=False, tol=1e-13)


def coin_information(theta: float) -> float:
    """E[(dℓ/dθ)²] for one flip, by automatic differentiation."""
    p = pt.dscalar("p")
    tail, head = (pm.logp(pm.Bernoulli.dist(p), flip) for flip in (0, 1))
    expected = (1 - p) * pytensor.grad(tail, p) ** 2 + p * pytensor.grad(head, p) ** 2
    return float(expected.eval({p: theta}))
