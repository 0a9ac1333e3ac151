"""A case: an exact posterior, and a way to build the model that has it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from ...analytic import Posterior, Predictive
from ..draws.record import Expected

if TYPE_CHECKING:
    from ..targets.with_pymc import PyMCTarget

T = TypeVar("T")

TYPICAL_DRAWS = 32  # enough for the median of a rounding error


@dataclass(eq=False, repr=False)
class Case:
    """An `exact` posterior, and `model()`, which builds a new `pm.Model` that has it.

    `case(name)` makes one from a family, whose `arguments` are the model's own, and whose `new`
    arguments are those of its `predictive`. That is None where new inputs are needed, and none
    were given.
    """

    name: str
    exact: Posterior
    model: Callable[[], Any]
    predictive: Predictive | None = None
    #: Inside `with model:`, points it at new observations, and returns the variable to sample.
    predict: Callable[[], str] | None = None
    description: str = ""
    family: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    new: dict[str, Any] = field(default_factory=dict)
    #: Makes this case again in another process.
    rebuild: Callable[[], "Case"] | None = None
    _built: dict[object, Any] = field(default_factory=dict, init=False)
    _origin: "Case | None" = field(default=None, init=False)

    def predictive_model(self) -> tuple[Any, str]:
        """A new `pm.Model` that is set up to predict, and the variable to sample from it."""
        if self.predict is None:
            raise ValueError(f"{self.name} has no predictive model")
        with self.model() as model:
            return model, self.predict()

    @cached_property
    def target(self) -> "PyMCTarget":
        """The log density and its gradient in unconstrained space, as a `Target`."""
        from ..targets.with_pymc import PyMCTarget

        if self._origin:
            return self._origin.target
        typical = partial(self.exact.sample, TYPICAL_DRAWS, 0)
        return PyMCTarget(self.model(), list(self.exact.shapes), typical=typical)

    @property
    def discrete(self) -> list[str]:
        """The variables that are whole numbers."""
        return [name for name in self.exact.shapes if self.exact.support(name).discrete]

    @property
    def expected(self) -> Expected:
        """What a source of draws must hold."""
        read = self.predictive.read if self.predictive else None
        return Expected(self.exact.shapes, read, self.exact.dims, self.exact.coords)

    def once(self, key: object, build: Callable[[], T]) -> T:
        """`build()`, kept with this case. For a sampler, that lasts until its check ends."""
        if key not in self._built:
            self._built[key] = build()
        return self._built[key]

    def for_one_check(self) -> "Case":
        """The same case and `target`, with nothing kept by `once`.

        A key cannot show that the code behind it has been edited since an earlier check.
        """
        view = replace(self)
        view._origin = self
        return view

    def __reduce__(self) -> tuple[Any, ...]:
        if self.rebuild:
            return self.rebuild, ()
        return Case, (self.name, self.exact, self.model, self.predictive, self.predict)

    def __repr__(self) -> str:
        return f"<Case {self.name}: {self.exact.shapes}>"
