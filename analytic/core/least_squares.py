"""Least squares by Householder QR in row blocks. XᵀX would square the condition number."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from . import arguments
from .types import Array

BLOCK_VALUES = 1 << 15  # a block of rows that stays in the processor's cache
MAX_COLUMNS = 10_000  # the factor alone takes 8 d² bytes


class DependentColumns(ValueError):
    """Some direction of w leaves Xw unchanged. The argument says why."""

    def __str__(self) -> str:
        return f"{self.args[0]}, so a flat prior (prior_cov=None) gives no posterior"


def absorb(triangle: Array, X: Array, y: Array) -> Array:
    """The triangular factor of `triangle` stacked on [X y], in memory that is free of n."""
    size = len(triangle)
    triangle = np.array(triangle, order="F")
    rows = max(size, BLOCK_VALUES // size)
    for start in range(0, len(X), rows):
        block = np.empty((min(rows, len(X) - start), size), order="F")
        block[:, :-1], block[:, -1] = X[start : start + rows], y[start : start + rows]
        panel = min(size, 4 + size // 16, 32)
        triangle = linalg.lapack.dtpqrt(0, panel, triangle, block, overwrite_a=1, overwrite_b=1)[0]
    return triangle


@dataclass(frozen=True)
class Solution:
    """‖y − Xw‖²/σ² + (w − m₀)ᵀΣ₀⁻¹(w − m₀) = ‖root (w − mean)‖² + misfit, for every w."""

    mean: Array
    #: Upper triangular with a positive diagonal: rootᵀ root = A = XᵀX/σ² + Σ₀⁻¹.
    root: Array
    misfit: float
    #: log of |Σ₀|^(−1/2) |A|^(−1/2); for a flat prior, log of (2π)^(d/2) |A|^(−1/2).
    log_volume: float


def solve(
    X: Array, y: Array, noise_sd: float, prior_mean: ArrayLike, prior_cov: ArrayLike | None
) -> Solution:
    d = X.shape[1]
    if d > MAX_COLUMNS:
        raise ValueError(f"X has {d:,} columns, and the limit is {MAX_COLUMNS:,}")
    centre = arguments.one_each(
        "prior_mean", arguments.finite("prior_mean", prior_mean), d, "column"
    )
    factor = None if prior_cov is None else arguments.cholesky("prior_cov", prior_cov, d)
    triangle = absorb(np.zeros((d + 1, d + 1)), X, y) / noise_sd
    if factor is None:
        _require_independent_columns(triangle[:d, :d], len(X))
        centre, log_prior = np.zeros(d), d / 2 * np.log(2 * np.pi)
    else:
        # The prior is d more rows, Σ₀^(−1/2) (w − m₀) ≈ 0.
        triangle[:d, d] -= triangle[:d, :d] @ centre
        triangle = absorb(
            triangle, linalg.solve_triangular(factor, np.eye(d), lower=True), np.zeros(d)
        )
        log_prior = -np.log(np.diag(factor)).sum()
    top = triangle[:d] * np.sign(np.diag(triangle)[:d, None])
    root = top[:, :d]
    return Solution(
        mean=centre + linalg.solve_triangular(root, top[:, d]),
        root=root,
        misfit=float(triangle[d, d] ** 2),
        log_volume=float(log_prior - np.log(np.diag(root)).sum()),
    )


def _require_independent_columns(root: Array, rows: int) -> None:
    d = len(root)
    if rows < d:
        raise DependentColumns(f"X has {rows} rows for {d} columns, which are then dependent")
    lengths = np.linalg.norm(root, axis=0)
    _, singular, directions = np.linalg.svd(root / np.where(lengths > 0, lengths, 1))
    if singular[-1] <= 1e-13 * singular[0]:
        columns = np.flatnonzero(np.abs(directions[-1]) > 1e-6).tolist()
        raise DependentColumns(f"X has linearly dependent columns {columns}")
