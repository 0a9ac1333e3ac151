"""The CDF of a function of the scalars, from where the grid's lines cross each value."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import elementwise

from ..types import Array
from . import panels
from .grid import Grid
from .panels import Panels

SLIGHT = 1e-12  # cells and lines with a smaller share of the mass are left out
WEIGHTY = 1e-6  # and cells with a larger one get twice the lines on each axis, where that matters


class Boxes(NamedTuple):
    """Cells, or parts of them, with normalised heights."""

    state: Array
    low: Array
    widths: Array
    heights: Array

    def masses(self, axis: int) -> Array:
        """`(box, line)`."""
        across = self.widths.prod(1)[:, None] * panels.weights(self.low.shape[1] - 1).ravel()
        return np.exp(panels.lines(self.heights, axis)) @ panels.WEIGHTS * across

    def halved(self, axis: int) -> "Boxes":
        """The weighty ones, by interpolation."""
        weighty = self.masses(axis).sum(1) > WEIGHTY
        state, low, widths, heights = (part[weighty] for part in self)
        half = widths * np.eye(widths.shape[1])[axis] / 2
        parts = [Boxes(*(part[~weighty] for part in self))]
        for side in (0, 1):
            blend = panels.basis((panels.NODES - 1) / 2 + side)
            within = np.moveaxis(np.tensordot(heights, blend, (1 + axis, 1)), -1, 1 + axis)
            parts.append(Boxes(state, low + side * half, widths - half, within))
        return Boxes(*map(np.concatenate, zip(*parts, strict=True)))


class Crossings:
    """The lines run along the axis on which `function(state, s)` changes most, so that each
    line's share below a value is smooth across the others. `unit` is the function's spread."""

    def __init__(self, grid: Grid, function: Callable[[Array, Array], Array], unit: float) -> None:
        self._function, self._frame = function, grid.frame
        cells = grid.cells.rows(grid.cells.log_mass - grid.log_integral > np.log(SLIGHT))
        heights = panels.tamed(cells.heights - grid.log_integral, -panels.ABYSS)
        boxes = Boxes(cells.where[:, 0], *grid.bounds(cells.where), heights)

        dim, compressed = len(grid.edges), np.arcsinh(self._values(boxes) / unit)
        rises = [np.ptp(panels.lines(compressed, axis), axis=-1) for axis in range(dim)]
        changes = np.array([np.nansum(boxes.masses(axis) * rises[axis]) for axis in range(dim)])
        axis = int(changes.argmax())
        for other in np.flatnonzero(changes > changes[axis] / 20):
            boxes = boxes if other == axis else boxes.halved(int(other))

        masses = boxes.masses(axis)
        kept = masses > SLIGHT
        box, u = np.nonzero(kept)[0], panels.nodes(boxes.low, boxes.widths)
        corners = [panels.lines(x.T.reshape(boxes.heights.shape), axis)[..., 0] for x in u.T]
        self._state, self._mass = boxes.state[box], masses[kept] / masses[kept].sum()
        self._start = np.stack(corners, axis=-1)[kept]
        self._step = boxes.widths[box] * np.eye(dim)[axis]
        self._heights = panels.lines(boxes.heights, axis)[kept]
        self._along = panels.lines(self._values(boxes), axis)[kept]

    def cdf(self, t: Array) -> Array:
        """Each line counts whole if it ends below t, and is cut wherever it crosses t."""
        lowest, highest = self._along.min(1), self._along.max(1)
        whole = np.array([self._mass @ (self._along[:, -1] <= each) for each in t])
        level, line = np.nonzero((lowest <= t[:, None]) & (t[:, None] < highest))
        turns = np.diff((self._along[line] > t[level, None]).astype(int))
        pair, node = np.nonzero(turns)
        level, line = level[pair], line[pair]
        if not len(line):
            return whole

        def excess(x: Array, line: Array, wanted: Array) -> Array:
            u = self._start[line] + self._step[line] * (1 + x[..., None]) / 2
            return self._at(self._state[line], u) - wanted

        bracket = panels.NODES[node], panels.NODES[node + 1]
        root = elementwise.find_root(
            excess, bracket, args=(line, t[level]), tolerances={"xatol": 1e-8}
        )
        # Where rounding spoils a bracket, the crossing is at one of its ends.
        nearer = np.where(np.abs(root.f_bracket[0]) < np.abs(root.f_bracket[1]), *bracket)
        left = Panels(self._heights[line]).split(np.where(root.success, root.x, nearer))[0]
        return whole + np.bincount(level, turns[pair, node] * left * self._mass[line], len(t))

    def _at(self, state: Array, u: Array) -> Array:
        return self._function(state, self._frame.place(u))

    def _values(self, boxes: Boxes) -> Array:
        u = panels.nodes(boxes.low, boxes.widths)
        found = self._at(np.repeat(boxes.state, u.shape[1]), u.reshape(-1, u.shape[2]))
        return found.reshape(boxes.heights.shape)
