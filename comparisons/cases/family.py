"""What is particular to a family. Nothing outside a `Family` branches on a family's name."""

import copy
import importlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ...analytic import Posterior
from ..common.names import unknown
from .case import Case
from .tabular.forms import TableForm

#: What each power of an sd would mean.
POWERS = {
    2: "a variance was passed as an sd",
    0.5: "an sd was passed as a variance",
    -2: "a precision was passed as an sd",
    -0.5: "an sd was passed as a precision",
}


def _observations(predictive: Any) -> int:
    return len(predictive.mean)


def _no_rows(data: dict[str, Any]) -> dict[str, Any]:
    return {key: np.asarray(value)[:0] for key, value in data.items()}


@dataclass(frozen=True)
class Family:
    """`solve` is the function in `analytic`. The module of that name in `models` holds its twin.

    Their signatures give the arguments, and the exact posterior gives the variables.
    """

    solve: Callable[..., Any]
    #: For export: each size that Stan must declare, as an argument and its axis.
    sizes: Mapping[str, tuple[str, int]]
    #: For export: arguments that are whole numbers.
    integers: tuple[str, ...] = ()
    #: For export: priors that are always written in full, and how many axes of size D they have.
    in_full: Mapping[str, int] = field(default_factory=dict)
    #: For export: the size `N_new`, from the predictive.
    new_size: Callable[[Any], int] = _observations
    #: Arguments that change how the model is written, and not its posterior.
    cosmetic: tuple[str, ...] = ()
    #: Arguments that are sds or variances, which people mix up.
    scales: tuple[str, ...] = ()
    #: From the observations, the changes of argument that leave only the prior.
    uninformed: Callable[[dict[str, Any]], dict[str, Any]] | None = _no_rows
    #: How `--data` makes its arguments from a table.
    form: TableForm | None = None

    @property
    def name(self) -> str:
        return self.solve.__name__

    @property
    def data(self) -> list[str]:
        """The arguments that hold observations."""
        parameters = inspect.signature(self.solve).parameters.values()
        return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

    def case(self, name: str, given: dict[str, Any]) -> Case:
        """`given` holds the arguments of the model and of its predictive."""
        given = copy.deepcopy(given)
        parameters = inspect.signature(self.solve).parameters
        arguments = {key: value for key, value in given.items() if key in parameters}
        new = {k: v for k, v in given.items() if k not in parameters and v is not None}
        if missing := _missing(self.solve, arguments):
            raise ValueError(f"{self.name} also needs {', '.join(missing)}")
        exact = self.solve(**arguments)
        accepted = set(inspect.signature(exact.predictive).parameters) - {"noise"}
        for key in set(new) - accepted:
            raise unknown(f"argument of {self.name}", key, [*parameters, *accepted])
        return Case(
            name,
            exact,
            model=partial(self._in_pymc, self.name, arguments),
            predictive=None if _missing(exact.predictive, new) else exact.predictive(**new),
            predict=partial(self._in_pymc, "predict", new),
            description=inspect.getdoc(self.solve) or "",
            family=self.name,
            arguments=arguments,
            new=new,
            rebuild=partial(self.case, name, given),
        )

    def slips(self, arguments: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each usual mistake in words, and the arguments that it amounts to."""
        scales = {
            key: np.asarray(value, float)
            for key, value in arguments.items()
            if key in self.scales and value is not None and np.ndim(value) < 2
        }
        for power, slip in POWERS.items():
            wrong = {key: x**power for key, x in scales.items() if np.any(x**power != x)}
            for key, value in wrong.items():
                yield f"{slip}, for {key}", arguments | {key: value}
            if len(wrong) > 1:
                yield f"{slip}, for {' and '.join(wrong)}", arguments | wrong

    def prior(self, arguments: dict[str, Any]) -> Posterior | None:
        """The prior, as the posterior given nothing. None if it is improper, or has no formula."""
        if self.uninformed is None:
            return None
        changes = self.uninformed({key: arguments[key] for key in self.data})
        try:
            return self.solve(**arguments | changes)
        except ValueError:
            return None

    def _in_pymc(self, function: str, arguments: dict[str, Any]) -> Any:
        module = importlib.import_module(f"...models.{self.name}", __package__)
        return getattr(module, function)(**arguments)


def _missing(function: Callable[..., Any], given: dict[str, Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.name not in given]
