"""Cholesky factors for a batch of precision matrices that are banded, but for a dense border.

    A = [B  C]      L = [L_B   0 ]      E = L_B⁻¹ C
        [Cᵀ D]          [Eᵀ   L_S]      L_S L_Sᵀ = D − EᵀE

Multilevel models and time series have that form, and a dense matrix is all border.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from .types import Array

DENSE_SPEED = 20  # how much faster LAPACK is on a dense matrix, for each operation
LARGEST = 1e150  # a right-hand side above this could overflow, and spoil the rest of its batch


@dataclass(frozen=True)
class Layout:
    """The first `banded` of `size` rows lie within `width` of the diagonal."""

    size: int
    banded: int
    width: int

    @property
    def border(self) -> int:
        return self.size - self.banded

    @property
    def cost(self) -> float:
        band = self.banded * (self.width + 1) * (self.width + self.border + 1)
        return band + (self.size * self.border**2) / DENSE_SPEED

    @property
    def values(self) -> int:
        return self.banded * (self.width + 1) + self.size * self.border

    def pack(self, matrix: Any) -> Array:
        """The band, column by column, and then the border's columns. The rest is ignored."""
        n = self.banded
        band = np.zeros((n, self.width + 1))
        for lag in range(min(self.width + 1, n)):
            band[: n - lag, lag] = matrix[:n, :n].diagonal(-lag)
        border = matrix[:, n:]
        return np.append(band, border.toarray() if sparse.issparse(border) else border)


def arrange(pattern: Any, dense: Array) -> tuple[Array, Layout]:
    """The cheapest order of the rows, and its layout. The `dense` ones stay in the border."""
    size = pattern.shape[0]
    neighbours = np.diff(pattern.indptr)
    options = [(np.arange(size), Layout(size, 0, 0))]
    for most in np.unique(2 ** np.ceil(np.log2(neighbours.clip(1)))):
        rows = np.flatnonzero((neighbours <= most) & ~dense)
        if len(rows):
            within = pattern[rows][:, rows]
            rows = rows[sparse.csgraph.reverse_cuthill_mckee(within, symmetric_mode=True)]
            i, j = pattern[rows][:, rows].nonzero()
            layout = Layout(size, len(rows), int(np.max(i - j, initial=0)))
            options.append((np.append(rows, np.setdiff1d(np.arange(size), rows)), layout))
    return min(options, key=lambda option: option[1].cost)


class Factors:
    """From packed matrices. Vectors are `(matrix, row, column)`.

    A matrix that is not positive definite is `lost`, and its results mean nothing.
    """

    def __init__(self, layout: Layout, packed: Array) -> None:
        count, n = len(packed), layout.banded
        self.layout = layout
        self.lost = ~(np.abs(packed).max(1) < np.inf)
        band, border = np.split(
            np.where(self.lost[:, None], 0, packed), [n * (layout.width + 1)], 1
        )
        border = border.reshape(count, layout.size, layout.border)
        self._band = self._factor_band(band.reshape(count, n, layout.width + 1))
        self._e = self._solve_band(border[:, :n])
        self._root, self._inverse = self._factor_dense(border[:, n:] - self._e.mT @ self._e)

    @property
    def log_determinant(self) -> Array:
        """Of L."""
        pivots = np.hstack([self._band[..., 0], np.diagonal(self._root, axis1=1, axis2=2)])
        return np.log(pivots).sum(1)

    def whiten(self, x: Array) -> Array:
        """Lᵀx."""
        n = self.layout.banded
        top = self._e @ x[:, n:]
        for lag in range(min(self.layout.width + 1, n)):
            top[:, : n - lag] += self._band[:, : n - lag, lag, None] * x[:, lag:n]
        return np.concatenate([top, self._root.mT @ x[:, n:]], axis=1)

    def colour(self, z: Array) -> Array:
        """L⁻ᵀz, which is N(0, A⁻¹) if z is standard normal."""
        n = self.layout.banded
        bottom = self._inverse.mT @ z[:, n:]
        return np.concatenate([self._solve_band(z[:, :n] - self._e @ bottom, "T"), bottom], axis=1)

    def solve(self, g: Array) -> Array:
        """A⁻¹g."""
        n = self.layout.banded
        top = self._solve_band(g[:, :n])
        bottom = self._inverse @ (g[:, n:] - self._e.mT @ top)
        return self.colour(np.concatenate([top, bottom], axis=1))

    def covariance(self) -> tuple[Array, Array]:
        """A⁻¹ is B⁻¹, padded with zeros, plus WWᵀ. This gives the diagonal of B⁻¹, and W."""
        bottom = self._inverse.mT
        spread = np.concatenate([self._solve_band(-self._e @ bottom, "T"), bottom], axis=1)
        return self._band_variances(), spread

    def _band_variances(self) -> Array:
        """By Takahashi's recursion, which needs only the part of B⁻¹ that is inside the band."""
        variances, width = self._band[..., 0] ** -2.0, self.layout.width
        slopes = -self._band[..., 1:] / self._band[..., :1]
        window = np.zeros((len(variances), width + 1, width + 1))
        for row in reversed(range(self.layout.banded if width else 0)):
            window[:, 1:, 1:] = window[:, :-1, :-1].copy()
            across = (window[:, 1:, 1:] * slopes[:, row, None]).sum(-1)
            variances[:, row] += (across * slopes[:, row]).sum(-1)
            window[:, 0, 1:] = window[:, 1:, 0] = across
            window[:, 0, 0] = variances[:, row]
        return variances

    def _factor_band(self, band: Array) -> Array:
        """The bands, end to end, are one long band. LAPACK stops at a bad one, and is restarted."""
        identity = np.eye(band.shape[2])[0]
        self.lost |= ~np.all(band[..., 0] > 0, axis=1)
        band = np.where(self.lost[:, None, None], identity, band)
        start = 0
        while band[start:].size:
            factor, info = lapack.dpbtrf(band[start:].reshape(-1, band.shape[2]).T, lower=1)
            bad = start + (info - 1) // band.shape[1] if info else len(band)
            band[start:bad] = factor.T.reshape(-1, *band.shape[1:])[: bad - start]
            band[bad : bad + 1], self.lost[bad : bad + 1] = identity, True
            start = bad + 1
        return band

    def _solve_band(self, x: Array, transposed: str = "N") -> Array:
        if not x.size or not self.layout.width:
            return x / self._band[..., :1]
        tame = (np.abs(x) < LARGEST * np.minimum(self._band[..., :1], 1)).all((1, 2), keepdims=True)
        band = self._band.reshape(-1, self.layout.width + 1).T
        columns = np.where(tame, x, 0).reshape(-1, x.shape[2])
        solved = lapack.dtbtrs(band, columns, uplo="L", trans=transposed)[0].reshape(x.shape)
        return np.where(tame, solved, np.nan)

    def _factor_dense(self, matrices: Array) -> tuple[Array, Array]:
        roots = np.broadcast_to(np.eye(self.layout.border), matrices.shape).copy()
        inverses = roots.copy()
        for i in np.flatnonzero(~self.lost) if self.layout.border else []:
            root, info = lapack.dpotrf(matrices[i], lower=1)
            self.lost[i] = info != 0
            if not info:
                roots[i], inverses[i] = root, lapack.dtrtri(root, lower=1)[0]
        return roots, inverses
