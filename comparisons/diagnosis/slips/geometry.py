"""What the suspects need to know of a posterior, worked out without its model."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ....analytic import Posterior
from ....analytic.core import supports
from ...common.types import Array, Values
from .scene import Scene

WALL = 10  # an edge is a wall if this many independent draws were due beyond it: a chance of e⁻¹⁰
MAX_TAILS = 0.25  # a cut that takes more than this is not of tails
MOSTLY = 0.8  # the share of a cut that one tail must hold to be named
MAX_DENSE = 200  # columns: with more, work on a full covariance is too slow
SWEEPS = 20  # of a fixed-point iteration, whose error about halves each time


class Layout:
    """The parameters as one column for each scalar, and back."""

    def __init__(self, exact: Posterior) -> None:
        self.shapes = exact.shapes
        elements = {name: exact.elements(name) for name in self.shapes}
        self.labels = [label for labels in elements.values() for label in labels]
        self.variable = np.repeat(list(elements), [len(labels) for labels in elements.values()])

    def columns(self, x: Values) -> Array:
        parts = [
            np.reshape(x[name], (*np.shape(x[name])[: np.ndim(x[name]) - len(shape)], -1))
            for name, shape in self.shapes.items()
        ]
        return np.concatenate(parts, axis=-1, dtype=float)

    def draws(self, columns: Array) -> Values:
        return {k: columns[:, self.variable == k].reshape(-1, *s) for k, s in self.shapes.items()}


class Gaussian(NamedTuple):
    layout: Layout
    mean: Array
    precision: Array

    def offsets(self, x: Values) -> Array:
        return self.layout.columns(x) - self.mean

    def draws(self, offsets: Array) -> Values:
        return self.layout.draws(self.mean + offsets)


def gaussian(scene: Scene) -> Gaussian | None:
    """A posterior is Gaussian if its whitening is linear."""
    exact, layout = scene.exact, Layout(scene.exact)
    mean, sd = layout.columns(exact.mean), layout.columns(exact.sd)
    if exact.supports or not np.isfinite(sd).all():
        return None
    root = exact.whiten(layout.draws(mean + np.diag(sd))) / sd[:, None]
    x = exact.sample(20, 0)
    linear = np.allclose((layout.columns(x) - mean) @ root, exact.whiten(x), atol=1e-4)
    return Gaussian(layout, mean, root @ root.T) if linear else None


def count(x: Values) -> int:
    return len(next(iter(x.values())))


def lagged(columns: Array, lags: Array) -> Array:
    """Each column from the draw that many rows earlier."""
    rows = (np.arange(len(columns))[:, None] - lags) % len(columns)
    return np.take_along_axis(columns, rows, axis=0)


def log_jacobians(exact: Posterior) -> Iterator[tuple[str, Callable[[Values], Array]]]:
    """Of each constrained variable's usual transform, up to a constant."""

    def total(name: str, factors: Callable[[Array], Array], x: Values) -> Array:
        return np.log(factors(x[name])).reshape(count(x), -1).sum(1)

    for name, support in exact.supports.items():
        if support.discrete:
            continue
        factors: Callable[[Array], Array]
        if support == supports.SIMPLEX:
            kind, factors = "simplex", np.asarray
        elif support == supports.ORDERED:
            kind, factors = "ordered", np.diff
        elif support == supports.POSITIVE_DEFINITE:
            kind, factors = "log Cholesky", _cholesky_factors
        elif support in (supports.POSITIVE, supports.NON_NEGATIVE):
            kind, factors = "log", np.asarray
        else:
            kind, factors = "logit", partial(_logit_factors, *exact.quantile([0, 1])[name])
        yield f"{name}'s {kind} transform", partial(total, name, factors)


def _logit_factors(lower: Array, upper: Array, x: Array) -> Array:
    return (x - lower) * (upper - x)


def _cholesky_factors(cov: Array) -> Array:
    diagonal = np.diagonal(np.linalg.cholesky(cov), axis1=-2, axis2=-1)
    return diagonal ** np.arange(cov.shape[-1] + 1, 1, -1)


def stale_root(precision: Array, share: float) -> Array:
    """The map that gives exact offsets the covariance of a sampler with stale conditionals.

    In each sweep, a random share a of the coordinates is drawn given the last sweep's values. For
    a precision A with a unit diagonal, the stationary covariance Σ solves
    AΣ + ΣA − a AΣA = I + (1 − a) diag(AΣA), which is iterated here in A's eigenvectors.
    """
    values, vectors = linalg.eigh(precision)
    gain = np.add.outer(values, values) - share * np.outer(values, values)
    pull, cov = vectors * values, np.diag(1 / values)
    for _ in range(SWEEPS):
        noise = 1 + (1 - share) * (pull @ cov * pull).sum(1)
        cov = (vectors.T * noise) @ vectors / gain
    ratios, axes = np.linalg.eigh(cov * np.sqrt(np.outer(values, values)))
    return (vectors * values**0.5) @ (axes * ratios**0.5) @ axes.T @ (vectors * values**-0.5).T


class Walls(NamedTuple):
    inside: Callable[[Values], Array]
    #: The exact mass beyond them, and where that lies, in words.
    mass: float
    where: str


def walls(scene: Scene) -> Walls | None:
    """Where the draws stop short: in the density, a variable, or an axis of a dense metric."""
    layout = Layout(scene.exact)
    axes = np.empty((len(layout.labels), 0))
    if 1 < len(axes) <= MAX_DENSE and not scene.exact.supports:
        cloud = layout.columns(scene.pilot)
        axes = np.linalg.inv(np.linalg.qr(cloud - cloud.mean(0), mode="r"))  # as Cholesky's

    def positions(x: Values) -> Array:
        columns = layout.columns(x)
        depth = -scene.exact.logpdf(x)[..., None]
        return np.concatenate([columns, -columns, depth, columns @ axes, -columns @ axes], axis=-1)

    edges = positions(scene.draws).max((0, 1))
    beyond = positions(scene.pilot) > edges
    shares = beyond.mean(0)
    real = shares * scene.ess > WALL
    mass = beyond[:, real].any(1).mean()
    if not 0 < mass < MAX_TAILS:
        return None
    tails = [f"the {side} tail of {name}" for side in ("upper", "lower") for name in layout.labels]
    worst = shares[: len(tails)].argmax()
    where = tails[worst] if shares[worst] > MOSTLY * mass else "its tails"
    return Walls(lambda x: (positions(x) <= edges)[:, real].all(1), mass, where)
