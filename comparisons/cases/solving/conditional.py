"""The density of the scalars and the state, with the Gaussian block integrated out.

p(s, y) = p(b̂, s, y) (2π)^(m/2) |A(s)|^(−1/2),    for a block b | s, y ~ N(b̂(s), A(s)⁻¹)
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ....analytic.core.bordered import Factors
from ....analytic.core.cubature.integrand import Nodes
from ...common.types import Array
from ...targets.with_pymc import BATCH_VALUES
from . import basis, curvature
from .marginal import RUINED, Marginal
from .unknowns import Unknowns


class Given(NamedTuple):
    """The block at some points: its mean, and the factors of its precision in the basis."""

    mean: Array
    factors: Factors


class Conditional(Marginal):
    """The same with a block. `trials` are a few typical values of the scalars."""

    def __init__(self, unknowns: Unknowns, trials: Array) -> None:
        super().__init__(unknowns)
        self.size = len(unknowns.block_columns)
        points = unknowns.points(np.zeros(len(trials), int), trials)
        self._first_trial = points[:1]
        self._terms = curvature.terms(unknowns, points)
        self._origin, mixing = self._mixing()
        pieces = [piece for term in self._terms for piece in term.pieces or []]
        self._basis = self._choose_basis(pieces)
        layout = self._basis.layout
        self._packed = np.array([self._basis.pack(piece.matrix) for piece in pieces])
        self._packed = self._packed.reshape(len(pieces), layout.values)
        self._to_values = mixing @ self._basis.to_block
        self._mixing_matrix = mixing
        self._band_squares = self._to_values[:, : layout.banded] ** 2
        probes = sum(1 + len(term.probed) for term in self._terms)
        self.cost += self.target.width * (1 + probes / 2) + self._basis.cost / 4
        self._rows = max(BATCH_VALUES // (layout.values + self.size * probes), 1)
        z = np.random.default_rng(0).normal(size=(1, self.size, 1))
        self._nudge = z + np.sign(z) / 2  # in sds, and never so small that it shows nothing

    def height(self, state: Array, s: Array) -> Array:
        return np.concatenate([self._height(x, self._given(x))[0] for x in self._batches(state, s)])

    def nodes(self, state: Array, s: Array) -> Nodes:
        return Nodes(
            *map(np.concatenate, zip(*map(self._nodes, self._batches(state, s)), strict=True))
        )

    def colour(self, state: Array, s: Array, z: Array) -> Array:
        """The block, from standard normals. NaN where it is lost to rounding."""

        def apply(given: Given, z: Array) -> Array:
            offsets = _times(self._basis.to_block, given.factors.colour(z))
            return given.mean[..., None] + offsets

        return self._map(apply, state, s, z)

    def whiten(self, state: Array, s: Array, block: Array) -> Array:
        def apply(given: Given, block: Array) -> Array:
            offsets = _times(self._basis.from_block, block - given.mean[..., None])
            return _times(self._basis.relabel, given.factors.whiten(offsets))

        return self._map(apply, state, s, block)

    def unidentified(self) -> Array:
        """The block's columns along which the density is flat at the first trial, if any are."""
        size = self.size
        hessian = sum(term.hessian(self._first_trial[0]) for term in self._terms) + np.zeros(
            (size, size)
        )
        if not np.isfinite(hessian).all():
            return np.array([], int)
        scale = np.sqrt(np.abs(np.diag(hessian))) + 1e-300
        sizes, axes = np.linalg.eigh(hessian / scale / scale[:, None])
        flat = np.abs(axes[:, sizes < 1e-13 * size]).max(1, initial=0) > 1e-4
        return self.unknowns.block_columns[flat]

    def _mixing(self) -> tuple[Array, Any]:
        """The block on the user's scale is origin + mixing · b."""
        if not self.target.transformed[self.unknowns.block_columns].any():
            return np.zeros(self.size), sparse.eye_array(self.size, format="csr")
        corners = np.vstack([np.zeros(self.size), np.eye(self.size)])
        x = np.repeat(self._first_trial, len(corners), axis=0)
        x[:, self.unknowns.block_columns] = corners
        values = self._elements(self.unknowns.block)(x)
        return values[0], sparse.csr_array((values[1:] - values[0]).T)

    def _choose_basis(self, pieces: list[curvature.Piece]) -> basis.Basis:
        if any(term.pieces is None for term in self._terms):
            return basis.dense(self.size)
        columns = self.unknowns.block_columns
        each = [np.isin(columns, self.target.columns([rv.name])) for rv in self.unknowns.block]
        return basis.choose(pieces, self.target.transformed[columns], max(each, key=np.sum))

    def _batches(self, state: Array, s: Array) -> Iterator[Array]:
        for i in range(0, len(state), self._rows):
            yield self.unknowns.points(state[i : i + self._rows], s[i : i + self._rows])

    def _given(self, x: Array) -> Given:
        found = [(term, *term.at(x)) for term in self._terms]
        sizes = [part for term, _, part in found if term.pieces is not None]
        packed = np.hstack([x[:, :0], *sizes]) @ self._packed
        gradient = np.zeros((len(x), self.size))
        for term, own, part in found:
            gradient += own
            if term.pieces is None:
                packed.reshape(len(x), self.size, self.size)[:, term.probed] += part
        factors = Factors(self._basis.layout, packed)
        to_block = self._basis.to_block
        mean = _times(to_block, factors.solve(_times(to_block.T, gradient[..., None])))
        return Given(mean[..., 0], factors)

    def _height(self, x: Array, given: Given) -> tuple[Array, Array]:
        """A step from the mean must lower the model's own density as much as the Gaussian's."""
        nudge = np.broadcast_to(self._nudge, (len(x), self.size, 1))
        step = _times(self._basis.to_block, given.factors.colour(nudge))[..., 0]
        both = np.stack([x, x])
        both[..., self.unknowns.block_columns] = np.nan_to_num([given.mean, given.mean + step])
        (top, beside), (own_flaw, _) = np.reshape(
            self._logp(both.reshape(-1, x.shape[1])), (2, 2, -1)
        )
        flaw = own_flaw + np.abs(top - beside - np.square(self._nudge).sum() / 2)
        sound = ~given.factors.lost & (flaw < RUINED + 1e-10 * np.abs(top))
        log_volume = self.size * np.log(2 * np.pi) / 2 - given.factors.log_determinant
        height = np.where(sound, top + log_volume + self._basis.log_determinant, np.nan)
        # Outside the support, every value of the block is impossible: so is 0.
        doubtful = ~sound & (top == -np.inf)
        if doubtful.any():
            height[doubtful] = np.where(self._logp(x[doubtful])[0] == -np.inf, -np.inf, np.nan)
        return height, np.where(sound, flaw, 0)

    def _nodes(self, x: Array) -> Nodes:
        given, scalars = self._given(x), self._scalars(x)
        own, spread = given.factors.covariance()
        variances = _times(self._band_squares, own[..., None])[..., 0]
        variances = variances + np.square(_times(self._to_values, spread)).sum(-1)
        means = self._origin + _times(self._mixing_matrix, given.mean[..., None])[..., 0]
        scales = np.hstack([np.zeros(scalars.shape), np.sqrt(variances)])
        return Nodes(*self._height(x, given), np.hstack([scalars, means]), scales)

    def _map(
        self, apply: Callable[[Given, Array], Array], state: Array, s: Array, rows: Array
    ) -> Array:
        """With no scalars, the rows of one state share one factorisation."""

        def sound(x: Array, columns: Array) -> Array:
            given = self._given(x)
            lost = ~np.isfinite(self._height(x, given)[0])
            return np.where(lost[:, None, None], np.nan, apply(given, columns))

        mapped = np.empty(rows.shape)
        if self.dim or 100 * len(np.unique(state)) > max(len(state), 100):
            for i, x in enumerate(self._batches(state, s)):
                some = slice(i * self._rows, (i + 1) * self._rows)
                mapped[some] = sound(x, rows[some, :, None])[..., 0]
            return mapped
        for each in np.unique(state):
            x = self.unknowns.points(np.array([each]), s[:1])
            mapped[state == each] = sound(x, rows[state == each].T[None])[0].T
        return mapped


def _times(matrix: Any, x: Array) -> Array:
    """A sparse or dense matrix, times each of `(point, row, column)`."""
    points, rows, columns = x.shape
    flat = matrix @ x.transpose(1, 0, 2).reshape(rows, points * columns)
    return np.asarray(flat).reshape(matrix.shape[0], points, columns).transpose(1, 0, 2)
