"""Bayesian linear regression with unknown noise: the normal-inverse-gamma posterior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..core import arguments, least_squares, scores, supports
from ..core.gaussian import Gaussian, GaussianPredictive, standard_logpdf
from ..core.posterior import Posterior
from ..core.predictive import Noise, Predictive
from ..core.types import Array, Shape, Values


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudentPredictive(Predictive):
    """A multivariate t, with `tail_index` degrees of freedom and the shape variance · unit.cov."""

    unit: GaussianPredictive
    variance: float

    @cached_property
    def cov(self) -> Array:
        df = self.tail_index
        return self.unit.cov * (self.variance * df / (df - 2) if df > 2 else np.nan)

    def logpdf(self, y: ArrayLike) -> Array:
        joint = stats.multivariate_t(self.unit.mean, self.variance * self.unit.cov, self.tail_index)
        return joint.logpdf(self.read(y))


class NormalInverseGamma(Posterior):
    """σ² ~ InverseGamma(a, b) and w | σ ~ N(w̄, σ² A⁻¹). `unit` is the latter at σ = 1."""

    def __init__(self, unit: Gaussian, a: float, b: float, log_evidence: float) -> None:
        self.unit, self.a, self.b, self.log_evidence = unit, a, b, log_evidence
        self._sigma = stats.gengamma(a, -2, scale=np.sqrt(b))
        self.marginals = {"w": self._student(unit.centre, unit.sd["w"]), "sigma": self._sigma}
        self.supports = {"sigma": supports.POSITIVE}
        self.tail_index = {"w": 2 * a, "sigma": 2 * a}

    def predictive(self, X_new: ArrayLike, *, noise: bool = True) -> StudentPredictive:
        """New observations, jointly Student t. `noise=False` gives the function X* w."""
        X_new = arguments.new_inputs(X_new, len(self.unit.root))
        unit = self.unit.observe(X_new, float(noise))
        return StudentPredictive(
            self,
            self._student(unit.mean, np.maximum(unit.sd, 1e-150)),
            lambda draws: Noise(draws["w"] @ X_new.T, noise * draws["sigma"][..., None]),
            tail_index=2 * self.a,
            unit=unit,
            variance=self.b / self.a,
        )

    @property
    def mode(self) -> Values:
        """The joint mode of the density in w and σ."""
        sigma = np.sqrt(2 * self.b / (2 * self.a + 1 + len(self.unit.root)))
        return {"w": self.unit.centre, "sigma": sigma}

    def _student(self, mean: Array, unit_sd: Array) -> stats.t:
        return stats.t(2 * self.a, mean, unit_sd * np.sqrt(self.b / self.a))

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        sigma = np.sqrt(self.b / rng.gamma(self.a, size=shape))
        z = rng.standard_normal((*shape, len(self.unit.root)))
        return {"w": self.unit.centre + sigma[..., None] * (z @ self.unit.factor.T), "sigma": sigma}

    def _logpdf(self, draws: Values) -> Array:
        sigma, root = draws["sigma"], self.unit.root
        given = standard_logpdf(self.unit.whiten(draws) / sigma[..., None])
        jacobian = np.log(np.diag(root)).sum() - len(root) * np.log(sigma)
        return self._sigma.logpdf(sigma) + given + jacobian

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        sigma = draws["sigma"][..., None]
        z_sigma = -scores.gamma(self.a, self.b / sigma**2)
        return np.concatenate([self.unit.whiten(draws) / sigma, z_sigma], axis=-1)


def linear_regression_unknown_noise(
    X: ArrayLike,
    y: ArrayLike,
    *,
    prior_mean: ArrayLike = 0,
    prior_cov: ArrayLike | None = None,
    noise_shape: float = 0,
    noise_scale: float = 0,
) -> NormalInverseGamma:
    """Linear regression with unknown noise. No intercept is added to X.

    p(sigma²) ∝ (sigma²)^(−noise_shape − 1) exp(−noise_scale / sigma²)
    w ~ MvNormal(prior_mean, covariance sigma² prior_cov), or density 1 if there is no prior_cov
    y[i] ~ Normal(X[i] · w, sigma)

    The posterior has σ² ~ InverseGamma(a, b) and w | σ ~ N(w̄, σ²A⁻¹), where w̄ and A are those of
    `linear_regression` at σ = 1, a = noise_shape + n/2 (less d/2 for a flat prior), and
    b = noise_scale + half the penalised sum of squares at w̄.
    The prior of σ² is normalised where it can be: when its shape and scale are both positive.
    """
    X, y = arguments.design(X, y)
    a0, b0 = (
        arguments.number("noise_shape", noise_shape),
        arguments.number("noise_scale", noise_scale),
    )
    if b0 < 0:
        raise ValueError(f"noise_scale must not be negative, but it is {b0:g}")
    n, d = X.shape

    fit = least_squares.solve(X, y, 1.0, prior_mean, prior_cov)
    a = a0 + (n - d if prior_cov is None else n) / 2
    b = b0 + fit.misfit / 2

    if a <= 0:
        raise ValueError(
            f"y has too few values ({n}) for noise_shape={a0:g}: there is no posterior"
        )
    if b0 == 0 and fit.misfit <= 1e-28 * (y @ y):
        raise ValueError(
            "X fits y exactly, so there is no posterior unless noise_scale is positive"
        )
    log_prior = a0 * np.log(b0) - special.gammaln(a0) if a0 > 0 and b0 > 0 else 0.0
    log_evidence = (
        log_prior + special.gammaln(a) - a * np.log(b) + fit.log_volume - n / 2 * np.log(2 * np.pi)
    )
    return NormalInverseGamma(Gaussian("w", fit.mean, fit.root, np.nan), a, b, log_evidence)
