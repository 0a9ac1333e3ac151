"""A log density on [−1, 1], as the polynomial through its values at Gauss-Lobatto nodes.

The nodes include both ends, so no edge of the support can hide between two panels.
"""

from functools import reduce

import numpy as np
from numpy.polynomial import legendre, polynomial
from scipy import special

from ..types import Array

ORDER = 10
#: Stands for −∞, this far below the top. It is enough to make any polynomial `ROUGH`.
ABYSS = 1e3
#: Past this error a polynomial says nothing about the density between its nodes.
ROUGH = 0.5
FALLING = 2  # the terms are trusted to go on falling half as fast as they did
MAX_TRIES = 2000  # of rejection sampling; a panel that needs more is too steep to hold any mass

NODES = np.concatenate([[-1], special.roots_jacobi(ORDER - 2, 1, 1)[0], [1]])
#: They add up to 1, as do the fine ones.
WEIGHTS = 1 / (ORDER * (ORDER - 1) * special.eval_legendre(ORDER - 1, NODES) ** 2)
_FINE_NODES, _fine_weights = special.roots_legendre(3 * ORDER)
FINE_WEIGHTS = _fine_weights / 2
_PART_NODES, _PART_WEIGHTS = special.roots_legendre(ORDER + 2)
_TO_POWERS = np.linalg.inv(polynomial.polyvander(NODES, ORDER - 1))
_TO_LAST_TERMS = np.linalg.inv(legendre.legvander(NODES, ORDER - 1))[-4:]


def basis(t: Array) -> Array:
    """`(..., node)`: the weights that interpolate at t."""
    return polynomial.polyvander(t, ORDER - 1) @ _TO_POWERS


TO_FINE = basis(_FINE_NODES).T


def weights(dim: int) -> Array:
    """Of the product rule, with one axis for each dimension."""
    return reduce(np.multiply.outer, [WEIGHTS] * dim, np.ones(()))


def nodes(low: Array, widths: Array) -> Array:
    """`(cell, node, axis)`, from the cells' `(cell, axis)` corners and widths."""
    dim = low.shape[1]
    within = (1 + NODES[np.indices((ORDER,) * dim).reshape(dim, ORDER**dim).T]) / 2
    return low[:, None] + widths[:, None] * within


def lines(cells: Array, axis: int) -> Array:
    """`(cell, line, node)` from `(cell, node, ..., node)`: the lines along one axis."""
    return np.moveaxis(cells, 1 + axis, -1).reshape(len(cells), -1, ORDER)


def below_top(heights: Array) -> tuple[Array, Array]:
    """Each cell's highest value, and its heights relative to that, all finite."""
    top = heights.max(tuple(range(1, heights.ndim)), keepdims=True)
    with np.errstate(invalid="ignore"):
        relative = np.where(np.isfinite(heights), np.maximum(heights - top, -1e100), -ABYSS)
    return top.reshape(-1), relative


def roughness(relative: Array, axis: int) -> Array:
    """For each cell, the size of the next two Legendre terms, from how the last four fall off."""
    terms = np.abs(lines(relative, axis) @ _TO_LAST_TERMS.T).mean(1)
    earlier, last = terms[:, :2].sum(1), terms[:, 2:].sum(1)
    return last * np.clip(FALLING * last / (earlier + 1e-300), 0.1, 1)


def tamed(heights: Array, floor: float) -> Array:
    """Cells whose polynomial is not to be trusted become flat, with the same mass."""
    dim = heights.ndim - 1
    top, relative = below_top(heights)
    rough = sum(roughness(relative, axis) for axis in range(dim)) > ROUGH
    flat = rough | (top < floor)
    with np.errstate(divide="ignore"):
        level = top + np.log(np.tensordot(np.exp(relative), weights(dim), dim))
    each = (-1,) + (1,) * dim
    return np.where(flat.reshape(each), np.maximum(level, floor).reshape(each), heights)


class Panels:
    """A batch of densities, from their `(panel, node)` log heights."""

    def __init__(self, heights: Array) -> None:
        relative = heights - heights.max(-1, keepdims=True)
        top = np.maximum((relative @ TO_FINE).max(-1, keepdims=True), 0)
        self._powers = ((relative - top) @ _TO_POWERS.T).T

    def log_height(self, t: Array, which: Array | slice = slice(None)) -> Array:
        """Up to a constant, which puts the highest point near 0. t is `(..., panel)`."""
        return polynomial.polyval(t, self._powers[:, which], tensor=False)

    def split(self, t: Array) -> tuple[Array, Array, Array]:
        """The shares of each panel's mass to the left and right of t, and the density at t."""
        left = self._mass(-np.ones_like(t), t)
        right = self._mass(t, np.ones_like(t))
        total = np.maximum(left + right, np.finfo(float).tiny)
        return left / total, right / total, self.log_height(t) - np.log(total)

    def sample(self, rng: np.random.Generator) -> Array:
        """By rejection, under a roof that allows for a peak between the fine nodes."""
        roof = 0.1
        t, waiting = np.zeros(self._powers.shape[1]), np.arange(self._powers.shape[1])
        for _ in range(MAX_TRIES):
            t[waiting] = rng.uniform(-1, 1, len(waiting))
            depth = roof - self.log_height(t[waiting], waiting)
            waiting = waiting[depth > rng.exponential(size=len(waiting))]
            if not len(waiting):
                break
        return t

    def _mass(self, start: Array, stop: Array) -> Array:
        half = (stop - start) / 2
        points = start + half * (1 + _PART_NODES[:, None])
        return half * (_PART_WEIGHTS @ np.exp(np.minimum(self.log_height(points), 100)))
