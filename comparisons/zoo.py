"""A case: one set of arguments, with the exact posterior and the PyMC model that they give."""

import copy
import importlib
import inspect
from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from .. import analytic
from .catalogue import ENTRIES
from .names import unknown

if TYPE_CHECKING:
    from .target import Target

T = TypeVar("T")

#: The name of the predictive's draws.
NEW = "y_new"


class Case:
    """`arguments` are the model's own, and `new` are those of its predictive."""

    def __init__(self, name: str, family: str, given: dict[str, Any]) -> None:
        self.name, self.family = name, family
        self._given = given = copy.deepcopy(given)
        solve = getattr(analytic, family)
        parameters = inspect.signature(solve).parameters
        self.arguments = {key: value for key, value in given.items() if key in parameters}
        self.new = {k: v for k, v in given.items() if k not in parameters and v is not None}
        self.description = inspect.cleandoc(solve.__doc__)
        if missing := _missing(solve, self.arguments):
            raise ValueError(f"{family} also needs {', '.join(missing)}")
        exact = solve(**self.arguments)
        self.exact: analytic.Posterior = exact

        predictive = exact.predictive
        accepted = set(inspect.signature(predictive).parameters) - {"noise"}
        for key in set(self.new) - accepted:
            raise unknown(f"argument of {family}", key, [*parameters, *accepted])
        #: None where the predictive needs new inputs, and none were given.
        self.predictive: analytic.Predictive | None = (
            None if _missing(predictive, self.new) else predictive(**self.new)
        )
        self._built: dict[object, Any] = {}

    def model(self) -> Any:
        """A new `pm.Model`."""
        return getattr(self._models(), self.family)(**self.arguments)

    def predictive_model(self) -> tuple[Any, str]:
        """A new `pm.Model` that is set up to predict, and the variable to sample from it."""
        with self.model() as model:
            return model, self._models().predict(**self.new)

    @cached_property
    def target(self) -> "Target":
        """The log density and its gradient in unconstrained space, from the PyMC model."""
        from .target import Target

        return Target(self.model(), list(self.exact.shapes))

    @property
    def discrete(self) -> list[str]:
        return [name for name in self.exact.shapes if self.exact.support(name).discrete]

    def once(self, key: object, build: Callable[[], T]) -> T:
        """`build()`, kept with this case. Samplers use it to compile only once."""
        if key not in self._built:
            self._built[key] = build()
        return self._built[key]

    def _models(self) -> Any:
        return importlib.import_module(f"..models.{self.family}", __package__)

    def __reduce__(self) -> tuple[Any, ...]:
        return Case, (self.name, self.family, self._given)

    def __repr__(self) -> str:
        return f"<Case {self.name}: {self.exact.shapes}>"


def case(name: str, /, **arguments: Any) -> Case:
    """An embedded case by name, or a model on the caller's data.

    With data, nothing is taken from the embedded case. Without data, the arguments replace the
    embedded ones: `case("coin", alpha=0.5, beta=0.5)`.
    """
    if not isinstance(name, str) or name not in ENTRIES:
        raise unknown("case", name, ENTRIES)
    if not arguments:
        return _embedded(name)
    entry = ENTRIES[name]
    parameters = inspect.signature(getattr(analytic, entry.family)).parameters.values()
    own_data = any(p.kind is p.POSITIONAL_OR_KEYWORD and p.name in arguments for p in parameters)
    return Case(name, entry.family, arguments if own_data else entry.arguments() | arguments)


def as_case(value: Case | str) -> Case:
    return value if isinstance(value, Case) else case(value)


@cache
def _embedded(name: str) -> Case:
    return Case(name, ENTRIES[name].family, ENTRIES[name].arguments())


def _missing(function: Callable[..., Any], given: dict[str, Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.name not in given]
