"""A model's log density over its scalars and its state, with an estimate of its rounding error."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors
from pytensor.scalar.math import GammaLn

from ....analytic.core.cubature.integrand import Nodes
from ...common.types import Array
from .unknowns import Unknowns

RUINED = 0.01  # a point is lost if rounding may have moved its log density this far
ROUNDED_OFF = 36  # beyond this, a transform may round a value onto its bound
CALL_COST = 200  # of any point, in the units of `cost`


class Marginal:
    """An `Integrand` for a model with no Gaussian block."""

    def __init__(self, unknowns: Unknowns) -> None:
        self.unknowns, self.target = unknowns, unknowns.target
        self.dim, self.states = len(unknowns.scalar_columns), unknowns.states
        #: The work of one point, in array elements. One takes some tens of nanoseconds.
        self.cost: float = CALL_COST + self.target.width

    def height(self, state: Array, s: Array) -> Array:
        return self._logp(self.unknowns.points(state, s))[0]

    def nodes(self, state: Array, s: Array) -> Nodes:
        values = self.values(state, s)
        return Nodes(*self._logp(self.unknowns.points(state, s)), values, np.zeros(values.shape))

    def values(self, state: Array, s: Array) -> Array:
        """The elements of the scalars, on the user's scale."""
        return self._scalars(self.unknowns.points(state, s))

    @cached_property
    def _scalars(self) -> Callable[[Array], Array]:
        return self._elements(self.unknowns.scalars)

    def _elements(self, rvs: list[Any]) -> Callable[[Array], Array]:
        if not rvs:
            return lambda x: x[:, :0]
        values = self.unknowns.model.replace_rvs_by_values(rvs)
        function = self.target.function([value.ravel() for value in values])
        return lambda x: np.hstack(function(x))

    @cached_property
    def _logp_and_gammas(self) -> Callable[[Array], list[Array]]:
        logp, free = sum(self.unknowns.terms), set(self.unknowns.model.value_vars)
        sizes = [
            abs(each).max()
            for each in ancestors([logp])
            if isinstance(getattr(each.owner and each.owner.op, "scalar_op", None), GammaLn)
            and not free.isdisjoint(ancestors([each]))
        ]
        return self.target.function([logp, sum(sizes, pt.zeros(()))])

    def _logp(self, x: Array) -> tuple[Array, Array]:
        """And its rounding error. Densities hold differences of log gamma functions, which are
        noise for a large concentration or many degrees of freedom, and can look like a mode."""
        logp, gammas = self._logp_and_gammas(x)
        flaw = np.spacing(gammas) * self.target.width**0.5
        noise = np.isfinite(logp) & ~(flaw < RUINED)
        # Beside a bound that rounding has reached, −∞ does not show that there is no mass.
        columns = self.unknowns.scalar_columns
        rounded = np.any(
            self.target.transformed[columns] & (np.abs(x[:, columns]) > ROUNDED_OFF), axis=1
        )
        lost = noise | (logp == np.inf) | (rounded & np.isinf(logp))
        return np.where(lost, np.nan, logp), np.where(flaw < RUINED, flaw, 0)
