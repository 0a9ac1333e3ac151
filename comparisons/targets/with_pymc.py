"""A PyMC model as plain functions of a batch of unconstrained vectors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pymc.pytensorf import join_nonshared_inputs, rewrite_pregrad
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import toposort

from ..common.quiet import quiet
from ..common.types import Array, Shape, Values
from . import prior
from .degrees import degrees
from .derived import Derived, flatten
from .interpreted import INTERPRETED, interpret, vectorise, with_switches

if TYPE_CHECKING:
    from .in_jax import JaxDensity

BATCH_VALUES = 1 << 19  # in the largest array of one call, so that it stays in the cache
FEW_ROWS = 16  # a batch of these needs no cutting up


class PyMCTarget:
    """A `Target` for the variables `names` of a model.

    `typical()` gives posterior draws, which show whether a caller's precision is enough.
    """

    def __init__(
        self,
        model: pm.Model,
        names: Sequence[str],
        mode: Any = None,
        typical: Callable[[], Values] | None = None,
    ) -> None:
        self.model, self.names, self._mode = model, list(names), mode
        self._typical = typical
        self._start = model.initial_point(random_seed=0)
        sizes = [self._start[value.name].size for value in model.value_vars]
        self.dim = sum(sizes)
        self._owner = np.repeat([value.name for value in model.value_vars], sizes)
        self.discrete = np.isin(self._owner, [value.name for value in model.discrete_value_vars])

    def logp(self, x: ArrayLike) -> Array:
        return self._jax.logp(x) if _is_jax(x) else self._logp(x)[0]

    def grad(self, x: ArrayLike) -> Array:
        if self.discrete.any():
            raise ValueError(
                f"{self._owner[self.discrete][0]} is discrete, so there is no gradient"
            )
        return self._jax.grad(x) if _is_jax(x) else self._grad(x)[0]

    def log_prior(self, x: ArrayLike) -> Array:
        return self._jax_parts[0].logp(x) if _is_jax(x) else self._log_prior(x)[0]

    def log_likelihood(self, x: ArrayLike) -> Array:
        return self._jax_parts[1].logp(x) if _is_jax(x) else self._log_likelihood(x)[0]

    def from_unit_cube(self, u: ArrayLike) -> Array:
        u = np.asarray(u, float)
        if not (u.min(initial=0) >= 0 and u.max(initial=1) <= 1):
            raise ValueError("u must lie between 0 and 1")
        return self._from_unit_cube(u)[0]

    def log_jacobian(self, x: ArrayLike) -> Array:
        return self._log_jacobian(x)[0]

    def constrain(self, x: ArrayLike) -> dict[str, Array]:
        return dict(zip(self.names, self._constrain(x), strict=True))

    def unconstrain(self, draws: Mapping[str, ArrayLike]) -> Array:
        values = {name: np.asarray(draws[name], float) for name in self.names}
        first = values[self.names[0]]
        lead = first.shape[: first.ndim - self.model[self.names[0]].ndim]
        values = {name: v.reshape(-1, *v.shape[len(lead) :]) for name, v in values.items()}
        x = np.tile(self.initial, (int(np.prod(lead)), 1))
        direct = [name for name in self.names if name not in self.derived.names]
        with np.errstate(all="ignore"):
            transformed = self._forward(*(values[name] for name in direct))
            for name, value in zip(direct, transformed, strict=True):
                x[:, self.columns([name])] = value.reshape(len(x), -1)
            x = self.derived.solve(x, values)
        return x.reshape(*lead, self.dim)

    @property
    def initial(self) -> Array:
        return self.join([self._start])[0] if self.dim else np.empty(0)

    def join(self, points: Sequence[Mapping[str, Array]]) -> Array:
        """PyMC points as rows."""
        names = [value.name for value in self.model.value_vars]
        return flatten([np.array([point[name] for point in points], float) for name in names])

    def split(self, x: Array) -> list[dict[str, Array]]:
        """Rows as PyMC points."""
        parts = {
            name: x[:, self._owner == name].reshape(len(x), *start.shape).astype(start.dtype)
            for name, start in self._start.items()
        }
        return [{name: part[i, ...] for name, part in parts.items()} for i in range(len(x))]

    def function(self, outputs: list[Any], gradient: bool = False) -> Callable[..., list[Array]]:
        """Compile expressions in the model's value variables, for batches of points."""
        outputs, vector = self._graph(outputs)
        if gradient:
            outputs = [pytensor.grad(rewrite_pregrad(outputs[0]), vector)]
        return self._batched(outputs, vector)

    def _batched(self, outputs: list[Any], vector: Any) -> Callable[..., list[Array]]:
        batch = pt.matrix("batch", shape=(None, self.dim))
        # An output that is constant gains no batch axis by itself.
        batched = [
            new if new.ndim > old.ndim else pt.broadcast_to(new, (batch.shape[0], *new.shape))
            for old, new in zip(outputs, vectorise(outputs, {vector: batch}), strict=True)
        ]
        compiled = self._compile([batch], batched, self._mode)

        def call(x: ArrayLike) -> list[Array]:
            x = np.asarray(x, float)
            if x.shape[-1:] != (self.dim,):
                raise ValueError(f"x must have shape (..., {self.dim}), but has shape {x.shape}")
            rows = np.ascontiguousarray(x.reshape(-1, self.dim))
            step = FEW_ROWS if len(rows) <= FEW_ROWS else max(BATCH_VALUES // self.width, 1)
            parts = [compiled(rows[i : i + step]) for i in range(0, len(rows), step)]
            joined = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
            return [out.reshape(x.shape[:-1] + out.shape[1:]) for out in joined]

        return call

    def forget_data(self) -> None:
        """After the model's data have changed. Only JAX's functions hold copies of them."""
        for name in ("_jax", "_jax_parts"):
            vars(self).pop(name, None)

    def columns(self, names: Sequence[str]) -> Array:
        """Those of x that these free variables take."""
        values = [self.model.rvs_to_values[self.model[name]].name for name in names]
        return np.flatnonzero(np.isin(self._owner, values))

    def shape_of(self, value: Any) -> Shape:
        """Of a value variable, in unconstrained space."""
        return tuple(self._start[value.name].shape)

    def fixed(self, expression: Any, like: Any, otherwise: float) -> Array:
        """An expression's value, shaped as the variable `like`, if no free one changes it."""
        (value,) = self.model.replace_rvs_by_values([pt.as_tensor(expression)])
        varies = degrees([value], dict.fromkeys(self.model.value_vars, 1)) != [0]
        found = otherwise if varies else interpret(self.model.value_vars, [value])(**self._start)[0]
        return np.broadcast_to(found, self.shapes[like.name])

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """Of the named variables."""
        return {name: x.shape for name, x in self.constrain(self.initial).items()}

    @cached_property
    def width(self) -> int:
        """The size of the largest array that one point's log density computes."""
        values = set(self.model.value_vars)
        steps = [
            out for node in toposort(with_switches([self.model.logp()])) for out in node.outputs
        ]
        for step in steps:
            if not values.isdisjoint(step.owner.inputs):
                values.add(step)
        arrays = [step for step in steps if step in values and isinstance(step, pt.TensorVariable)]
        unchanged = pytensor.compile.mode.Mode("py", "minimum_compile")
        with quiet():
            found = self._compile(self.model.value_vars, arrays, unchanged)(**self._start)
        return max(self.dim, *map(np.size, found), 1)

    @cached_property
    def transformed(self) -> Array:
        """Which columns belong to a constrained variable."""
        names = [rv.name for rv in self.model.free_RVs if self.model.rvs_to_transforms[rv]]
        return np.isin(np.arange(self.dim), self.columns(names))

    @cached_property
    def derived(self) -> Derived:
        return Derived(self.model, self.names, self.constrain, self.columns, self.initial)

    def _graph(self, outputs: list[Any]) -> tuple[list[Any], Any]:
        values = self.model.value_vars
        outputs, joined = join_nonshared_inputs(self._start, outputs, values)
        vector = pt.vector("x", shape=(self.dim,))
        return graph_replace(outputs, {joined: vector.astype(joined.dtype)}, strict=False), vector

    @staticmethod
    def _compile(inputs: list[Any], outputs: list[Any], mode: Any) -> Any:
        return pm.compile(inputs, outputs, mode=mode, on_unused_input="ignore")

    @cached_property
    def _logp(self) -> Callable[..., list[Array]]:
        return self.function([self.model.logp()])

    @cached_property
    def _grad(self) -> Callable[..., list[Array]]:
        return self.function([self.model.logp()], gradient=True)

    @cached_property
    def _parts(self) -> list[Any]:
        """The log prior and the log likelihood."""
        return [
            self.model.logp(terms) if terms else pt.zeros(()) for terms in prior.terms(self.model)
        ]

    @cached_property
    def _log_prior(self) -> Callable[..., list[Array]]:
        return self.function(self._parts[:1])

    @cached_property
    def _log_likelihood(self) -> Callable[..., list[Array]]:
        return self.function(self._parts[1:])

    @cached_property
    def _from_unit_cube(self) -> Callable[..., list[Array]]:
        u = pt.vector("u", shape=(self.dim,))
        shapes = [self._start[value.name].shape for value in self.model.value_vars]
        with quiet():  # Numba says that it calls SciPy for the inverse of an incomplete function
            mapped = self._batched([prior.from_unit_cube(self.model, u, shapes)], u)
            mapped(np.full(self.dim, 0.5))
        return mapped

    @cached_property
    def _log_jacobian(self) -> Callable[..., list[Array]]:
        return self.function([self.model.varlogp - self.model.varlogp_nojac])

    @cached_property
    def _constrain(self) -> Callable[..., list[Array]]:
        quick = (
            self if self._mode is INTERPRETED else PyMCTarget(self.model, self.names, INTERPRETED)
        )
        return quick.function(self.model.replace_rvs_by_values([self.model[n] for n in self.names]))

    @cached_property
    def _forward(self) -> Any:
        rvs = [self.model[name] for name in self.names if name not in self.derived.names]
        outputs = []
        for rv in rvs:
            transform = self.model.rvs_to_transforms[rv]
            outputs.append(transform.forward(rv, *rv.owner.inputs) if transform else rv)
        batches = [pt.tensor(dtype="float64", shape=(None, *rv.type.shape)) for rv in rvs]
        swaps = {rv: batch.astype(rv.dtype) for rv, batch in zip(rvs, batches, strict=True)}
        return self._compile(batches, vectorise(outputs, swaps), INTERPRETED) if rvs else list

    @cached_property
    def _jax(self) -> "JaxDensity":
        return self._in_jax(self.model.logp())

    @cached_property
    def _jax_parts(self) -> list["JaxDensity"]:
        return [self._in_jax(part) for part in self._parts]

    def _in_jax(self, density: Any) -> "JaxDensity":
        from .in_jax import JaxDensity

        def typical() -> Array:
            return self.unconstrain(self._typical()) if self._typical else self.initial[None]

        (logp,), vector = self._graph([density])
        return JaxDensity(logp, vector, typical)


def has_drawable_prior(model: pm.Model) -> bool:
    flat = any(isinstance(rv.owner.op, pm.Flat) for rv in model.free_RVs)
    return not flat and not model.potentials


@contextmanager
def evaluating() -> Iterator[None]:
    """PyTensor raises all kinds of error for an ill-formed model, and adds pages of hints."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith("exactzoo"):
            raise
        detail = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ValueError(f"the model cannot be evaluated: {detail}") from error


def _is_jax(x: object) -> bool:
    return type(x).__module__.startswith("jax")
