"""A generative model, pointed at one simulated data set after another."""

from functools import cached_property
from typing import Any, cast

import numpy as np
import pymc as pm
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.traversal import ancestors

from ...analytic import Posterior
from ...analytic.core.posterior import element_names
from ...analytic.core.supports import REAL, Support, integers
from ..common.quiet import quiet
from ..common.types import Array, Values
from ..targets import variables
from ..targets.degrees import degrees
from ..targets.derived import flatten
from ..targets.forward import is_flat, own_target, snapshot, unconstrained
from ..targets.interpreted import interpret
from ..targets.with_pymc import PyMCTarget, evaluating
from .case import Case
from .solving.solve import solve

MAX_TRIES = 2000  # for a draw that a transform such as `ordered` can hold
LIKELIHOOD, PRIOR = "the log likelihood", "the log prior"


class Undrawable(Exception):
    """The prior gave something that floats cannot hold. The argument says what."""


class Experiment:
    """`data` holds the current observations, by the name of the `pm.Data` that holds each."""

    def __init__(self, model: Any, name: str, seed: int) -> None:
        self.name, self.model = name, snapshot(model)()
        _require_generative(self.model)
        self._holders = [_holder(self.model, rv) for rv in self.model.observed_RVs]
        self.own = own_target(self.model)
        free = self.model.free_RVs
        points = [unconstrained(self.model, rv).ravel() for rv in free]
        with quiet(), evaluating():
            self._simulate = interpret(
                [], [*free, *points, *self.model.observed_RVs], random_seed=seed
            )
            self._terms = self.own.function([self.model.observedlogp, self.model.varlogp_nojac])
        coords = variables.coords(self.own)
        elements = [
            element_names(k, shape, coords.get(k, ())) for k, shape in self.own.shapes.items()
        ]
        #: Of the test quantities.
        self.labels = [*(label for labels in elements for label in labels), LIKELIHOOD, PRIOR]
        self.data: Values = {}

    @cached_property
    def target(self) -> PyMCTarget:
        """Compiled once, and shared by all the data sets."""
        return PyMCTarget(self.model, self.own.names)

    def advance(self) -> Values:
        """Simulate a data set, and return the parameters that made it."""
        count = len(self.model.free_RVs)
        for _ in range(MAX_TRIES):
            try:
                with quiet():
                    drawn = [np.array(x) for x in self._simulate()]
            except NotImplementedError as error:
                raise ValueError(f"the model is not generative: {error}") from None
            except Exception as error:
                raise Undrawable(str(error).strip().partition("\n")[0]) from None
            truth, points, data = drawn[:count], drawn[count : 2 * count], drawn[2 * count :]
            # Leaving out what a transform cannot reach gives the prior that samplers see.
            if not np.isnan(np.concatenate(points)).any():
                break
        for rv, x in zip(
            [*self.model.free_RVs, *self.model.observed_RVs], [*points, *data], strict=True
        ):
            if not np.isfinite(x).all():
                raise Undrawable(f"a draw of {rv.name} is infinite, or on its bound")
        for holder, x in zip(self._holders, data, strict=True):
            self.data[holder.name] = x.astype(holder.dtype)
            holder.set_value(self.data[holder.name])
        if "target" in vars(self):
            self.target.forget_data()
        return dict(zip(self.own.names, truth, strict=True))

    def case(self) -> Case:
        """What a sampler gets for the current data set."""
        outline = cast(Posterior, _Outline(self))
        return _Simulated(
            self.name, outline, lambda: snapshot(self.model)(), arguments=dict(self.data)
        )

    def quantities(self, draws: Values) -> Array:
        """`(draw, label)`, from `(draw, ...)` values. NaN outside the support."""
        elements = flatten(list(draws.values()))
        with quiet():
            x = self.own.unconstrain(draws)
            terms = np.column_stack(self._terms(np.nan_to_num(x)))
        terms = np.where(np.isnan(terms), -np.inf, terms)
        return np.hstack([elements, np.where(np.isnan(x).any(1, keepdims=True), np.nan, terms)])


class _Simulated(Case):
    @cached_property
    def target(self) -> PyMCTarget:
        return cast(_Outline, self.exact).experiment.target


class _Outline:
    """Shapes and supports. For a sampler that asks for more, this data set is solved."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.shapes = experiment, experiment.own.shapes
        self.coordinates = experiment.labels[: experiment.own.dim]

    def support(self, name: str) -> Support:
        own = self.experiment.own
        return integers(-np.inf) if own.discrete[own.columns([name])].any() else REAL

    @cached_property
    def _solved(self) -> Posterior:
        return solve(self.experiment.model).exact

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._solved, name)


def _require_generative(model: pm.Model) -> None:
    obstacles = [f"{rv.name} has a flat prior" for rv in model.free_RVs if is_flat(rv)]
    shaping = [p for p in model.potentials if not set(ancestors([p])).isdisjoint(model.basic_RVs)]
    obstacles += [f"{each.name} is a Potential, which simulations ignore" for each in shaping]
    obstacles += [] if model.observed_RVs else ["it has no observed variable"]
    obstacles += [] if model.free_RVs else ["it has no free variable"]
    if obstacles:
        raise ValueError(f"calibration needs a generative model, but {'; '.join(obstacles)}")


def _holder(model: pm.Model, rv: Any) -> Any:
    """The model's own `pm.Data`, if only this variable reads its values. Otherwise a new one, so
    that data which also serve as predictors stay as they are there."""
    value = model.rvs_to_values[rv]
    sources = [each for each in ancestors([value]) if isinstance(each, SharedVariable)]
    if len(sources) == 1 and sources[0] in (
        value,
        *(value.owner.inputs if _is_cast(value) else ()),
    ):
        (own,) = sources
        readers = [
            *model.basic_RVs,
            *(model.rvs_to_values[each] for each in model.observed_RVs if each is not rv),
        ]
        fits = own.dtype == "float64" or (
            np.issubdtype(rv.dtype, np.integer) and own.dtype.startswith("int")
        )
        if fits and own.name in model.named_vars and not any(degrees(readers, {own: 1})):
            return own
    with model:
        holder = pm.Data(f"{rv.name}_simulated", np.asarray(interpret([], [value])()[0], rv.dtype))
    held = value.type.filter_variable(holder.astype(value.dtype))
    del model.values_to_rvs[value]
    model.rvs_to_values[rv], model.values_to_rvs[held], rv.tag.observations = held, rv, held
    return holder


def _is_cast(value: Any) -> bool:
    return type(getattr(value.owner and value.owner.op, "scalar_op", None)).__name__ == "Cast"
