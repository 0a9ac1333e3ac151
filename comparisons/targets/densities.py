"""A PyMC model's log density over a case's variables, split into prior and likelihood."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from ..common.types import Array, Shape, Values
from .derived import flatten
from .interpreted import INTERPRETED
from .matching import Matching
from .with_pymc import PyMCTarget, evaluating

PRECISION = 1e-6  # PyMC may hold a constant in single precision
RANGE_POINTS = 400


class Parts(NamedTuple):
    prior: Array
    likelihood: Array
    potential: Array
    #: Points that the model's transforms cannot reach.
    outside: Array

    @property
    def total(self) -> Array:
        return self.prior + self.likelihood + self.potential


def strays(difference: Array, scale: Array, precision: float) -> Array:
    """Where `difference` leaves its first value by more than the rounding of `scale`."""
    slack = precision * (np.abs(scale - scale[0]) + 0.1) + 1e-12 * np.abs(scale[0])
    return np.abs(difference - difference[0]) > slack


def varies(difference: Array, scale: Array, precision: float = PRECISION) -> bool:
    return bool(strays(difference, scale, precision).any())


def shapes_of(model: pm.Model) -> dict[str, Shape]:
    """Of the free variables, and then of the `Deterministic`s that are functions of them."""
    derived = [
        each for each in model.deterministics if set(ancestors([each])) & set(model.free_RVs)
    ]
    if not model.free_RVs:
        return {}
    with evaluating():
        return PyMCTarget(
            model, [each.name for each in (*model.free_RVs, *derived)], INTERPRETED
        ).shapes


class Misfit(ValueError):
    """The matched variables do not determine the free ones that they derive from."""


class Densities:
    """Points are in the case's names. `extras` are the model's further unknowns, if it has any."""

    def __init__(self, model: pm.Model, matching: Matching | Mapping[str, Shape]) -> None:
        self.model = model
        self.matching = matching if isinstance(matching, Matching) else Matching.same(matching)
        named = [model[name] for name in self.matching.names]
        # A free variable that nothing depends on integrates out, as a predictive's does.
        needed = set(ancestors([*named, *model.observed_RVs, *model.potentials]))
        self.free = [rv for rv in model.free_RVs if rv in needed]
        self.idle = [rv.name for rv in model.free_RVs if rv not in needed]

        derived = [each for each in named if each not in self.free]
        sources = set(ancestors(derived, blockers=self.free))
        unnamed = [rv for rv in self.free if rv not in named]
        self.extras = [rv.name for rv in unnamed if rv not in sources]
        # Where several sources make one variable, all but the last unbounded ones are extras.
        spare = sorted(
            (rv for rv in unnamed if rv in sources), key=lambda rv: not model.rvs_to_transforms[rv]
        )
        while True:
            self.names = [*self.matching.names, *self.extras]
            with evaluating():
                self.target = PyMCTarget(model, self.names, INTERPRETED)
                if self.target.derived.invertible:
                    return
            if len(spare) < 2:
                raise Misfit(
                    f"{', '.join(each.name for each in derived)} must be free, or a "
                    "one-to-one function of free variables"
                )
            self.extras.append(spare.pop(0).name)

    def at(self, points: Values, rest: Array | None = None) -> Parts:
        """The density of the named variables, with the Jacobian from any that they derive from.

        `rest` holds the `extras`, as rows of the target's x. Their density is in that space.
        """
        x, outside = self.locate(points, rest)
        with evaluating():
            prior, likelihood, potential = self._parts(x)
        prior = np.where(outside, -np.inf, prior - self.target.derived.log_volume(x))
        return Parts(prior, likelihood, potential, outside)

    def locate(self, points: Values, rest: Array | None = None) -> tuple[Array, Array]:
        """The target's x, and where there is none. The initial point stands in for those."""
        given = self.matching.to_model(points)
        if self.extras:
            count = len(next(iter(given.values())))
            rest = np.tile(self.target.initial, (count, 1)) if rest is None else rest
            given = self.target.constrain(rest) | given
        x = self.target.unconstrain(given)
        if rest is not None:  # with all their digits
            x[:, self.target.columns(self.extras)] = rest[:, self.target.columns(self.extras)]
        outside = np.asarray(~np.isfinite(x).all(1))
        x[outside] = self.target.initial
        return x, outside

    def term(self, rv: Any) -> Any:
        return self.model.logp([rv], jacobian=rv.name not in self.matching.names)

    @cached_property
    def _parts(self) -> Callable[[Array], list[Array]]:
        groups = self.model.observed_RVs, self.model.potentials
        others = [self.model.logp(group) if group else pt.zeros(()) for group in groups]
        return self.target.function([sum(map(self.term, self.free)), *others])

    def steady(self, points: Values, parts: Parts) -> Array:
        """Where rounding error is small. Deep in a funnel, recovering a hidden variable is not."""
        good = np.ones(len(parts.prior), bool)
        for nudge in (1 - 1e-13, 1 + 3e-13) if self.target.derived.hidden else ():
            nudged = {name: x * nudge ** (1 + k) for k, (name, x) in enumerate(points.items())}
            slack = PRECISION * (np.abs(parts.prior - parts.prior[0]) + 0.1)
            good &= np.abs(self.at(nudged).prior - parts.prior) < slack / 30
        return good

    def out_of_range(self, points: Values) -> Array:
        """Where no x could give a point. A numerical inverse may fail at others too, far out."""
        if not self.target.derived.hidden:
            return np.ones(len(next(iter(points.values()))), bool)
        rng = np.random.default_rng(0)
        scales = 10 ** rng.uniform(
            -1, np.where(self.target.transformed, 2.5, 30), (RANGE_POINTS, self.target.dim)
        )
        reached = self.matching.to_case(
            self.target.constrain(self.target.initial + scales * rng.choice([-1, 1], scales.shape))
        )
        beyond = [
            (x < np.nanmin(reached[k], 0)) | (x > np.nanmax(reached[k], 0))
            for k, x in points.items()
        ]
        return flatten(beyond).sum(1) > 0

    def probe(self) -> Values:
        """Points all over the model's own support."""
        rng = np.random.default_rng(0)
        scales = np.geomspace(0.3, 1e3, 200)[:, None]
        x = self.target.initial + scales * rng.standard_normal((len(scales), self.target.dim))
        bounded = self.target.transformed
        reined_in = np.clip(x, -12, 12) if self.target.dim == 1 else np.tanh(x / 4) * 4
        x = np.where(bounded, reined_in, x)
        terms = [*self.free, *self.model.observed_RVs, *self.model.potentials]
        (logp,) = self.target.function([self.model.logp(terms)])(x)
        allowed = np.vstack([self.target.initial, x[np.isfinite(logp)]])
        return self.matching.to_case(self.target.constrain(allowed))

    def term_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each likelihood and potential, once its data and parameters broadcast."""
        model = self.model
        parts = {potential.name: [potential] for potential in model.potentials}
        for rv in model.observed_RVs:
            op = rv.owner.op
            if getattr(op, "ndim_supp", None) == 0 and hasattr(op, "ndims_params"):
                parts[rv.name] = [model.rvs_to_values[rv], *op.dist_params(rv.owner)]
        shapes = {}
        for name, arrays in parts.items():
            values = self.target.function(model.replace_rvs_by_values(arrays))(self.target.initial)
            with suppress(ValueError):  # PyMC's own error for shapes that clash comes later
                shapes[name] = np.broadcast_shapes(*(value.shape for value in values))
        return shapes
