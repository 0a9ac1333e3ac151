"""Group means with a shared prior: the eight schools model."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ..core import arguments, supports
from ..core.gaussian import standard_logpdf
from ..core.marginals import Mixture
from ..core.posterior import Posterior
from ..core.predictive import Noise, Predictive
from ..core.quadrature import ScaleDistribution
from ..core.types import Array, Shape, Values

MAX_GROUPS = 2000


class HierarchicalMeans(Posterior):
    """Given tau everything is Gaussian, so only tau needs quadrature."""

    def __init__(self, y: Array, noise_sd: Array, mean_sd: float, spread_scale: float) -> None:
        self.y, self.noise_sd, self.mean_sd, self.spread_scale = y, noise_sd, mean_sd, spread_scale
        self.tau = ScaleDistribution(self._log_joint, guess=spread_scale)
        self.log_evidence = self.tau.log_integral
        #: An upper estimate of the error in tau's normal score, and so in its CDF.
        self.quadrature_error = self.tau.error
        self.marginals = {
            "mu": Mixture(self.tau.weights, stats.norm(*self._mu_given(self.tau.nodes))),
            "tau": self.tau,
            "theta": self._theta_plus_noise(0.0),
        }
        self.supports = {"tau": supports.POSITIVE}
        self.tail_index = {"tau": len(y) + 1}

    def predictive(self) -> Predictive:
        """One further observation of each group, with the same noise."""
        marginal = self._theta_plus_noise(self.noise_sd)
        return Predictive(self, marginal, lambda draws: Noise(draws["theta"], self.noise_sd))

    def _mu_given(self, tau: Array) -> tuple[Array, Array]:
        """Mean and sd of mu | tau, y. With theta integrated out, y[j] ~ N(mu, σⱼ² + τ²)."""
        weights = 1 / (self.noise_sd**2 + tau[..., None] ** 2)
        precision = weights.sum(-1) + 1 / self.mean_sd**2
        return weights @ self.y / precision, precision**-0.5

    def _theta_given(self, mu: Array, tau: Array) -> tuple[Array, Array]:
        """Mean and sd of theta | mu, tau, y."""
        mu, tau = mu[..., None], tau[..., None]
        trust = tau**2 / (tau**2 + self.noise_sd**2)
        return mu + trust * (self.y - mu), self.noise_sd * np.sqrt(trust)

    def _log_joint(self, tau: Array) -> Array:
        """log p(tau, y), as p(tau) p(mu) p(y | mu, tau) / p(mu | tau, y) at the mean of mu."""
        mu, mu_sd = self._mu_given(tau)
        sd = np.hypot(self.noise_sd, tau[..., None])
        return (
            stats.halfcauchy.logpdf(tau, scale=self.spread_scale)
            + np.log(mu_sd / self.mean_sd)
            - (mu / self.mean_sd) ** 2 / 2
            + standard_logpdf((self.y - mu[..., None]) / sd)
            - np.log(sd).sum(-1)
        )

    def _theta_plus_noise(self, noise_sd: Array | float) -> Mixture:
        tau = self.tau.nodes
        mu, mu_sd = self._mu_given(tau)
        mean, sd = self._theta_given(mu, tau)
        through_mu = (1 - (sd / self.noise_sd) ** 2) * mu_sd[:, None]
        total_sd = np.sqrt(sd**2 + through_mu**2 + noise_sd**2)
        return Mixture(self.tau.weights, stats.norm(mean.T, total_sd.T))

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        tau = np.asarray(self.tau.from_score(rng.standard_normal(shape)))
        mu = np.asarray(rng.normal(*self._mu_given(tau)))
        return {"mu": mu, "tau": tau, "theta": rng.normal(*self._theta_given(mu, tau))}

    def _logpdf(self, draws: Values) -> Array:
        mu, tau = draws["mu"], draws["tau"]
        return (
            self._log_joint(tau)
            - self.log_evidence
            + stats.norm.logpdf(mu, *self._mu_given(tau))
            + stats.norm.logpdf(draws["theta"], *self._theta_given(mu, tau)).sum(-1)
        )

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        mu, tau = draws["mu"], draws["tau"]
        mu_mean, mu_sd = self._mu_given(tau)
        mean, sd = self._theta_given(mu, tau)
        top = np.stack([(mu - mu_mean) / mu_sd, self.tau.score(tau)], axis=-1)
        return np.concatenate([top, (draws["theta"] - mean) / sd], axis=-1)


def hierarchical_means(
    y: ArrayLike, *, noise_sd: ArrayLike, mean_sd: float, spread_scale: float, centred: bool = False
) -> HierarchicalMeans:
    """One noisy measurement of each of several related means.

    mu ~ Normal(0, mean_sd)
    tau ~ HalfCauchy(spread_scale)
    theta[j] ~ Normal(mu, tau)
    y[j] ~ Normal(theta[j], noise_sd[j])

    p(tau | y) is integrated numerically, with an error under 1e-8; the rest is Gaussian given tau.
    `centred` chooses how the PyMC model is written, and has no effect on the posterior.
    """
    y = arguments.finite("y", y, 1)
    if not 1 <= len(y) <= MAX_GROUPS:
        raise ValueError(f"y must have from 1 to {MAX_GROUPS:,} groups, but has {len(y):,}")
    return HierarchicalMeans(
        y,
        arguments.one_each("noise_sd", arguments.positives("noise_sd", noise_sd), len(y), "group"),
        arguments.positive("mean_sd", mean_sd),
        arguments.positive("spread_scale", spread_scale),
    )
