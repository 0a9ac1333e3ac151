"""A solved model as a `Posterior`."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ....analytic.core import scores
from ....analytic.core.cubature.elements import Elements
from ....analytic.core.cubature.integrate import Integral
from ....analytic.core.posterior import Posterior
from ....analytic.core.supports import REAL, Entries, integers
from ...common.quiet import quiet
from ...common.types import Array, Shape, Values
from ...targets import variables
from .conditional import Conditional
from .marginal import ROUNDED_OFF, Marginal

#: The grid's scores stand up to here. Beyond, they must be borne out by the model's own density.
SURE = 4.5
PILOT_DRAWS = 4000
ON_BOUND = 2e-3  # a larger share of draws on a bound would distort their scores
MAX_SCORE = 37.5  # as for the formulas


@dataclass(frozen=True)
class Continuous:
    """The marginals of one variable. `which` has its shape, and holds its places in `elements`."""

    elements: Elements
    which: Array
    entries: Entries

    def mean(self) -> Array:
        return self.elements.mean[self.which]

    def std(self) -> Array:
        return self.elements.sd[self.which]

    def ppf(self, q: Array) -> Array:
        q, which = np.broadcast_arrays(q, self.which)
        with quiet():
            found = self.elements.quantiles(q.ravel(), which.ravel()).reshape(q.shape)
        lower, upper = self.entries.lower, self.entries.upper
        return np.select([q == 0, q == 1], [lower, upper], np.clip(found, lower, upper))


@dataclass(frozen=True)
class Discrete:
    """The same for whole numbers. `masses` is `(*shape, value)`."""

    values: Array
    masses: Array

    def mean(self) -> Array:
        return self.masses @ self.values

    def std(self) -> Array:
        return np.sqrt((self.masses * (self.values - self.mean()[..., None]) ** 2).sum(-1))

    def ppf(self, q: Array) -> Array:
        """As in SciPy, the quantile of 0 is one below the least value."""
        passed = (self.masses.cumsum(-1)[..., :-1] < q[..., None]).sum(-1)
        return np.select(
            [q == 0, q == 1], [self.values[0] - 1, self.values[-1]], self.values[passed]
        )


class Solved(Posterior):
    """p(state, s) is on a grid, and the Gaussian block given those is a formula.

    `quadrature_error` is an upper estimate of the error in the log evidence, in any CDF, and in any
    mean or sd, in units of that sd.
    """

    def __init__(self, marginal: Marginal, integral: Integral) -> None:
        self._marginal, self._grid, self._chain = marginal, integral.grid, integral.chain
        self._unknowns, self._target = marginal.unknowns, marginal.target
        model = self._unknowns.model
        self.quadrature_error = integral.error
        self.log_evidence = self._grid.log_integral
        self.coords = variables.coords(self._target)
        self.dims = variables.dims(model)
        self._state_masses = self._chain.masses.reshape(self._unknowns.counts)

        supports = {rv.name: variables.support(self._target, rv) for rv in model.free_RVs}
        self.supports = {name: each for name, each in supports.items() if each != REAL}
        marginals = self._continuous() | self._discrete()
        self.marginals = {rv.name: marginals[rv.name] for rv in model.free_RVs}

    @property
    def coordinates(self) -> list[str]:
        """A variable with a constraint has fewer coordinates than elements."""
        sizes = {name: len(self._target.columns([name])) for name in self.shapes}
        return [label for name, size in sizes.items() for label in self.elements(name)[:size]]

    def on_their_bounds(self) -> list[str]:
        """Variables with so much mass beside a bound that their draws round onto it."""
        state, u = self._chain.sample(PILOT_DRAWS, np.random.default_rng(0))
        x = self._unknowns.points(state, self._grid.frame.place(u))
        far = x[np.any(self._target.transformed & (np.abs(x) > ROUNDED_OFF / 2), axis=1)]
        if not len(far):
            return []
        rounded = np.isinf(self._target.unconstrain(self._target.constrain(far))).sum(0)
        return self._unknowns.owners(np.flatnonzero(rounded > ON_BOUND * PILOT_DRAWS))

    def element_quantile(self, name: str, element: int, q: Array) -> Array:
        marginal = self.marginals[name]
        if not isinstance(marginal, Continuous):
            return super().element_quantile(name, element, q)
        return Continuous(marginal.elements, marginal.which.flat[element], marginal.entries).ppf(q)

    def _continuous(self) -> dict[str, Continuous | Discrete]:
        unknowns, shapes = self._unknowns, self._target.shapes
        sharp = sum(int(np.prod(shapes[rv.name])) for rv in unknowns.scalars)
        elements = Elements(self._grid, sharp, self._marginal.values)
        found: dict[str, Continuous | Discrete] = {}
        tails, start = {}, 0
        for name in (rv.name for rv in (*unknowns.scalars, *unknowns.block)):
            which = start + np.arange(np.prod(shapes[name], dtype=int)).reshape(shapes[name])
            found[name] = Continuous(elements, which, self.support(name).entries)
            tails[name], start = elements.tail_index[which], start + which.size
        self.tail_index = {name: x for name, x in tails.items() if np.isfinite(x).any()}
        return found

    def _discrete(self) -> dict[str, Continuous | Discrete]:
        unknowns = self._unknowns
        found: dict[str, Continuous | Discrete] = {}
        for name in (rv.name for rv in unknowns.discrete):
            own = np.isin(unknowns.discrete_columns, self._target.columns([name]))
            table = unknowns.values_of(np.arange(unknowns.states))[:, own]
            values = np.arange(table.min(), table.max() + 1)
            masses = [np.bincount(x - values[0], self._chain.masses, len(values)) for x in table.T]
            found[name] = Discrete(values, np.reshape(masses, (*self._target.shapes[name], -1)))
            self.supports = {**self.supports, name: integers(values[0], values[-1])}
        return found

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        """A draw at which the density is lost to rounding, or is zero, is drawn again."""
        x = np.full((max(int(np.prod(shape)), 1), self._target.dim), np.nan)
        with quiet():
            while len(waiting := np.flatnonzero(np.isnan(x).any(1))):
                x[waiting] = self._draw(len(waiting), rng)
            draws = self._target.constrain(x[: int(np.prod(shape))] if 0 not in shape else x)
        return {
            name: v[: int(np.prod(shape))].reshape(shape + self.shapes[name])
            for name, v in draws.items()
        }

    def _draw(self, n: int, rng: np.random.Generator) -> Array:
        state, u = self._chain.sample(n, rng)
        s = self._grid.frame.place(u)
        if not isinstance(self._marginal, Conditional):
            return self._unknowns.points(state, s)
        z = rng.standard_normal((n, self._marginal.size))
        return self._unknowns.points(state, s, self._marginal.colour(state, s, z))

    def _logpdf(self, draws: Values) -> Array:
        with quiet():
            x = self._target.unconstrain(draws)
            logp = self._target.logp(x) - self._target.log_jacobian(x)
        return np.where(np.isnan(logp), -np.inf, logp - self.log_evidence)

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        unknowns = self._unknowns
        with quiet():
            given = self._target.unconstrain(draws)
            # A value on its bound stands for the last one that rounding can tell from it.
            x = np.where(np.isinf(given), np.copysign(ROUNDED_OFF, given), given)
            x = x.reshape(-1, self._target.dim)
            state, s = unknowns.state_of(x), x[:, unknowns.scalar_columns]
            z = np.empty(x.shape)
            z[:, unknowns.discrete_columns] = self._discrete_scores(state, rng)
            z[:, unknowns.scalar_columns] = self._scalar_scores(state, s)
            if isinstance(self._marginal, Conditional):
                block = self._marginal.whiten(state, s, x[:, unknowns.block_columns])
                # Where the block is lost to rounding, only the scalars' own scores are evidence.
                lost = np.isnan(block).any(1)
                block[lost] = rng.standard_normal(block[lost].shape)
                z[:, unknowns.block_columns] = block
        return z.reshape(given.shape)

    def _discrete_scores(self, state: Array, rng: np.random.Generator) -> Array:
        """The randomised CDF of each discrete element, given those before it."""
        counts = self._unknowns.counts
        z = np.empty((len(state), len(counts)))
        for i, count in enumerate(counts):
            later = int(np.prod(counts[i + 1 :]))
            masses = self._state_masses.reshape(-1, count, later).sum(-1)
            masses = masses / masses.sum(1, keepdims=True)
            at = np.divmod(state // later, count)
            before, after = (
                (masses.cumsum(1) - masses)[at],
                (masses[:, ::-1].cumsum(1)[:, ::-1] - masses)[at],
            )
            u = rng.random(len(state))
            z[:, i] = scores.from_tails(before + u * masses[at], after + (1 - u) * masses[at])
            z[~(masses[at] > 0), i] = MAX_SCORE
        return z

    def _scalar_scores(self, state: Array, s: Array) -> Array:
        """Far out the grid is coarse, or absent. There a score is no more than the model's own
        density warrants: that of a Gaussian which has fallen as far below its peak."""
        frame = self._grid.frame
        u = frame.locate(s)
        z, log_density = self._chain.scores(state, u)
        off_grid = ~np.isfinite(log_density)
        far = off_grid | ~np.all(np.abs(z) < SURE, axis=1)
        if far.any() and s.shape[1]:
            height = self._marginal.height(state[far], s[far]) + frame.log_jacobian(u[far])
            depth = np.nan_to_num(self._grid.peak - height, nan=0, posinf=np.inf)
            limit = np.clip(-special.ndtri_exp(-0.9 * np.maximum(depth, 1)), SURE, MAX_SCORE)[
                :, None
            ]
            outward = np.nan_to_num(u[far], nan=1)
            farthest = np.abs(outward) == np.abs(outward).max(1, keepdims=True)
            beyond = np.copysign(limit, outward) * farthest
            z[far] = np.where(off_grid[far, None], beyond, np.clip(z[far], -limit, limit))
        return z
