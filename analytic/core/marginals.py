"""Distributions of single variables, with the method names of `scipy.stats`."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.optimize import elementwise

from .types import Array


class Marginal(Protocol):
    """The elementwise distribution of an array-valued variable."""

    def mean(self) -> Array: ...
    def std(self) -> Array: ...
    def ppf(self, q: Array) -> Array: ...


@dataclass(frozen=True)
class Mixture:
    """Σₖ weights[k] · components[..., k], for a frozen SciPy distribution with k on its last axis.

    With quadrature nodes as components, this is also how a variable is integrated out.
    """

    weights: Array
    components: Any
    discrete: bool = False

    def mean(self) -> Array:
        return self.components.mean() @ self.weights

    def std(self) -> Array:
        offsets = self.components.mean() - np.expand_dims(self.mean(), -1)
        return np.sqrt((self.components.var() + offsets**2) @ self.weights)

    def cdf(self, x: Array) -> Array:
        return self.components.cdf(np.expand_dims(x, -1)) @ self.weights

    def ppf(self, q: Array) -> Array:
        """Solve cdf(x) = q between the components' own quantiles, which bracket the mixture's."""
        ends = self.components.ppf(np.expand_dims(q, -1))
        low, high = ends.min(-1), ends.max(-1)
        trial = np.array(low)

        def excess(x: Array, unsettled: Array) -> Array:
            trial.flat[unsettled] = x
            return np.ravel(self.cdf(trial) / q - 1)[unsettled]

        # A discrete quantile is the one whole number in a bracket that is narrower than 1.
        bracket = (low - self.discrete, high)
        tolerances = {"xatol": 0.5} if self.discrete else {"fatol": 1e-13}
        positions = np.arange(low.size).reshape(low.shape)
        with np.errstate(invalid="ignore", divide="ignore"):
            root = elementwise.find_root(excess, bracket, args=(positions,), tolerances=tolerances)
        x = np.floor(np.where(root.f_x >= 0, root.x, root.bracket[1])) if self.discrete else root.x
        # There is nothing to solve at the ends of the support, or where the components agree.
        return np.where(root.success & (q > 0) & (q < 1), x, np.where(q < 0.5, low, high))


def normal_nodes(size: int = 129) -> tuple[Array, Array]:
    """Nodes and weights for E[f(z)], z ~ N(0, 1): the trapezoid rule, exponentially convergent."""
    z = np.linspace(-8, 8, size)
    weights = np.exp(-(z**2) / 2)
    return z, weights / weights.sum()
