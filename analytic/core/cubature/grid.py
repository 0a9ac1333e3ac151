"""A product of panels, evaluated only where there is mass, and split where it is inexact."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ..types import Array
from . import cells, panels
from .integrand import WARP, Frame, Integrand, Nodes, Unresolved

NEGLIGIBLE = 1e-9  # a share of the mass, or of a variance, that the grid does not grow for
#: A moment does not exist if, on average, it comes from this far below the peak of the log
#: density. In a tail of index α, order k comes from α / (α − k): so α is at most 1.017 k.
BOTTOMLESS = 60
#: Nor does one whose density is this share of it, and still rising, where floats give out.
STILL_RISING = 0.01
FARTHEST = 300 * WARP  # e³⁰⁰ sds, whose square is still a float
MAX_ROUNDS = 100  # of splitting: an edge takes about 20
MAX_PANELS = 4000  # on one axis
MAX_NODES = 40_000_000  # in the whole product, which `chain` holds in memory
CHUNK_VALUES = 1 << 20


class OverBudget(Exception):
    """The grid is as it was before the step that would have cost too much."""


class Grid:
    """`mode` is the one node at the main mode. `budget` counts evaluations."""

    def __init__(
        self, integrand: Integrand, frame: Frame, edges: list[Array], mode: Nodes, budget: float
    ) -> None:
        self.integrand, self.frame, self.edges, self.mode = integrand, frame, edges, mode
        #: A typical value of each element.
        self.anchor = mode.location[0]
        self.budget = budget
        #: For each element, how many of its first two moments exist.
        self.orders = np.full(len(self.anchor), 2)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.integrand.states, *(len(edges) - 1 for edges in self.edges))

    @property
    def log_integral(self) -> float:
        return float(special.logsumexp(self.cells.log_mass))

    @property
    def peak(self) -> float:
        return float(self.cells.heights.max())

    def panel_of(self, u: Array) -> tuple[Array, Array]:
        """`(point, axis)`: the nearest panel, and the place in it, from −1 to 1."""
        index, t = np.empty(u.shape, int), np.empty(u.shape)
        for axis, edges in enumerate(self.edges):
            i = index[:, axis] = np.searchsorted(edges[1:-1], u[:, axis])
            t[:, axis] = 2 * (u[:, axis] - edges[i]) / (edges[i + 1] - edges[i]) - 1
        return index, t

    def row_of(self, where: Array) -> Array:
        """In `cells`, and −1 for a cell that has not been evaluated."""
        rows = np.full(self.shape, -1)
        rows[tuple(self.cells.where.T)] = np.arange(len(self.cells.where))
        return rows[tuple(where.T)]

    def bounds(self, where: Array) -> tuple[Array, Array]:
        """`(cell, axis)`: the lower corners, and the widths."""
        low, high = np.empty((2, len(where), len(self.edges)))
        for axis, edges in enumerate(self.edges):
            low[:, axis], high[:, axis] = edges[where[:, 1 + axis]], edges[where[:, 1 + axis] + 1]
        return low, high - low

    def points(self, where: Array) -> tuple[Array, Array]:
        """The state and u of every node of these cells."""
        u = panels.nodes(*self.bounds(where))
        return np.repeat(where[:, 0], u.shape[1]), u.reshape(len(u) * u.shape[1], u.shape[2])

    def chunks(self, count: int) -> Iterator[slice]:
        """Of cells, few enough at a time for their nodes to fit in memory."""
        step = max(CHUNK_VALUES // (panels.ORDER ** len(self.edges) * (len(self.anchor) + 8)), 1)
        return (slice(start, start + step) for start in range(0, count, step))

    def start(self, state: Array, u: Array) -> None:
        """Evaluate the cells that hold these points."""
        where = np.unique(np.column_stack([state, self.panel_of(u)[0]]), axis=0)
        self._spend(len(where))
        self.cells = self._evaluate(where)

    def cover(self, state: Array, u: Array) -> None:
        """Split the panels that hold these points, and evaluate their cells."""
        index = self.panel_of(u)[0]
        self._split([np.unique(column) for column in index.T])
        self._add(np.column_stack([state, self.panel_of(u)[0]]))

    def refine(self, target: float) -> None:
        """Until the error is below `target`, or splitting cannot lower it."""
        for _ in range(MAX_ROUNDS):
            self._flood()
            errors = self._panel_errors()
            total = sum(each.sum() for each in errors)
            if total < max(target, self._stuck().sum() / 10):
                return
            least = max(target / sum(map(len, errors)), max(each.max() for each in errors) / 30)
            self._split([np.flatnonzero(each >= least) for each in errors])
        raise OverBudget

    def errors(self) -> tuple[Array, Array, float]:
        """By axis, what splitting could mend and what lies past lost nodes; and then rounding."""
        stuck = self._stuck()
        return np.array([each.sum() for each in self._panel_errors()]), stuck[:-1], stuck[-1]

    def importance(self) -> Array:
        """Each cell's share of the mass, plus its largest share of any moment that exists."""
        with np.errstate(divide="ignore"):
            parts = self.cells.log_mass[:, None, None] + np.log(self.cells.sizes)
        parts = np.nan_to_num(special.softmax(parts, axis=0))
        depths = (parts * (self.peak - self.cells.levels)).sum(0)
        at_brink, before = (parts[:, None] * self.cells.brink).sum(0)
        exists = (depths < BOTTOMLESS) & (at_brink < np.maximum(before, STILL_RISING))
        self.orders = np.minimum(self.orders, np.cumprod(exists, axis=0).sum(0))
        highest = (self.orders == np.c_[[1, 2]]) * parts
        return special.softmax(self.cells.log_mass) + highest.max((1, 2), initial=0)

    def _panel_errors(self) -> list[Array]:
        kept = self.cells
        # A cell's error may be far above its mass, if its polynomial has a peak between nodes.
        relative = np.exp(np.minimum(kept.log_error - kept.log_mass[:, None], 0))
        absolute = np.exp(np.minimum(kept.log_error - self.log_integral, 0))
        errors = np.fmax(self.importance()[:, None] * relative, absolute)
        return [
            np.bincount(kept.where[:, 1 + axis], errors[:, axis], count)
            for axis, count in enumerate(self.shape[1:])
        ]

    def _stuck(self) -> Array:
        return self.importance() @ np.column_stack([self.cells.spill, self.cells.flaw])

    def left_out(self) -> float:
        """What the cells beyond the evaluated ones could hold."""
        beyond, amounts = self._beyond()
        inside = np.all((beyond >= 0) & (beyond < self.shape), axis=1)
        return float(amounts[~inside].sum() + amounts[inside] @ (self.row_of(beyond[inside]) < 0))

    def _beyond(self) -> tuple[Array, Array]:
        """The cell beyond each face that matters, and how much it could hold."""
        amounts = self.importance()[:, None, None] * self.cells.faces
        rows, axes, sides = np.nonzero(amounts > NEGLIGIBLE)
        beyond = self.cells.where[rows]
        beyond[np.arange(len(rows)), 1 + axes] += 2 * sides - 1
        return beyond, amounts[rows, axes, sides]

    def _flood(self) -> None:
        """Add the cells beyond every face that matters, and panels to hold them."""
        while True:
            wanted = self._beyond()[0]
            for axis in range(len(self.edges)):
                wanted[:, 1 + axis] += self._extend(axis, wanted[:, 1 + axis])
            self._spend(0)
            if not self._add(wanted):
                return

    def _extend(self, axis: int, wanted: Array) -> int:
        """Each new panel is as wide as half the grid's reach. Returns how many came in front."""
        edges = self.edges[axis]
        before, after = bool(np.any(wanted < 0)), bool(np.any(wanted >= len(edges) - 1))
        ends = edges[[0, -1]]
        if np.any(np.abs(ends[[before, after]]) >= FARTHEST):
            raise Unresolved("the density does not fall off, so the posterior is improper", (axis,))
        first, last = np.clip(1.5 * ends, -FARTHEST, FARTHEST)
        self.edges[axis] = np.concatenate([[first] * before, edges, [last] * after])
        self.cells.where[:, 1 + axis] += before
        return before

    def _add(self, wanted: Array) -> bool:
        new = np.unique(wanted[self.row_of(wanted) < 0], axis=0)
        if len(new):
            self._spend(len(new))
            self.cells = cells.joined(self.cells, self._evaluate(new))
        return len(new) > 0

    def _split(self, chosen: list[Array]) -> None:
        """Halve these panels of each axis. Cells that do not matter are dropped, and not halved."""
        where = self.cells.where
        cut = np.column_stack([np.isin(where[:, 1 + a], each) for a, each in enumerate(chosen)])
        peaked = self.cells.log_error.max(1) - self.log_integral > np.log(NEGLIGIBLE)
        renewed = cut.any(1) & ((self.importance() > NEGLIGIBLE) | peaked)
        grown = np.array(self.shape[1:]) + [len(each) for each in chosen]
        self._spend(int((2 ** cut[renewed].sum(1)).sum()), grown)

        for axis, each in enumerate(chosen):
            edges = self.edges[axis]
            self.edges[axis] = np.insert(edges, each + 1, (edges[each] + edges[each + 1]) / 2)
            where[:, 1 + axis] += np.searchsorted(each, where[:, 1 + axis])
        halves, halved = where[renewed], cut[renewed]
        for axis in range(len(chosen)):
            upper = halves[halved[:, axis]] + np.eye(where.shape[1], dtype=int)[1 + axis]
            halves, halved = (
                np.vstack([halves, upper]),
                np.vstack([halved, halved[halved[:, axis]]]),
            )
        kept = self.cells.rows(np.flatnonzero(~cut.any(1)))
        self.cells = cells.joined(kept, self._evaluate(halves)) if len(halves) else kept

    def _spend(self, count: int, panel_counts: Array | None = None) -> None:
        sizes = np.array(self.shape[1:]) if panel_counts is None else panel_counts
        cost = count * panels.ORDER ** len(sizes)
        nodes = self.integrand.states * np.prod(sizes * float(panels.ORDER))
        if cost > self.budget or nodes > MAX_NODES or np.any(sizes > MAX_PANELS):
            raise OverBudget
        self.budget -= cost

    def _evaluate(self, where: Array) -> cells.Cells:
        def summary(some: Array) -> cells.Cells:
            state, u = self.points(some)
            found = self.integrand.nodes(state, self.frame.place(u))
            in_u = Nodes(found.height + self.frame.log_jacobian(u), *found[1:])
            return cells.summarise(some, self.bounds(some)[1], in_u, self.mode)

        return cells.joined(*(summary(where[chunk]) for chunk in self.chunks(len(where))))
