"""The gradient and the Hessian of the log density in the Gaussian block, given the rest.

The gradient is affine in the block, so its differences are the Hessian's columns. Most entries of
a term's Hessian keep fixed ratios, such as all of XᵀX / σ², so a few columns give them all.
"""

from typing import Any, NamedTuple

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors
from scipy import sparse

from ...common.types import Array
from ...targets.degrees import branches
from ...targets.interpreted import interpret, simplified, vectorise, with_matrix_solves
from ...targets.with_pymc import BATCH_VALUES
from .unknowns import Unknowns

SMALL_BLOCK = 300  # a larger one has its whole Hessian evaluated at few points
STEP = 2.0**100  # so long that the gradient at 0 costs a difference no digits
MAX_PIECES = 24  # a term with more is taken to have no fixed ratios, as with a kernel matrix
SAME = 1e-11  # entries keep their ratio to this share of the diagonal
NOISE = 1e-14  # and are zero below this share


class Piece(NamedTuple):
    """A part of −Hessian that is `matrix` times its own entry at `row` and `column`."""

    matrix: Any
    row: int
    column: int
    #: That entry at each of the trial points.
    sizes: Array

    @property
    def constant(self) -> bool:
        return bool(np.all(self.sizes == self.sizes[0]))


class Term:
    """One part of the log density. `x` holds rows of the target's points; their block is unused."""

    def __init__(self, unknowns: Unknowns, logp: Any, trials: Array) -> None:
        self._size, self._width = len(unknowns.block_columns), unknowns.target.width
        self._gradients = _gradients(unknowns, logp)
        used = set(ancestors([logp]))
        involved = [rv.name for rv in unknowns.block if unknowns.model.rvs_to_values[rv] in used]
        own = np.flatnonzero(np.isin(unknowns.block_columns, unknowns.target.columns(involved)))
        # A few trials cannot stand for every state, or for every branch.
        by_state = not used.isdisjoint(unknowns.model.discrete_value_vars)
        by_branch = self._size <= SMALL_BLOCK and branches(logp, unknowns.model.value_vars)
        #: None where every column must be evaluated at every point.
        self.pieces: list[Piece] | None = None
        if not (by_state or by_branch):
            hessians = self._columns(trials, own)[1][..., own]
            if np.isfinite(hessians).all():
                self.pieces = _pieces(hessians, own, self._size)
        varying = [piece.column for piece in self.pieces or [] if not piece.constant]
        self.probed = own if self.pieces is None else np.unique(np.array(varying, int))

    def at(self, x: Array) -> tuple[Array, Array]:
        """The gradient at 0, and each piece's size or else `(point, probed, row)` of −Hessian."""
        gradient, columns = self._columns(x, self.probed)
        if self.pieces is None:
            return gradient, columns
        sizes = np.empty((len(x), len(self.pieces)))
        for i, piece in enumerate(self.pieces):
            place = np.searchsorted(self.probed, piece.column)
            sizes[:, i] = piece.sizes[0] if piece.constant else columns[:, place, piece.row]
        return gradient, sizes

    def hessian(self, x: Array) -> Array:
        """−Hessian in full, at one point."""
        return self._columns(x[None], np.arange(self._size))[1][0]

    def _columns(self, x: Array, wanted: Array) -> tuple[Array, Array]:
        probes = np.zeros((1 + len(wanted), self._size))
        probes[1 + np.arange(len(wanted)), wanted] = STEP
        found = np.empty((len(x), *probes.shape))
        at_once = max(BATCH_VALUES // self._width, 64)
        points = max(BATCH_VALUES // self._width // len(probes), 1)
        for i in range(0, len(x), points):
            for j in range(0, len(probes), at_once):
                batch = x[i : i + points], probes[j : j + at_once]
                found[i : i + points, j : j + at_once] = self._gradients(*batch)[0]
        return found[:, 0], (found[:, :1] - found[:, 1:]) / STEP


def terms(unknowns: Unknowns, trials: Array) -> list[Term]:
    """Those that hold the block. The ones that hold nothing else are taken together."""
    model = unknowns.model
    block = {model.rvs_to_values[rv] for rv in unknowns.block}
    fixed, varying = list[Any](), list[Any]()
    for logp in unknowns.terms:
        used = set(ancestors([logp])) & set(model.value_vars)
        if used & block:
            (varying if used - block else fixed).append(logp)
    found = [Term(unknowns, logp, trials) for logp in varying]
    return [*found, Term(unknowns, sum(fixed), trials[:1])] if fixed else found


def _gradients(unknowns: Unknowns, logp: Any) -> Any:
    """`(point, probe, row)`. What does not involve the block is computed once for each point."""
    target, model = unknowns.target, unknowns.model
    x, block = pt.vector(shape=(target.dim,)), pt.vector(shape=(len(unknowns.block_columns),))
    values = {}
    for rv in model.free_RVs:
        value, columns = model.rvs_to_values[rv], target.columns([rv.name])
        if rv in unknowns.block:
            columns = np.searchsorted(unknowns.block_columns, columns)
        flat = (block if rv in unknowns.block else x)[columns[0] : columns[-1] + 1]
        shaped = flat.reshape(target.shape_of(value)).astype(value.dtype)
        values[value] = value.type.filter_variable(shaped)
    logp = graph_replace(logp, values, strict=False)
    gradient = simplified(pytensor.grad(logp, block, disconnected_inputs="ignore"))
    probes, points = (pt.matrix(shape=(None, *each.type.shape)) for each in (block, x))
    by_probe = pt.atleast_Nd(vectorise([gradient], {block: probes})[0], n=2)
    return interpret([points, probes], vectorise([with_matrix_solves(by_probe)], {x: points}))


def _pieces(hessians: Array, own: Array, size: int) -> list[Piece] | None:
    """Peel off the entries that keep their ratio to the clearest one, until none is left."""
    i, j = np.nonzero(np.tril(hessians.any(0)))
    entries = hessians[:, i, j]
    diagonal = np.sqrt(np.abs(np.diagonal(hessians, axis1=1, axis2=2)))
    scales = np.maximum(diagonal[:, i] * diagonal[:, j], np.abs(entries)) + 1e-300
    clearness = np.abs(entries / scales).max(0)
    left, pieces = np.flatnonzero(clearness > NOISE), list[Piece]()
    while len(left):
        if len(pieces) == MAX_PIECES:
            return None
        probed = np.isin(own[i[left]], [piece.column for piece in pieces])
        # An entry in a column that is evaluated anyway comes free, if it is clear enough.
        leader = left[(clearness[left] * np.where(probed, 1e3, 1)).argmax()]
        sizes, trial = entries[:, leader], np.abs(entries[:, leader] / scales[:, leader]).argmax()
        ratios = entries[trial, left] / sizes[trial]
        follows = np.all(
            np.abs(entries[:, left] - sizes[:, None] * ratios) <= SAME * scales[:, left], 0
        )
        places = own[i[left[follows]]], own[j[left[follows]]]
        lower = sparse.csr_array((ratios[follows], places), shape=(size, size))
        matrix = (lower + sparse.tril(lower, -1).T).tocsr()
        pieces.append(Piece(matrix, own[j[leader]], own[i[leader]], sizes))
        left = left[~follows]
    return pieces
