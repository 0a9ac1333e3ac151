"""The density of a case's variables under a model that has further unknowns, such as a prior in
two stages: those are integrated out, point by point."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import qmc

from ....analytic.core.cubature.integrand import Nodes, Unresolved
from ....analytic.core.cubature.integrate import integrate
from ...common.types import Array, Values
from ...targets import variables
from ...targets.densities import Densities

MAX_GAUSSIAN = 60  # extra values that are Gaussian given the rest
MAX_SCALARS = 2  # and that are not
MAX_STATES = 32
SCAN, BUDGET = 256, 1e5  # evaluations, for one point
EXACT = 1e-8  # a fitted quadratic must hold to this share of the log density's range

Density = Callable[[Array], Array]


@dataclass(frozen=True)
class _Scalars:
    """An `Integrand` with no elements, since only its integral is wanted."""

    density: Density
    dim: int
    states: int = 1

    def height(self, state: Array, s: Array) -> Array:
        return self.density(s)

    def nodes(self, state: Array, s: Array) -> Nodes:
        return Nodes(self.density(s), np.zeros(len(s)), np.ones((len(s), 1)), np.zeros((len(s), 1)))


def integrated(densities: Densities, points: Values) -> tuple[Array, Array]:
    """At each point, the log density and its error. Both are NaN where they could not be found."""
    target = densities.target
    columns = target.columns(densities.extras)
    smooth, whole = columns[~target.discrete[columns]], columns[target.discrete[columns]]
    discrete = [
        rv
        for rv in densities.free
        if rv.name in densities.extras and not rv.dtype.startswith("float")
    ]
    ends = np.hstack([np.empty((2, 0)), *(variables.ends(target, rv) for rv in discrete)])
    count = len(next(iter(points.values())))
    if not np.prod(ends[1] - ends[0] + 1) <= MAX_STATES or len(smooth) > MAX_GAUSSIAN:
        return np.full(count, np.nan), np.full(count, np.nan)

    def given(point: int, state: tuple[int, ...]) -> Density:
        def density(s: Array) -> Array:
            x = np.tile(target.initial, (len(s), 1))
            x[:, smooth], x[:, whole] = s, state
            held = {
                name: np.repeat(values[point, None], len(s), 0) for name, values in points.items()
            }
            return densities.at(held, x).total

        return density

    states = list(itertools.product(*(range(int(low), int(high) + 1) for low, high in ends.T)))
    found = np.array(
        [
            [_integral(given(point, state), target.initial[smooth]) for state in states]
            for point in range(count)
        ]
    )
    return special.logsumexp(found[..., 0], axis=1), found[..., 1].max(1)


def _integral(density: Density, start: Array) -> tuple[float, float]:
    if not len(start):
        return float(density(start[None])[0]), 0.0
    if (exact := _gaussian(density, start)) is not None:
        return exact, 0.0
    if len(start) > MAX_SCALARS:
        return np.nan, np.nan
    guesses = start + np.sinh(10 * qmc.Halton(len(start), rng=0).random(SCAN) - 5)
    if np.all(density(guesses) == -np.inf):
        return -np.inf, 0.0
    try:
        integral = integrate(_Scalars(density, len(start)), np.vstack([start, guesses]), BUDGET)
    except Unresolved:
        return np.nan, np.nan
    return integral.grid.log_integral, integral.error


def _gaussian(density: Density, start: Array) -> float | None:
    """Fit a quadratic, and again at its own centre and scale. None if the density is not that."""
    size = len(start)
    centre, frame = start, np.eye(size)
    i, j = np.triu_indices(size, 1)
    stencil = np.vstack([np.zeros(size), frame, -frame, frame[i] + frame[j]])
    for _ in range(2):
        heights = density(centre + stencil @ frame.T)
        ahead, behind, across = np.split(heights[1:] - heights[0], [size, 2 * size])
        precision = np.diag(-(ahead + behind))
        precision[i, j] = precision[j, i] = ahead[i] + ahead[j] - across
        if not np.isfinite(heights).all() or np.linalg.eigvalsh(precision)[0] <= 0:
            return None
        centre = centre + frame @ np.linalg.solve(precision, (ahead - behind) / 2)
        frame = frame @ np.linalg.inv(np.linalg.cholesky(precision)).T
    z = np.random.default_rng(0).normal(size=(24, size)) * np.c_[np.geomspace(0.3, 30, 24)]
    top, *others = density(centre + np.vstack([np.zeros(size), z]) @ frame.T)
    fall = (z**2).sum(1) / 2
    if not np.all(np.abs(top - fall - others) < EXACT * (1 + fall + abs(top))):
        return None
    return float(top + size * np.log(2 * np.pi) / 2 + np.linalg.slogdet(frame)[1])
