"""Draws that were stored with few digits, put back where they might have been.

A stored draw stands for its cell: the box of points that round to it. Drawing a point of that box
from the exact posterior turns rounded exact draws into exact draws again, and leaves every error
that the digits show. It is the randomised CDF of a discrete variable, applied to rounding.

The point comes from an independence Metropolis chain in each cell. After proposals with weights w,
such a chain is within about exp(−Σw / max w) of its target, which says when to stop. How much the
rounding hides, and whether the chains settle, is measured on exact draws that are rounded alike.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...analytic.core.supports import REAL
from ..cases.reference import Reference
from ..common.types import Array, Values
from ..draws.precision import NOISE, Grid
from ..draws.record import NEW, Draws

CHUNK_VALUES = 1 << 16  # cells are restored this many at a time, which bounds the memory
PILOT_VALUES = 1 << 15  # bounds the cost of the exact draws
PILOT_DRAWS = (64, 4096)  # least and most; the least gives a blur to within 10%
SETTLED = 5  # Σw / max w at which a chain is half done: exp(−5) is 0.7%
FLUKE = 1e-6  # the chance that weights agree in a cell that is not flat
GENTLE = 0.7  # mean w / max w above which any point of a cell will do
MAX_PROPOSALS = 400  # enough for a chain that accepts 1 in 80
MAX_UNSETTLED = 0.01  # the share of draws that may be misplaced inside their cells
LOST = 0.01  # mean w / max w below which uniform proposals have missed the cell's mass
SEARCH = (100, 48)  # steps and candidates, which find a peak 10⁵ times narrower than its cell
SEARCH_SCALES = (-6, -0.5)  # powers of ten of a cell's width
NEGLIGIBLE = 5e-4  # a blur that shows only in about 10⁸ draws
CLEAR = 100  # cells from the edge of a support, past which such a blur holds for each draw
NEAR_BOUND = 0.05  # the share of exact draws that gives the density's power law at a bound
REPEAT_ODDS = 2  # repeats are a chain's own when their odds are this many times those of chance
TINY = np.finfo(float).tiny

#: The log density at points `(k, column)` of the cells with these k indices.
Density = Callable[[Array, Array], Array]


class Rounding(NamedTuple):
    #: Such as "6 decimals".
    description: str
    #: The largest error in a mean or an sd that the rounding could hide, in exact sds.
    #: Infinite where the draws could not be restored faithfully.
    blur: float
    #: Where that is.
    variable: str


def restore(
    reference: Reference, draws: Draws, rng: np.random.Generator
) -> tuple[Draws, Rounding | None]:
    """Move each rounded draw to a random point of its cell, distributed as the posterior is there.

    Values that are not finite, or whose cell misses the support, stay as they are.
    """
    continuous = [name for name, support in reference.supports.items() if not support.discrete]
    precision = draws.precision(continuous)
    if precision is None:
        return draws, None

    size = int(np.clip(PILOT_VALUES // len(reference.labels), *PILOT_DRAWS))
    exact = reference.columns(reference.sample((size,), rng))
    with np.errstate(all="ignore"):
        cells = Cells(reference, precision.grid(reference.shapes), exact, rng)
        rounding = Rounding(precision.description, *cells.blur())
        if rounding.blur >= NEGLIGIBLE:
            proposals = MAX_PROPOSALS if np.isfinite(rounding.blur) else 0
            points = cells.restore(reference.columns(draws.named), proposals)
        elif (close := cells.near_an_edge(draws)).any():
            points = np.array(reference.columns(draws.named), float)
            points[close] = cells.restore(points[close][None], MAX_PROPOSALS)[0]
        else:
            return draws, rounding

    values = _named(reference, points)
    values = draws.named | {name: values[name] for name in continuous}
    parameters = {name: values[name] for name in draws.parameters}
    return replace(draws, parameters=parameters, predictions=values.get(NEW)), rounding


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

    def blur(self) -> tuple[float, str]:
        """The largest error that could hide in the cells, and where.

        Every value could move unseen by half its cell, which is 3/2 of the mean distance between
        two points of a flat cell. That gives the size of a cell in whitened coordinates.
        """
        reference, stored = self.reference, self.grid.round(self.exact)
        low, high = self.grid.cells(stored)
        placed = self._place(stored, *self._box(stored), self._log_density, MAX_PROPOSALS)

        blurs = np.nan_to_num(_root_mean_square(high - low) / 2 / reference.sd)
        names = reference.labels
        if not self._possible(placed.points).all():
            return np.inf, names[blurs.argmax()]
        z = self._whiten(self.exact)
        half_cells = 3 / 2 * np.abs(self._whiten(placed.points) - z)
        in_mean, in_sd = half_cells.mean(0), (np.abs(z) * half_cells).mean(0)
        blurs = np.append(blurs, np.maximum(in_mean, in_sd))
        names = names + reference.coordinates
        faithful = placed.misplaced.mean() <= MAX_UNSETTLED and not np.isnan(blurs).any()
        return float(blurs.max()) if faithful else np.inf, names[blurs.argmax()]

    def near_an_edge(self, draws: Draws) -> Array:
        """Which draws are so near the edge of a support that even their last digit can matter."""
        close = np.zeros(draws.size, bool)
        bounded = {k: s for k, s in self.reference.supports.items() if s != REAL and not s.discrete}
        if bounded:
            largest = {k: np.fmax.reduce(np.abs(x), axis=(0, 1)) for k, x in draws.named.items()}
            widest = self.grid.spacing(self.reference.columns(largest)).max()
            for name, support in bounded.items():
                x = draws.named[name].reshape(draws.size, *self.reference.shapes[name])
                close |= ~(_all(support.contains(x)) & _all(support.margin(x) > CLEAR * widest))
        return close.reshape(draws.shape)

    def restore(self, stored: Array, proposals: int) -> Array:
        """Of `(chain, draw, column)`. A run of repeated parameters is restored as one draw."""
        chains, length, width = stored.shape
        parameters = ~self.reference.is_new
        exact = self.grid.round(self.exact)
        same, chance = _same_as_last(stored), _same_as_last(exact[None])[0]
        repeats = _beyond_chance(same, chance).reshape(-1, width)
        follows = _beyond_chance(same[..., parameters].all(-1), chance[:, parameters].all(-1))
        stored, follows = stored.reshape(-1, width), follows.ravel()
        heads = np.flatnonzero(~follows)
        ends = np.append(heads, len(stored))
        points, gentle = np.empty_like(stored), np.zeros(len(stored), bool)
        for part in _chunks(len(heads), width):
            rows = slice(ends[part.start], ends[part.stop])
            points[rows], gentle[rows] = self._runs(stored[rows], follows[rows], proposals)

        # A sampler that moves one value at a time repeats the others.
        for name, columns in _columns(self.reference):
            kept = repeats[:, columns] & gentle[:, None]
            if name != NEW:
                kept |= follows[:, None]
            if self.reference.supports[name].rules:
                kept &= kept.all(1, keepdims=True)
            if kept.any():
                source = np.maximum.accumulate(np.where(kept, 0, np.arange(len(kept))[:, None]))
                points[:, columns] = np.take_along_axis(points[:, columns], source, axis=0)
        return points.reshape(chains, length, width)

    def _runs(self, stored: Array, follows: Array, proposals: int) -> tuple[Array, Array]:
        """Points for whole runs, and which draws have a gentle cell.

        Each draw of a run has predictions of its own, and all of them bear on its parameters.
        """
        run, is_new = np.cumsum(~follows) - 1, self.reference.is_new
        later, later_run = stored[follows], run[follows]

        def density(x: Array, runs: Array) -> Array:
            log_density = self._log_density(x)
            wanted = np.isin(later_run, runs)
            if self.reference.predictive and wanted.any():
                owner = np.searchsorted(runs, later_run[wanted])
                each = self._log_likelihood(np.where(is_new, later[wanted], x[owner]))
                log_density += np.bincount(owner, np.where(np.isfinite(each), each, 0), len(x))
            return log_density

        heads = stored[~follows]
        placed = self._place(heads, *self._box(heads), density, proposals)
        points = placed.points[run]
        if self.reference.predictive and follows.any():
            later = np.where(is_new, later, points[follows])
            low, high = (np.where(is_new, end, later) for end in self._box(later))
            points[follows] = self._place(later, low, high, self._log_density, proposals).points
            points[follows] = np.where(is_new, points[follows], later)
        return points, placed.gentle[run]

    def _box(self, stored: Array) -> tuple[Array, Array]:
        """The cells, cut to the bounds, and to the posterior's range where they dwarf it."""
        low, high = self.grid.cells(stored)
        wide = (high - low > self.span) & (low < self.range[1]) & (high > self.range[0])
        low = np.where(wide, np.maximum(low, self.range[0]), low)
        high = np.where(wide, np.minimum(high, self.range[1]), high)
        return np.maximum(low, self.lower), np.minimum(high, self.upper)

    def _place(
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
            score[inside] = self._log_density(tried[inside])
            score += self.rng.gumbel(size=len(score))
            chosen = np.where(np.isfinite(score), score, -np.inf).reshape(len(x), -1).argmax(1)
            x = tried.reshape(len(x), candidates, -1)[np.arange(len(x)), chosen]
        return x

    def _start(self, stored: Array, low: Array, high: Array) -> tuple[Array, Array]:
        """A point of each cell that is in the support, and which cells have one."""
        points, possible = stored.copy(), np.ones(len(stored), bool)
        lows, highs = _named(self.reference, low), _named(self.reference, high)
        for name, x in _named(self.reference, points).items():
            support = self.reference.supports[name]
            nearest = support.nearest(lows[name], highs[name])
            meets = _all(_between(nearest, lows[name], highs[name]) & support.contains(nearest))
            x[meets] = nearest[meets]
            possible &= meets | (self._each_possible(name, x) & _all(lows[name] == highs[name]))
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
        lows, highs = _named(self.reference, low), _named(self.reference, high)
        for name, values in _named(self.reference, x).items():
            values[...] = self.reference.supports[name].complete(values, lows[name], highs[name])
        return _all(_between(x, low, high)) & self._possible(x)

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

    def _log_density(self, x: Array, rows: Array | None = None) -> Array:
        return self.reference.exact.logpdf(_named(self.reference, x)) + self._log_likelihood(x)

    def _log_likelihood(self, x: Array) -> Array:
        if self.reference.predictive is None:
            return np.zeros(len(x))
        values = _named(self.reference, x)
        return self.reference.predictive.given(values).logpdf(values[NEW])

    def _whiten(self, x: Array) -> Array:
        # The same ties each time: a discrete variable that stays put must look the same.
        return self.reference.whiten(_named(self.reference, x), np.random.default_rng(0))

    def _possible(self, x: Array) -> Array:
        named = _named(self.reference, x).items()
        return np.logical_and.reduce([self._each_possible(name, v) for name, v in named])

    def _each_possible(self, name: str, x: Array) -> Array:
        return _all(self.reference.supports[name].contains(x))

    def _each(self, value: Callable[[str], float]) -> Array:
        shapes = self.reference.shapes
        return self.reference.columns({k: np.full(s, value(k), float) for k, s in shapes.items()})


def _columns(reference: Reference) -> Iterator[tuple[str, slice]]:
    start = 0
    for name, shape in reference.shapes.items():
        stop = start + int(np.prod(shape))
        yield name, slice(start, stop)
        start = stop


def _named(reference: Reference, x: Array) -> Values:
    """Views of the columns, by variable."""
    return {
        name: x[..., columns].reshape(x.shape[:-1] + reference.shapes[name])
        for name, columns in _columns(reference)
    }


def _chunks(count: int, width: int) -> Iterator[slice]:
    step = max(CHUNK_VALUES // width, 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _same_as_last(x: Array) -> Array:
    same = np.zeros(x.shape, bool)
    same[:, 1:] = x[:, 1:] == x[:, :-1]
    return same


def _beyond_chance(same: Array, by_chance: Array) -> Array:
    """The repeats of those chains that have more of them than rounded exact draws do."""
    rate = same.sum(1, keepdims=True) / max(same.shape[1] - 1, 1)
    chance = by_chance[1:].mean(0)
    return same & (rate * (1 - chance) > REPEAT_ODDS * chance * (1 - rate))


def _flat(mixing: Array, tries: Array) -> Array:
    """k weights of an uneven cell agree to within δ by a chance of about δ^(k − 1)."""
    return (tries > 1) & (np.abs(tries - mixing) ** (tries - 1) < FLUKE)


def _between(x: Array, low: Array, high: Array) -> Array:
    slack = NOISE * np.abs(x)
    return (x >= low - slack) & (x <= high + slack)


def _resolution(bound: Array) -> Array:
    """The least distance from a bound that a float can hold."""
    return np.maximum(np.abs(bound) * np.finfo(float).epsneg, TINY)


def _all(mask: Array) -> Array:
    """Over all axes but the first."""
    return mask.all(tuple(range(1, mask.ndim)))


def _root_mean_square(x: Array) -> Array:
    return np.sqrt(np.mean(x**2, axis=0))
