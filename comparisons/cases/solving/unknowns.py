"""Sort a model's variables into a Gaussian block, a few other scalars, and finite discrete ones."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.op import RandomVariable

from ...common.types import Array
from ...targets import variables
from ...targets.degrees import degrees
from ...targets.with_pymc import PyMCTarget
from .refusal import Unsolvable

MAX_SCALARS = 3
MAX_BLOCK = 3000
MAX_STATES = 1 << 16


class Unknowns:
    """With `gaussian=False`, no variable is taken for a part of the block."""

    def __init__(self, target: PyMCTarget, gaussian: bool = True) -> None:
        self.target, model = target, target.model
        self.model = model
        self.discrete = [rv for rv in model.free_RVs if target.discrete[self._columns([rv])].any()]
        continuous = [rv for rv in model.free_RVs if rv not in self.discrete]
        #: The log density of each variable, and each potential.
        self.terms = [term.sum() for term in model.logp(sum=False)]
        if any(v.owner and isinstance(v.owner.op, RandomVariable) for v in ancestors(self.terms)):
            raise Unsolvable("its log density is random, as with a minibatch or a `Simulator`")
        self.block = self._gaussian_block(continuous) if gaussian else []
        self.scalars = [rv for rv in continuous if rv not in self.block]
        self.block_columns = self._columns(self.block)
        self.scalar_columns = self._columns(self.scalars)
        self.discrete_columns = self._columns(self.discrete)
        self._require_limits()
        #: Of each discrete element: its least value, and how many values it has.
        self.least, self.counts = self._ranges()

    @property
    def states(self) -> int:
        return int(np.prod(self.counts))

    def points(self, state: Array, s: Array, block: Array | float = 0.0) -> Array:
        """Rows of the target's `x`."""
        x = np.empty((len(state), self.target.dim))
        x[:, self.scalar_columns], x[:, self.block_columns] = s, block
        if self.discrete:
            x[:, self.discrete_columns] = self.values_of(state)
        return x

    def values_of(self, state: Array) -> Array:
        return self.least + np.column_stack(np.unravel_index(state, self.counts))

    def state_of(self, x: Array) -> Array:
        if not self.discrete:
            return np.zeros(len(x), int)
        places = x[:, self.discrete_columns].astype(int) - self.least
        return np.ravel_multi_index(places.T, self.counts)

    def owners(self, columns: Iterable[int]) -> list[str]:
        """The names of the variables that hold these columns."""
        wanted = set(columns)
        return [rv.name for rv in self.model.free_RVs if wanted & set(self._columns([rv]))]

    @cached_property
    def _own_values(self) -> dict[Any, Any]:
        """Each variable on the user's scale, as a function of the unconstrained ones."""
        rvs = self.model.free_RVs
        return dict(zip(rvs, self.model.replace_rvs_by_values(rvs), strict=True))

    def _columns(self, rvs: list[Any]) -> Array:
        return self.target.columns([rv.name for rv in rvs])

    def _gaussian_block(self, candidates: list[Any]) -> list[Any]:
        """The largest first, each is added if the log density stays quadratic in them all."""
        block: list[Any] = []
        for rv in sorted(candidates, key=lambda rv: -len(self._columns([rv]))):
            linear = {self.model.rvs_to_values[each]: 1 for each in [*block, rv]}
            others = [value for each, value in self._own_values.items() if each is not rv]
            alone = {self.model.rvs_to_values[rv]: 1}
            quadratic = max(degrees(self.terms, linear)) <= 2
            shifts_others = any(degrees(others, alone))
            if quadratic and not shifts_others and self._is_linear_in_itself(rv):
                block.append(rv)
        return [rv for rv in candidates if rv in block]

    def _is_linear_in_itself(self, rv: Any) -> bool:
        given = dict.fromkeys(self.model.value_vars, np.inf) | {self.model.rvs_to_values[rv]: 1}
        return degrees([self._own_values[rv]], given) == [1]

    def _require_limits(self) -> None:
        if len(self.scalar_columns) > MAX_SCALARS:
            sizes = {rv.name: len(self._columns([rv])) for rv in self.scalars}
            raise Unsolvable(
                f"{len(self.scalar_columns):,} scalars are not Gaussian given the rest, and the "
                f"limit is {MAX_SCALARS}",
                [f"{name} ({size:,})" if size > 1 else name for name, size in sizes.items()],
            )
        if len(self.block_columns) > MAX_BLOCK:
            raise Unsolvable(
                f"the Gaussian block has {len(self.block_columns):,} values, and the limit is "
                f"{MAX_BLOCK:,}",
                [rv.name for rv in self.block],
            )

    def _ranges(self) -> tuple[Array, Array]:
        ends = np.hstack([np.empty((2, 0)), *map(self._ends, self.discrete)])
        counts = ends[1] - ends[0] + 1
        if np.log(counts).sum() > np.log(MAX_STATES) + 1e-9:
            raise Unsolvable(
                f"the discrete variables have about 10^{np.log10(counts).sum():.0f} joint values, "
                f"and the limit is {MAX_STATES:,}",
                [rv.name for rv in self.discrete],
            )
        return ends[0].astype(int), counts.astype(int)

    def _ends(self, rv: Any) -> Array:
        ends = variables.ends(self.target, rv)
        if not np.isfinite(ends).all():
            raise Unsolvable("a discrete variable has no fixed, finite range", [rv.name])
        return ends
