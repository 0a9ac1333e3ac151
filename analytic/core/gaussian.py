"""The Gaussian posterior that several families share, and its linear predictive."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, stats

from .posterior import Posterior
from .predictive import CorrelatedNoise, Noise, Predictive
from .types import Array, Shape, Values


def standard_logpdf(z: Array) -> Array:
    """The log density of N(0, I), over the last axis."""
    return -(np.einsum("...i,...i->...", z, z) + z.shape[-1] * np.log(2 * np.pi)) / 2


def _times(upper: Array, rows: Array) -> Array:
    """`rows @ upper.T`, in half the work because the matrix is triangular. It overwrites `rows`."""
    return linalg.blas.dtrmm(1, upper, rows.T, overwrite_b=1).T if len(rows) else rows


class Gaussian(Posterior):
    """N(mean, A⁻¹) for one variable, given an upper triangular root of the precision: RᵀR = A."""

    def __init__(self, name: str, mean: Array, root: Array, log_evidence: float) -> None:
        self.name, self.root, self.log_evidence = name, np.asfortranarray(root), log_evidence
        self.centre = np.atleast_1d(mean)
        #: factor · factorᵀ is the covariance.
        self.factor = linalg.solve_triangular(root, np.eye(len(root)))
        sd = np.linalg.norm(self.factor, axis=1).reshape(np.shape(mean))
        self.marginals = {name: stats.norm(mean, sd)}

    @cached_property
    def cov(self) -> Array:
        return self.factor @ self.factor.T

    def observe(self, X: Array, noise: Array | float) -> "GaussianPredictive":
        """The distribution of Xw + ε. `noise` is the sd of ε, or the factor of its covariance."""
        return GaussianPredictive.of(self, X, noise)

    def vector(self, draws: Values) -> Array:
        return draws[self.name] if self.shapes[self.name] else draws[self.name][..., None]

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        z = rng.standard_normal((int(np.prod(shape)), len(self.root)))
        return {
            self.name: (self.centre + _times(self.factor, z)).reshape(
                shape + self.shapes[self.name]
            )
        }

    def _logpdf(self, draws: Values) -> Array:
        return standard_logpdf(self._standardise(draws)) + np.log(np.diag(self.root)).sum()

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        return self._standardise(draws)

    def _standardise(self, draws: Values) -> Array:
        offsets = self.vector(draws) - self.centre
        return _times(self.root, offsets.reshape(-1, len(self.root))).reshape(offsets.shape)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GaussianPredictive(Predictive):
    """N(X w̄, X A⁻¹ Xᵀ + noise): jointly Gaussian, because the new points share one w."""

    #: spread · spreadᵀ is X A⁻¹ Xᵀ.
    spread: Array
    noise: Array | float

    @classmethod
    def of(cls, posterior: Gaussian, X: Array, noise: Array | float) -> "GaussianPredictive":
        spread = linalg.solve_triangular(posterior.root, X.T, trans="T").T
        correlated = np.ndim(noise) == 2
        variance = (spread**2).sum(1) + (np.square(noise).sum(1) if correlated else noise**2)
        # SciPy has no Gaussian of sd 0, which is what the function has at x = 0.
        sd = np.maximum(np.sqrt(variance), 1e-300)

        def given(draws: Values) -> Noise | CorrelatedNoise:
            mean = posterior.vector(draws) @ X.T
            return CorrelatedNoise(mean, np.asarray(noise)) if correlated else Noise(mean, noise)

        return cls(
            posterior, stats.norm(X @ posterior.centre, sd), given, spread=spread, noise=noise
        )

    @cached_property
    def cov(self) -> Array:
        noise = np.asarray(self.noise)
        added = noise @ noise.T if noise.ndim else noise**2 * np.eye(len(self.spread))
        return self.spread @ self.spread.T + added

    def logpdf(self, y: ArrayLike) -> Array:
        joint = stats.multivariate_normal(self.mean, self.cov, allow_singular=True)
        return joint.logpdf(self.read(y))
