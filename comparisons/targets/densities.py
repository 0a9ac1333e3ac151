"""A PyMC model's log density over a case's variables, split into prior and likelihood."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from ..common.types import Array, Shape, Values
from .with_pymc import INTERPRETED, PyMCTarget

PRECISION = 1e-6  # PyMC may hold a constant in single precision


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


class Densities:
    def __init__(self, model: Any, shapes: Mapping[str, Shape]) -> None:
        if not isinstance(model, pm.Model):
            raise ValueError(f"model must be a pm.Model, but it is {type(model).__name__}")
        self.model, self.names = model, list(shapes)
        self.expected = " and ".join(f"{k!r} with shape {v}" for k, v in shapes.items())
        found = [variable.name for variable in (*model.free_RVs, *model.deterministics)]
        if set(self.names) - set(found):
            raise ValueError(f"the model must have {self.expected}, but its variables are {found}")
        with _evaluating():
            self.target = PyMCTarget(model, self.names, INTERPRETED)
            start = self.target.constrain(self.target.initial)
        for name, shape in shapes.items():
            if start[name].shape != shape:
                raise ValueError(
                    f"the model must have {self.expected}, "
                    f"but {name!r} has shape {start[name].shape}"
                )
        if not self.target.invertible:
            raise ValueError(
                f"the model must have {self.expected}, free or as a one-to-one function of its "
                f"free variables, which are {[rv.name for rv in model.free_RVs]}"
            )
        # A free variable that nothing depends on integrates out, as a predictive's does.
        named = [model[name] for name in self.names]
        needed = set(ancestors([*named, *model.observed_RVs, *model.potentials]))
        self.free = [rv for rv in model.free_RVs if rv in needed]
        self.idle = [rv.name for rv in model.free_RVs if rv not in needed]

    def extra_variables(self) -> list[str]:
        """Unknowns that the case does not have."""
        derived = [self.model[name] for name in self.names if self.model[name] not in self.free]
        sources = set(ancestors(derived, blockers=self.free))
        return [rv.name for rv in self.free if rv.name not in self.names and rv not in sources]

    def at(self, points: Values) -> Parts:
        """The density of the named variables, with the Jacobian from any that they derive from."""
        model, x = self.model, self.target.unconstrain(points)
        outside = np.asarray(~np.isfinite(x).all(1))
        x[outside] = self.target.initial
        with _evaluating():
            prior = sum(model.logp([rv], jacobian=rv.name not in self.names) for rv in self.free)
            others = [
                model.logp(group) if group else pt.zeros(())
                for group in (model.observed_RVs, model.potentials)
            ]
            prior, likelihood, potential = self.target.function([prior, *others])(x)
        prior = np.where(outside, -np.inf, prior - self.target.log_volume(x))
        return Parts(prior, likelihood, potential, outside)

    def steady(self, points: Values, parts: Parts) -> Array:
        """Where rounding error is small. Deep in a funnel, recovering a hidden variable is not."""
        good = np.ones(len(parts.prior), bool)
        for nudge in (1 - 1e-13, 1 + 3e-13) if self.target.hidden else ():
            nudged = {name: x * nudge ** (1 + k) for k, (name, x) in enumerate(points.items())}
            slack = PRECISION * (np.abs(parts.prior - parts.prior[0]) + 0.1)
            good &= np.abs(self.at(nudged).prior - parts.prior) < slack / 30
        return good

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
        return self.target.constrain(np.vstack([self.target.initial, x[np.isfinite(logp)]]))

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


@contextmanager
def _evaluating() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise ValueError(f"the model cannot be evaluated: {str(error).splitlines()[0]}") from error
