"""What needs every pair of coordinates: their dependence, and the slowest direction."""

import numpy as np
from scipy import linalg

from ..common.types import Array

MAX_GROUP = 1100  # beyond this, only coordinates in the same run of neighbours are paired
_ROWS = 1024


def groups(d: int) -> list[slice]:
    size = -(-d // -(-d // MAX_GROUP))
    return [slice(start, min(start + size, d)) for start in range(0, d, size)]


def products(z: Array) -> Array:
    """The upper triangle of Σ uuᵀ over draws `(n, d)`, where u is z and then a standardised |z|."""
    d = z.shape[1]
    total = np.zeros((2 * d, 2 * d), np.float32, order="F")
    step = max(_ROWS, (1 << 17) // d)
    for start in range(0, len(z), step):
        rows = z[start : start + step]
        size = (np.abs(rows) - (2 / np.pi) ** 0.5) / (1 - 2 / np.pi) ** 0.5
        total = linalg.blas.ssyrk(1, np.hstack([rows, size]).T, 1, total, overwrite_c=1)
    return total


def slowest_direction(z: Array) -> Array:
    """The unit vector along which chains `(chain, draw, d)` take their smallest steps.

    A slow direction that lies across many coordinates is faint in each one of them.
    """
    chains, draws, d = z.shape
    available = chains * (draws - 1)
    if available < 3 * d:
        return np.eye(1, d, dtype=np.float32)[0]
    picked = np.linspace(0, available - 1, min(available, max(4096, 4 * d))).astype(int)
    chain, draw = np.divmod(picked, draws - 1)
    scatter = np.zeros((d, d), np.float32)
    for start in range(0, len(picked), _ROWS):
        c, t = chain[start : start + _ROWS], draw[start : start + _ROWS]
        steps = z[c, t + 1] - z[c, t]
        scatter += steps.T @ steps
    return linalg.eigh(scatter, subset_by_index=(0, 0), overwrite_a=True)[1][:, 0]
