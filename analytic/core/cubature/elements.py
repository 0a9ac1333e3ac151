"""The marginal distributions of the elements that a grid has integrated."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from scipy import special
from scipy.optimize import elementwise

from ..types import Array
from . import panels
from .crossings import SLIGHT, Crossings
from .grid import CHUNK_VALUES, Grid

DROPPED = 2e-9  # the lightest nodes play no part in a quantile, up to this share in all
NEAR = 0.03  # half the first bracket of a quantile, about a Gaussian's
#: An sd cannot be estimated from draws if the sixth standardised moment is above this. It is 15
#: for a Gaussian, and 265 for an exponential.
UNRULY = 1000
LIGHT_TAILS = 6
FIXED = 1e-15  # a smaller sd, as a share of the value, is rounding


class Elements:
    """`values(state, s)` gives the first `sharp` elements, which have no scale, at little cost."""

    def __init__(self, grid: Grid, sharp: int, values: Callable[[Array, Array], Array]) -> None:
        self._grid, self._sharp = grid, sharp
        self._crossings = cache(
            lambda i: Crossings(grid, lambda state, s: values(state, s)[:, i], self._unit[i])
        )
        cells = grid.cells
        self._shares = special.softmax(cells.log_mass)
        with np.errstate(all="ignore"):
            offset, square = self._shares @ cells.offset, self._shares @ cells.sizes[:, 1]
            self.mean = grid.anchor + offset
            sd = np.sqrt(np.maximum(square - offset**2, 0))
            #: It is 0 for an element that a constraint fixes, as on a correlation matrix's
            #: diagonal.
            self.sd = np.where(sd < FIXED * np.abs(grid.anchor), 0, sd)
            unruly = ~(self._shares @ cells.sixth <= UNRULY * square**3)
            #: A typical distance from the anchor, however heavy the tails.
            self._unit = np.exp(self._shares @ np.log(cells.sizes[:, 0] + 1e-300))
        self.tail_index = np.where(
            grid.orders < 2, grid.orders + 1, np.where(unruly, LIGHT_TAILS, np.inf)
        )

    def quantiles(self, q: Array, element: Array) -> Array:
        """For pairs of a level inside (0, 1) and an element. It solves on a logarithmic scale."""

        def value(x: Array, which: Array) -> Array:
            return self._grid.anchor[which] + self._unit[which] * np.sinh(x)

        def excess(x: Array, score: Array, which: Array) -> Array:
            t, which = np.broadcast_arrays(value(x, which), which)
            below = self.cdf(t.ravel(), which.ravel()).reshape(t.shape)
            return special.ndtri(np.clip(below, 1e-16, 1 - 1e-16)) - score

        varies = self.sd[element] != 0
        arguments = special.ndtri(np.clip(q[varies], SLIGHT, 1 - SLIGHT)), element[varies]
        light = np.isinf(self.tail_index)
        shift = np.where(light, (self.mean - self._grid.anchor) / self._unit, 0)[element[varies]]
        stretch = np.where(light, self.sd / self._unit, 1)[element[varies]]
        guess = np.arcsinh(shift + stretch * arguments[0])
        with np.errstate(all="ignore"):
            ends = elementwise.bracket_root(
                excess, guess - NEAR, guess + NEAR, factor=4, args=arguments
            )
            tolerances = {"fatol": 1e-6, "xatol": 1e-13}
            root = elementwise.find_root(
                excess, ends.bracket, args=arguments, tolerances=tolerances
            )
        found = self.mean[element]
        found[varies] = value(root.x, element[varies])
        return found

    def cdf(self, t: Array, element: Array) -> Array:
        below = np.empty(len(t))
        for sharp in np.unique(element[element < self._sharp]):
            below[element == sharp] = self._crossings(int(sharp)).cdf(t[element == sharp])
        blurred = element >= self._sharp
        if blurred.any():
            below[blurred] = self._blurred_cdf(t[blurred], element[blurred] - self._sharp)
        return below

    @cached_property
    def _mixture(self) -> tuple[Array, Array, Array]:
        """The weights of the nodes, and `(element, node)` locations and scales."""
        grid, cells = self._grid, self._grid.cells
        density = np.exp(cells.heights - grid.log_integral) * panels.weights(len(grid.edges))
        weights = density.reshape(len(density), -1) * grid.bounds(cells.where)[1].prod(1)[:, None]
        ordered = np.sort(weights, axis=None)
        kept = weights >= ordered[np.searchsorted(ordered.cumsum(), DROPPED)]
        parts = []
        for chunk in grid.chunks(len(kept)):
            state, u = (x[kept[chunk].ravel()] for x in grid.points(cells.where[chunk]))
            if len(state):
                nodes = grid.integrand.nodes(state, grid.frame.place(u))
                parts.append(np.stack([nodes.location.T, nodes.scale.T])[:, self._sharp :])
        location, scale = np.ascontiguousarray(np.concatenate(parts, axis=-1))
        return weights[kept] / weights[kept].sum(), location, scale

    def _blurred_cdf(self, t: Array, element: Array) -> Array:
        weights, location, scale = self._mixture
        step = max(CHUNK_VALUES // 8 // len(weights), 1)
        below = np.empty(len(t))
        for start in range(0, len(t), step):
            some = slice(start, start + step)
            z = (t[some, None] - location[element[some]]) / scale[element[some]]
            below[some] = special.ndtr(z) @ weights
        return below
