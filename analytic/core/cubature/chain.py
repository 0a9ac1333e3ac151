"""A grid's density as a chain of conditionals: p(state) p(u₁ | state) p(u₂ | u₁, state) ⋯"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from .. import scores
from ..types import Array
from . import panels
from .grid import CHUNK_VALUES, Grid
from .panels import ORDER, Panels


class Chain:
    def __init__(self, grid: Grid) -> None:
        self.grid, dim = grid, len(grid.edges)
        self._widths = [np.diff(edges) for edges in grid.edges]
        where, floor = tuple(grid.cells.where.T), -panels.ABYSS
        #: The cells that were evaluated, and have mass.
        self._covered = np.zeros(grid.shape, bool)
        self._covered[where] = np.isfinite(grid.cells.log_mass)
        heights = np.full(grid.shape + (ORDER,) * dim, floor)
        heights[where] = grid.cells.heights - grid.log_integral
        #: For each axis, the log density of it and those before it: `(state, *panels, *nodes)`.
        self._levels: list[Array] = []
        for axis in reversed(range(dim)):
            by_cell = heights.reshape(-1, *(ORDER,) * (axis + 1))
            heights = panels.tamed(by_cell, floor).reshape(heights.shape)
            self._levels.insert(0, heights)
            log_weights = np.log(self._widths[axis][:, None] * panels.WEIGHTS)
            last = np.moveaxis(heights, 1 + axis, -2)
            heights = special.logsumexp(last + log_weights, axis=(-2, -1))
        #: The probability of each state.
        self.masses = special.softmax(heights)

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        state = rng.choice(len(self.masses), n, p=self.masses)
        index, t, u = np.zeros((n, len(self._levels)), int), *np.zeros((2, n, len(self._levels)))
        for axis, edges in enumerate(self.grid.edges):
            own = np.empty((n, ORDER))
            for rows, heights, masses in self._lines(axis, state, index, t):
                passed = masses.cumsum(1)[:, :-1] < rng.random((len(rows), 1))
                index[rows, axis] = passed.sum(1)
                own[rows] = heights[np.arange(len(rows)), index[rows, axis]]
            t[:, axis] = Panels(own).sample(rng)
            chosen = index[:, axis]
            u[:, axis] = edges[chosen] + self._widths[axis][chosen] * (1 + t[:, axis]) / 2
        return state, u

    def scores(self, state: Array, u: Array) -> tuple[Array, Array]:
        """The normal scores of u given the state, and the log density, which is −∞ off the grid."""
        index, t = self.grid.panel_of(u)
        covered = self._covered[(state, *index.T)] & np.all(np.abs(t) <= 1, axis=1)
        t = np.clip(np.nan_to_num(t), -1, 1)
        z, log_density = np.empty(u.shape), np.log(self.masses[state])
        for axis, widths in enumerate(self._widths):
            own, (before, mass, after) = np.empty((len(u), ORDER)), np.empty((3, len(u)))
            for rows, heights, masses in self._lines(axis, state, index, t):
                chosen = np.arange(len(rows)), index[rows, axis]
                sides = np.arange(len(widths)) - index[rows, axis, None]
                own[rows], mass[rows] = heights[chosen], masses[chosen]
                before[rows], after[rows] = (
                    masses.sum(1, where=sides < 0),
                    masses.sum(1, where=sides > 0),
                )
            left, right, within = Panels(own).split(t[:, axis])
            z[:, axis] = scores.from_tails(before + mass * left, after + mass * right)
            log_density += np.log(2 * mass / widths[index[:, axis]]) + within
        return z, np.where(covered, log_density, -np.inf)

    def _lines(
        self, axis: int, state: Array, index: Array, t: Array
    ) -> Iterator[tuple[Array, Array, Array]]:
        """For points that share a cell on the earlier axes: their rows, and along this axis their
        `(point, panel, node)` heights and the probability of each panel."""
        level, widths = self._levels[axis], self._widths[axis]
        cell = np.ravel_multi_index((state, *index[:, :axis].T), level.shape[: axis + 1])
        by_cell = level.reshape(-1, len(widths), ORDER**axis, ORDER)
        order = np.argsort(cell, kind="stable")
        step = max(CHUNK_VALUES // (ORDER * len(widths)), 1)
        cuts = np.union1d(
            np.flatnonzero(np.diff(cell[order])) + 1, np.arange(step, len(order), step)
        )
        for rows in np.split(order, cuts) if len(order) else []:
            blend = np.ones((1, 1))
            for earlier in range(axis):
                blend = blend[..., None] * panels.basis(t[rows, earlier])[:, None]
                blend = blend.reshape(len(rows), -1)
            heights = np.tensordot(blend, by_cell[cell[rows[0]]], (1, 1))
            masses = np.exp(heights - heights.max((1, 2), keepdims=True)) @ panels.WEIGHTS * widths
            masses /= masses.sum(1, keepdims=True)
            each = (len(rows), len(widths))
            yield rows, np.broadcast_to(heights, (*each, ORDER)), np.broadcast_to(masses, each)
