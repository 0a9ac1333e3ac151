"""Named variables that are `Deterministic`s, as in a non-centred model, and the way back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors

from ..common.types import Array, Values
from . import inversion


@dataclass(frozen=True)
class Derived:
    """The last three fields are those of the target whose variables are `named`."""

    model: Any
    named: Sequence[str]
    constrain: Callable[[Array], Values]
    columns: Callable[[Sequence[str]], Array]
    initial: Array

    @cached_property
    def names(self) -> list[str]:
        return [name for name in self.named if self.model[name] not in self.model.free_RVs]

    @cached_property
    def hidden(self) -> list[str]:
        """The unnamed free variables that they derive from."""
        return self._sources(self.names)

    @property
    def invertible(self) -> bool:
        """Can the named variables determine the hidden ones?"""
        return not self.names or self._determine(self.names, self.hidden)

    def solve(self, x: Array, wanted: Values) -> Array:
        """x with its hidden columns set to give these values. NaN where none was found."""
        for names, sources in self._stages:
            values = flatten([wanted[name] for name in names])
            x = inversion.solve(partial(self._values, names), x, self.columns(sources), values)
        return x

    def log_volume(self, x: Array) -> Array:
        """log |det| of the map from the hidden variables to the derived ones."""
        if not self.names:
            return np.zeros(len(x))
        slopes = inversion.jacobian(partial(self._values, self.names), x, self.columns(self.hidden))
        stretch = np.linalg.qr(slopes, mode="r")
        return np.log(np.abs(np.diagonal(stretch, axis1=1, axis2=2))).sum(1)

    @cached_property
    def _stages(self) -> list[tuple[list[str], list[str]]]:
        """Derived variables, and the hidden ones to solve them for. One at a time is far more
        robust, and is possible where each has sources of its own."""
        stages, solved = [], set[str]()
        for name in sorted(self.names, key=lambda name: len(self._sources([name]))):
            own = [source for source in self._sources([name]) if source not in solved]
            if not self._determine([name], own):
                return [(self.names, self.hidden)]
            stages.append(([name], own))
            solved.update(own)
        return stages

    def _determine(self, names: list[str], sources: list[str]) -> bool:
        return 0 < len(self.columns(sources)) <= self._values(names, self.initial[None]).size

    def _sources(self, names: list[str]) -> list[str]:
        free = self.model.free_RVs
        sources = set(ancestors([self.model[name] for name in names], blockers=free))
        return [rv.name for rv in free if rv in sources and rv.name not in self.named]

    def _values(self, names: list[str], x: Array) -> Array:
        draws = self.constrain(x)
        return flatten([draws[name] for name in names])


def flatten(arrays: list[Array]) -> Array:
    """Side by side, with one row for each entry of their first axis."""
    return np.concatenate([array.reshape(len(array), -1) for array in arrays], axis=1)
