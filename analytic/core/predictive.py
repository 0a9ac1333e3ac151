"""Posterior predictive distributions: p(y* | data) = ∫ p(y* | θ) p(θ | data) dθ."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import arguments, scores
from .marginals import Marginal
from .posterior import Posterior, moment, quantiles
from .supports import REAL, Support
from .types import Array, Seed, Shape, Values

LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class Likelihood(Protocol):
    """p(y* | θ) for a batch of θ, with the new observations on the last axis."""

    def sample(self, rng: np.random.Generator) -> Array: ...
    def whiten(self, y: Array, rng: np.random.Generator) -> Array: ...
    def logpdf(self, y: Array) -> Array: ...


@dataclass(frozen=True)
class Noise:
    """y* = mean + sd · ε, with independent standard normal ε."""

    mean: Array
    sd: Array | float

    def sample(self, rng: np.random.Generator) -> Array:
        return rng.normal(self.mean, self.sd)

    def whiten(self, y: Array, rng: np.random.Generator) -> Array:
        return (y - self.mean) / self.sd

    def logpdf(self, y: Array) -> Array:
        z = (y - self.mean) / self.sd
        return -(z**2 / 2 + np.log(self.sd) + LOG_ROOT_TWO_PI).sum(-1)


@dataclass(frozen=True)
class CorrelatedNoise:
    """y* = mean + factor · ε, for a lower triangular factor or a batch of them."""

    mean: Array
    factor: Array

    def sample(self, rng: np.random.Generator) -> Array:
        return self.mean + (self.factor @ rng.standard_normal((*self.mean.shape, 1)))[..., 0]

    def whiten(self, y: Array, rng: np.random.Generator) -> Array:
        return self._standardise(y)

    def logpdf(self, y: Array) -> Array:
        sds = np.diagonal(self.factor, axis1=-2, axis2=-1)
        return -(self._standardise(y) ** 2 / 2 + np.log(sds) + LOG_ROOT_TWO_PI).sum(-1)

    def _standardise(self, y: Array) -> Array:
        return (np.linalg.inv(self.factor) @ (y - self.mean)[..., None])[..., 0]


@dataclass(frozen=True)
class Counts:
    """Independent counts from a frozen SciPy distribution."""

    distribution: Any

    def sample(self, rng: np.random.Generator) -> Array:
        shape = np.shape(self.distribution.mean())
        return self.distribution.rvs(size=shape, random_state=rng)

    def whiten(self, y: Array, rng: np.random.Generator) -> Array:
        return scores.discrete(self.distribution, y, rng)

    def logpdf(self, y: Array) -> Array:
        return self.distribution.logpmf(y).sum(-1)


@dataclass(frozen=True, eq=False, repr=False)
class Predictive:
    """The distribution of a vector of new observations."""

    posterior: Posterior
    marginal: Marginal
    given: Callable[[Values], Likelihood]
    support: Support = REAL
    tail_index: float = np.inf

    @cached_property
    def mean(self) -> Array:
        return moment(self.marginal, 1, self.tail_index)

    @cached_property
    def sd(self) -> Array:
        return moment(self.marginal, 2, self.tail_index)

    def quantile(self, q: ArrayLike) -> Array:
        return quantiles(self.marginal, q, 1)

    def sample(self, shape: int | Shape = (), rng: Seed = None) -> Array:
        rng = np.random.default_rng(rng)
        return self.given(self.posterior.sample(shape, rng)).sample(rng)

    def read(self, y: ArrayLike) -> Array:
        """New observations as floats, with one column each."""
        y = arguments.floats("predictive", y)
        if y.shape[-1:] != self.mean.shape:
            raise ValueError(
                f"predictive must have {len(self.mean)} new observations on its last axis, "
                f"but has shape {y.shape}"
            )
        return y

    def residuals(self, y: ArrayLike, draws: Mapping[str, ArrayLike], rng: Seed = None) -> Array:
        """Whiten y given the draws that produced it: N(0, 1), and independent of those draws."""
        given = self.given({name: np.asarray(draws[name]) for name in self.posterior.shapes})
        return given.whiten(self.read(y), np.random.default_rng(rng))

    def __repr__(self) -> str:
        with np.printoptions(precision=4, threshold=8):
            return f"<{type(self).__name__} mean {self.mean}, sd {self.sd}>"
