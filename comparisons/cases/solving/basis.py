"""Coordinates u for the Gaussian block in which its precision is cheap to factor."""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from ....analytic.core.bordered import Layout, arrange
from ...common.types import Array
from .curvature import Piece

WORTH = 4  # times cheaper that a rotation must make each point, to pay for finding it


class Basis(NamedTuple):
    """Each matrix is sparse or dense. The block is `to_block` · u."""

    layout: Layout
    to_block: Any
    from_block: Any
    #: Orthogonal. It puts each whitened coordinate beside the element that it stands for.
    relabel: Any
    #: Of `to_block`.
    log_determinant: float = 0.0

    @property
    def cost(self) -> float:
        rotating = 0 if sparse.issparse(self.to_block) else _rotating_cost(self.layout)
        return self.layout.cost + rotating

    def pack(self, matrix: Any) -> Array:
        given = matrix if sparse.issparse(self.to_block) else matrix.toarray()
        return self.layout.pack(self.to_block.T @ given @ self.to_block)


def dense(size: int) -> Basis:
    return _permuted(np.arange(size), Layout(size, 0, 0))


def choose(pieces: list[Piece], mixed: Array, largest: Array) -> Basis:
    """`mixed` marks the rows that a transform mixes, and `largest` the largest variable."""
    size = len(mixed)
    pattern = sum((abs(piece.matrix) for piece in pieces), sparse.eye_array(size, format="csr"))
    banded = _permuted(*arrange(pattern, mixed))
    rotated = Layout(size, int(largest.sum()), 0)
    if (largest & mixed).any() or WORTH * (rotated.cost + _rotating_cost(rotated)) > banded.cost:
        return banded
    return _rotated(pieces, np.flatnonzero(largest), rotated) or banded


def _rotating_cost(layout: Layout) -> float:
    """Of the dense products that take one point into a rotated basis and back."""
    return layout.size**2 / 30


def _permuted(order: Array, layout: Layout) -> Basis:
    matrix = sparse.eye_array(len(order), format="csr")[order]
    return Basis(layout, matrix.T.tocsr(), matrix, matrix.T.tocsr())


def _rotated(pieces: list[Piece], rows: Array, layout: Layout) -> Basis | None:
    """If a variable's own precision is f·F + g·G, one change of basis makes F and G diagonal."""
    groups: list[tuple[Array, Array]] = []
    for piece in pieces:
        own = piece.matrix[rows][:, rows]
        if not own.nnz:
            continue
        if not piece.sizes[0]:
            return None
        course = np.ones(1) if piece.constant else piece.sizes / piece.sizes[0]
        alike = [total for other, total in groups if np.allclose(course, other, 1e-9, 0)]
        if not alike:
            groups.append((course, np.zeros(own.shape)))
        total = (alike or [groups[-1][1]])[0]
        total += piece.sizes[0] * own.toarray()
    if not 0 < len(groups) <= 2 or all(piece.constant for piece in pieces):
        return None
    try:
        root = linalg.cholesky(sum(total for _, total in groups), lower=True)
    except linalg.LinAlgError:
        return None
    inverse = linalg.lapack.dtrtri(root, lower=1)[0]
    axes = linalg.eigh(inverse @ groups[0][1] @ inverse.T, driver="evd")[1]

    others = np.setdiff1d(np.arange(layout.size), rows)
    place = np.argsort(np.append(rows, others))

    def whole(own: Array) -> Array:
        return linalg.block_diag(own, np.eye(len(others)))[place]

    shrinking = np.log(np.diag(root)).sum()
    return Basis(layout, whole(inverse.T @ axes), whole(root @ axes).T, whole(axes), -shrinking)
