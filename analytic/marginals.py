"""Distributions of single variables, with the method names of `scipy.stats`."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .arguments import Array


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
        """Bisect between the components' own quantiles, which bracket the mixture's."""
        ends = self.components.ppf(np.expand_dims(q, -1))
        low, high = ends.min(-1), ends.max(-1)
        with np.errstate(invalid="ignore"):
            for _ in range(200):
                middle = (low + high) / 2
                mass = self.cdf(middle)
                low, high = np.where(mass < q, middle, low), np.where(mass < q, high, middle)
                settled = high - low < 0.5 if self.discrete else np.abs(mass - q) < 1e-13 * q
                if np.all(settled | (high <= np.nextafter(low, np.inf))):
                    break
        return np.floor(high) if self.discrete else middle


def normal_nodes(size: int = 129) -> tuple[Array, Array]:
    """Nodes and weights for E[f(z)], z ~ N(0, 1): the trapezoid rule, exponentially convergent."""
    z = np.linspace(-8, 8, size)
    weights = np.exp(-(z**2) / 2)
    return z, weights / weights.sum()
