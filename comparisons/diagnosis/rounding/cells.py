"""Draw a point of each rounding cell from the exact posterior.

The point comes from an independence Metropolis chain in each cell. After proposals with weights w,
such a chain is within about exp(−Σw / max w) of its target, which says when to stop.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...cases.reference import Reference
from ...common.types import Array, Values
from ...draws.precision import NOISE, Grid
from ...draws.record import NEW

SETTLED = 5  # Σw / max w at which a chain is half done: exp(−5) is 0.7%
FLUKE = 1e-6  # the chance that weights agree in a cell that is not flat
GENTLE = 0.7  # mean w / max w above which any point of a cell will do
MAX_PROPOSALS = 400  # enough for a chain that accepts 1 in 80
MAX_UNSETTLED = 0.01  # the share of draws that may be misplaced inside their cells
LOST = 0.01  # mean w / max w below which uniform proposals have missed the cell's mass
SEARCH = (100, 48)  # steps and candidates, which find a peak 10⁵ times narrower than its cell
SEARCH_SCALES = (-6, -0.5)  # powers of ten of a cell's width
NEAR_BOUND = 0.05  # the share of exact draws that gives the density's power law at a bound
TINY = np.finfo(float).tiny

#: The log density at points `(k, column)` of the cells with these k indices.
Density = Callable[[Array, Array], Array]


class Placed(NamedTuple):
    """A point in each of some cells, and how its chain went."""

    points: Array
    #: About how likely the point is not to be a draw from its cell.
    misplaced: Array
    #: Whether the density is nearly the same all over the cell.
    gentle: Array


class Cells:
    """The cells of one grid under one posterior. Arrays have the reference's columns last."""

    def __init__(
        self, reference: Reference, grid: Grid, exact: Array, rng: np.random.Generator
    ) -> None:
        self.reference, self.grid, self.exact, self.rng = reference, grid, exact, rng
        self.lower = self._each(lambda name: reference.supports[name].entries.lower)
        self.upper = self._each(lambda name: reference.supports[name].entries.upper)
        self.powers = self._power(self.lower), self._power(self.upper)
        #: All but a negligible part of the posterior lies within this range.
        self.span = np.ptp(exact, axis=0)
        self.range = exact.min(0) - self.span / 2, exact.max(0) + self.span / 2

    def box(self, stored: Array) -> tuple[Array, Array]:
        """The cells, cut to the bounds, and to the posterior's range where they dwarf it."""
        low, high = self.grid.cells(stored)
        wide = (high - low > self.span) & (low < self.range[1]) & (high > self.range[0])
        low = np.where(wide, np.maximum(low, self.range[0]), low)
        high = np.where(wide, np.minimum(high, self.range[1]), high)
        return np.maximum(low, self.lower), np.minimum(high, self.upper)

    def place(
        self, stored: Array, low: Array, high: Array, density: Density, proposals: int
    ) -> Placed:
        points, possible = self._start(stored, low, high)
        current, best, total = np.full((3, len(stored)), -np.inf)
        mixing, tries = np.zeros((2, len(stored)))
        needed = np.full(len(stored), np.inf)
        active = np.flatnonzero(possible)
        for _ in range(proposals):
            if not len(active):
                break
            x, log_proposal, inside = self._propose(low[active], high[active])
            if not inside.any():
                continue
            rows, x = active[inside], x[inside]
            weight = density(self._off_bounds(x), rows) - log_proposal[inside]
            usable = np.isfinite(weight)
            rows, x, weight = rows[usable], x[usable], weight[usable]

            accepted = weight + self.rng.standard_exponential(len(rows)) > current[rows]
            points[rows[accepted]] = x[accepted]
            current[rows[accepted]] = weight[accepted]

            best[rows] = np.maximum(best[rows], weight)
            total[rows] = np.logaddexp(total[rows], weight)
            mixing[rows] = np.exp(total[rows] - best[rows])
            tries[rows] += 1
            # The proposals that say when to stop are not typical, so fresh ones must follow them.
            more = np.where(mixing[rows] >= SETTLED, tries[rows], np.inf)
            more[_flat(mixing[rows], tries[rows])] = 1
            needed[rows] = np.minimum(needed[rows], tries[rows] + more)
            active = active[tries[active] < needed[active]]

        # Only a faulty sampler has more than a few such cells, and they need not be found.
        lost = np.flatnonzero(mixing < LOST * tries)[: math.ceil(3 * MAX_UNSETTLED * len(stored))]
        if len(lost):
            points[lost] = self._search(points[lost], low[lost], high[lost])
        misplaced = np.where(tries < needed, np.exp(-mixing), 0)
        return Placed(points, misplaced, mixing > GENTLE * tries)

    def _search(self, x: Array, low: Array, high: Array) -> Array:
        """Walk to where a cell's mass is, as in the neck of a funnel.

        This is not exact, but keeps a rare draw from being left where it would look wild.
        """
        steps, candidates = SEARCH
        low, high = (np.repeat(end, candidates, axis=0) for end in (low, high))
        for _ in range(steps):
            scale = 10 ** self.rng.uniform(*SEARCH_SCALES, (len(low), 1))
            scale[::candidates] = 0  # staying put is always a candidate
            step = scale * (high - low) * self.rng.standard_normal(low.shape)
            tried = np.repeat(x, candidates, axis=0) + step
            tried = high - np.abs(high - low - np.abs(tried - low))  # reflected into the cell
            inside = self._complete(tried, low, high)
            score = np.full(len(tried), -np.inf)
            score[inside] = self.log_density(tried[inside])
            score += self.rng.gumbel(size=len(score))
            chosen = np.where(np.isfinite(score), score, -np.inf).reshape(len(x), -1).argmax(1)
            x = tried.reshape(len(x), candidates, -1)[np.arange(len(x)), chosen]
        return x

    def _start(self, stored: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """A point of each cell that is in the support, and which cells have one."""
        points, possible = stored.copy(), np.ones(len(stored), bool)
        lows, highs = named_views(self.reference, low), named_views(self.reference, high)
        for name, x in named_views(self.reference, points).items():
            support = self.reference.supports[name]
            nearest = support.nearest(lows[name], highs[name])
            meets = all_per_row(
                _between(nearest, lows[name], highs[name]) & support.contains(nearest)
            )
            x[meets] = nearest[meets]
            possible &= meets | (
                self._each_possible(name, x) & all_per_row(lows[name] == highs[name])
            )
        return points, possible

    def _propose(self, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """Points, their log density up to a constant, and which are in both cell and support.

        They are uniform, except that a cell on a bound follows the posterior's power law there.
        """
        share = 1 - self.rng.random(low.shape)
        x = low + (high - low) * share
        log_density = np.zeros(low.shape)
        ends = zip((low, high), (high, low), (self.lower, self.upper), self.powers, strict=True)
        for near, far, bound, power in ends:
            at = np.nonzero((near == bound) & (power < 1)) if (power < 1).any() else None
            if at:
                a = power[at[1]]
                x[at] = near[at] + (far[at] - near[at]) * share[at] ** (1 / a)
                distance = np.maximum(np.abs(x[at] - near[at]), _resolution(near[at]))
                log_density[at] = (a - 1) * np.log(distance)

        free = x.copy()
        inside = self._complete(x, low, high)
        return x, (log_density * (x == free)).sum(1), inside

    def _complete(self, x: Array, low: Array, high: Array) -> Array:
        """Fills in the entries that others fix, and says which points are in cell and support."""
        lows, highs = named_views(self.reference, low), named_views(self.reference, high)
        for name, values in named_views(self.reference, x).items():
            values[...] = self.reference.supports[name].complete(values, lows[name], highs[name])
        return all_per_row(_between(x, low, high)) & self.possible(x)

    def _power(self, bound: Array) -> Array:
        """The a ≤ 1 of a density that goes as distance^(a − 1) at the bound: Hill's estimator."""
        power, at = np.ones(len(bound)), np.isfinite(bound) & ~self.reference.discrete
        floor = _resolution(bound[at])
        distance = np.maximum(np.abs(self.exact[:, at] - bound[at]), floor)
        half_cell = self.grid.spacing(bound)[at] / 2
        reach = np.maximum(np.quantile(distance, NEAR_BOUND, axis=0), half_cell)
        count = ((distance > floor) & (distance <= reach)).sum(0)
        power[at] = np.fmin(np.maximum(count, 1) / np.log(reach / distance).clip(0).sum(0), 1)
        return power

    def _off_bounds(self, x: Array) -> Array:
        """The density may be infinite on a bound, so it is taken at the nearest float."""
        if np.isinf(self.lower).all() and np.isinf(self.upper).all():
            return x
        lower = np.fmax(self.lower + _resolution(self.lower), self.lower)
        upper = np.fmin(self.upper - _resolution(self.upper), self.upper)
        return np.where(self.reference.discrete, x, np.clip(x, lower, upper))

    def log_density(self, x: Array, rows: Array | None = None) -> Array:
        return self.reference.exact.logpdf(named_views(self.reference, x)) + self.log_likelihood(x)

    def log_likelihood(self, x: Array) -> Array:
        if self.reference.predictive is None:
            return np.zeros(len(x))
        values = named_views(self.reference, x)
        return self.reference.predictive.given(values).logpdf(values[NEW])

    def possible(self, x: Array) -> Array:
        named = named_views(self.reference, x).items()
        return np.logical_and.reduce([self._each_possible(name, v) for name, v in named])

    def _each_possible(self, name: str, x: Array) -> Array:
        return all_per_row(self.reference.supports[name].contains(x))

    def _each(self, value: Callable[[str], float]) -> Array:
        shapes = self.reference.shapes
        return self.reference.columns({k: np.full(s, value(k), float) for k, s in shapes.items()})


def column_slices(reference: Reference) -> Iterator[tuple[str, slice]]:
    start = 0
    for name, shape in reference.shapes.items():
        stop = start + int(np.prod(shape))
        yield name, slice(start, stop)
        start = stop


def named_views(reference: Reference, x: Array) -> Values:
    """Views of the columns, by variable."""
    return {
        name: x[..., columns].reshape(x.shape[:-1] + reference.shapes[name])
        for name, columns in column_slices(reference)
    }


def _flat(mixing: Array, tries: Array) -> Array:
    """k weights of an uneven cell agree to within δ by a chance of about δ^(k − 1)."""
    return (tries > 1) & (np.abs(tries - mixing) ** (tries - 1) < FLUKE)


def _between(x: Array, low: Array, high: Array) -> Array:
    slack = NOISE * np.abs(x)
    return (x >= low - slack) & (x <= high + slack)


def _resolution(bound: Array) -> Array:
    """The least distance from a bound that a float can hold."""
    return np.maximum(np.abs(bound) * np.finfo(float).epsneg, TINY)


def all_per_row(mask: Array) -> Array:
    """Over all axes but the first."""
    return np.asarray(mask.all(tuple(range(1, mask.ndim))))
