"""One variable of a PyMC model, given its parents: its draws, and its density for a batch."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import change_dist_size
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.op import RandomVariable

from ..common.types import Array, Shape
from . import variables
from .interpreted import interpret, vectorise
from .with_pymc import PyMCTarget


def is_shipped(rv: Any) -> bool:
    """Is it one of the plain distributions that come with PyMC?"""
    home = type(rv.owner.op).__module__
    plain = isinstance(rv.owner.op, RandomVariable) and not home.endswith("custom")
    return plain and home.startswith(("pymc.", "pytensor."))


class Simulator:
    """`x` is a point of the target, which fixes the parents. `values` are `(draw, *shape)`.

    `arrange` lays values out as `(draw, unit, coordinate)`, where units are independent under the
    density, and `density` takes that layout.
    """

    def __init__(self, target: PyMCTarget, rv: Any, rng: np.random.Generator) -> None:
        model = target.model
        self.target, self.rv, self._rng = target, rv, rng
        others = [each for each in model.basic_RVs if each is not rv]
        above = [each for each in ancestors([rv], blockers=others) if each in others]
        given = dict(zip(above, model.replace_rvs_by_values(above), strict=True)) if above else {}
        given = {
            parent: parent.type.filter_variable(value.astype(parent.dtype))
            for parent, value in given.items()
        }
        self._dist = graph_replace(rv, given) if given else rv
        used = set(ancestors([self._dist]))
        parents = [each for each in model.free_RVs if model.rvs_to_values[each] in used]
        self.varies = bool(parents)
        #: The continuous ones.
        self.parents = [each.name for each in parents if each.dtype.startswith("float")]
        self._value = rv.type()
        self._term = pm.logp(self._dist, self._value, warn_rvs=False)
        self._transform = model.rvs_to_transforms.get(rv)
        #: Whether draws are made many at a time, which not every simulator allows.
        self.batched = True
        #: Whether `density` is 0 for negative values, whatever the model's own formula gives there.
        self.positive = False
        self._units: int | None = None

    @property
    def obstacle(self) -> str | None:
        if "minibatch" in type(self.rv.owner.op).__name__.lower():
            return "its density is rescaled for a minibatch"
        if isinstance(self.rv.owner.op, pm.distributions.simulator.SimulatorRV):
            return "it has no density of its own"
        return None

    @cached_property
    def unconstrained(self) -> bool:
        """Values on a surface, such as a correlation's factor, move through its transform."""
        if self._transform is None:
            return False
        return len(self.target.columns([self.rv.name])) < math.prod(
            self.target.shapes[self.rv.name]
        )

    @property
    def loops(self) -> set[str]:
        """The operations in the density that take a call from Python for each draw."""
        nodes = filter(_loops, self._density.maker.fgraph.apply_nodes)
        return {type(node.op.core_op).__name__ for node in nodes}

    def shape(self, x: Array) -> Shape:
        if "_shape" not in vars(self):
            sizes = self._function([], pt.as_tensor(self._dist.shape))(*self._given(x))[0]
            self._shape: Shape = tuple(sizes.tolist())
        return self._shape

    def draw(self, x: Array, count: int) -> Array:
        given, shape = self._given(x), self.shape(x)
        if self.batched:
            try:
                values = np.array(self._batch(*given, count)[0])
                if values.shape == (count, *shape):
                    return values
            except Exception:
                self._single(*given)  # if these parameters are at fault, this raises too
            self.batched = False
        return np.array([self._single(*given)[0].copy() for _ in range(count)])

    def logp(self, x: Array, values: Array) -> Array:
        return self._logp(*self._given(x), values.astype(self.rv.dtype))[0]

    def is_possible(self, x: Array) -> bool:
        """Does the variable's value at x have a density? Then its parameters are legal."""
        return bool(np.isfinite(self._own_term(*self._given(x))[0]))

    def is_cut(self, x: Array, values: Array) -> bool:
        """Are many draws out of its transform's reach, as with an ordered Normal?"""
        if self._transform is None:
            return False
        return bool(
            np.isnan(self._forward(*self._given(x), values)[0])
            .reshape(len(values), -1)
            .any(1)
            .mean()
            > 0.02
        )

    def arrange(self, x: Array, values: Array) -> Array:
        moving = self._forward(*self._given(x), values)[0] if self.unconstrained else values
        if self._units is None:
            self._moving_shape = moving.shape[1:]
            self._units = self._independent_units(x, moving)
        return moving.reshape(len(moving), self._units, -1).astype(float)

    def density(self, x: Array, arranged: Array) -> Array:
        heights = self._terms(x, arranged).reshape(*arranged.shape[:2], -1).sum(-1)
        return np.where((arranged < 0).any(-1), -np.inf, heights) if self.positive else heights

    @cached_property
    def never_negative(self) -> bool:
        """Does the model keep its density from negative values, by its data or by its transform?"""
        model = self.target.model
        if self.rv in model.observed_RVs:
            return bool(np.all(interpret([], [model.rvs_to_values[self.rv]])()[0] >= 0))
        return not self.unconstrained and variables.support(self.target, self.rv).entries.lower >= 0

    def _terms(self, x: Array, values: Array) -> Array:
        shaped = values.reshape(len(values), *self._moving_shape).astype(self.rv.dtype)
        return np.asarray(self._density(*self._given(x), shaped)[0], float)

    def _independent_units(self, x: Array, values: Array) -> int:
        """One for each term of the density, if changing some of them leaves the others' terms."""
        terms = self._terms(x, values)
        if terms.shape != values.shape[: terms.ndim]:
            return 1
        own = values.reshape(len(values), terms[0].size, -1)
        kept = self._rng.random(own.shape[:2]) < 0.5
        mixed = self._terms(x, np.where(kept[..., None], own, np.roll(own, 1, axis=0)))
        same = np.isclose(mixed, terms, rtol=1e-9, equal_nan=True).reshape(kept.shape)
        return own.shape[1] if same[kept].all() else 1

    def _given(self, x: Array) -> list[Array]:
        point = self.target.split(x[None])[0]
        return [point[value.name] for value in self.target.model.value_vars]

    def _function(self, more: list[Any], output: Any) -> Any:
        seed = int(self._rng.integers(2**31))
        return interpret([*self.target.model.value_vars, *more], [output], random_seed=seed)

    def _for_batches(self, value: Any, output: Any) -> Any:
        batch = pt.tensor(dtype=value.dtype, shape=(None, *value.type.shape))
        (batched,) = vectorise([output], {value: batch})
        return self._function([batch], batched)

    @cached_property
    def _single(self) -> Any:
        return self._function([], self._dist)

    @cached_property
    def _batch(self) -> Any:
        count = pt.lscalar()
        return self._function([count], change_dist_size(self._dist, (count,), expand=True))

    @cached_property
    def _logp(self) -> Any:
        return self._for_batches(self._value, self._term)

    @cached_property
    def _own_term(self) -> Any:
        return self._function([], self.target.model.logp([self.rv]))

    @cached_property
    def _forward(self) -> Any:
        return self._for_batches(
            self._value, self._transform.forward(self._value, *self._dist.owner.inputs)
        )

    @cached_property
    def _density(self) -> Any:
        if not self.unconstrained:
            return self._logp
        own = self.target.model.rvs_to_values[self.rv]
        stand_in = own.type()
        (term,) = self.target.model.logp([self.rv], sum=False)
        return self._for_batches(stand_in, graph_replace(term, {own: stand_in}))


def _loops(node: Any) -> bool:
    """PyTensor has no batched form of this operation, and calls it for each draw."""
    core = getattr(node.op, "core_op", None)
    batched = core is not None and not all(
        node.outputs[0].type.broadcastable[: node.op.batch_ndim(node)]
    )
    return batched and type(core).__name__ != "Dot"
