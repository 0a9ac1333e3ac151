"""Two Gaussian means whose order is known."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ..core import arguments, supports
from ..core.marginals import Mixture
from ..core.posterior import Posterior
from ..core.predictive import Noise, Predictive
from ..core.truncated import TruncatedNormal
from ..core.types import Array, Shape, Values
from .gaussian_mean import GaussianMean, gaussian_mean

SIDES = np.array([-0.5, 0.5])


class OrderedMeans(Posterior):
    """theta = middle ∓ gap/2, with a Gaussian middle and an independent, truncated gap."""

    def __init__(self, low: GaussianMean, high: GaussianMean) -> None:
        self.noise_sd, sd = low.noise_sd, float(low.sd["theta"])
        m0, m1 = float(low.mean["theta"]), float(high.mean["theta"])
        self.middle, self.middle_sd = (m0 + m1) / 2, sd / np.sqrt(2)
        self.gap = TruncatedNormal(m1 - m0, sd * np.sqrt(2), 0, np.inf)
        self.log_evidence = low.log_evidence + high.log_evidence + self.gap.log_mass + np.log(2)
        self.marginals = {"theta": self._theta_plus_noise(0.0)}
        self.supports = {"theta": supports.ORDERED}

    def predictive(self) -> Predictive:
        """One further observation of each mean."""
        marginal = self._theta_plus_noise(self.noise_sd)
        return Predictive(self, marginal, lambda draws: Noise(draws["theta"], self.noise_sd))

    def _theta_plus_noise(self, noise_sd: float) -> Mixture:
        means = self.middle + np.outer(SIDES, self.gap.nodes)
        return Mixture(self.gap.weights, stats.norm(means, np.hypot(self.middle_sd, noise_sd)))

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        middle = rng.normal(self.middle, self.middle_sd, (*shape, 1))
        return {"theta": middle + SIDES * self.gap.sample((*shape, 1), rng)}

    def _logpdf(self, draws: Values) -> Array:
        low, high = np.moveaxis(draws["theta"], -1, 0)
        middle = stats.norm.logpdf((low + high) / 2, self.middle, self.middle_sd)
        return middle + self.gap.logpdf(high - low)

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        low, high = np.moveaxis(draws["theta"], -1, 0)
        z_middle = ((low + high) / 2 - self.middle) / self.middle_sd
        return np.stack([z_middle, self.gap.score(high - low)], axis=-1)


def ordered_means(
    y: ArrayLike, *, noise_sd: float, prior_mean: float, prior_sd: float
) -> OrderedMeans:
    """Two means, the first of them the smaller. y has a column for each.

    theta ~ two draws of Normal(prior_mean, prior_sd), sorted
    y[i, j] ~ Normal(theta[j], noise_sd)

    The posterior is a `gaussian_mean` for each column, cut to theta[0] ≤ theta[1].
    """
    y = arguments.finite("y", y, 2)
    if y.shape[1] != 2:
        raise ValueError(f"y must have two columns, but has shape {y.shape}")
    low, high = (
        gaussian_mean(column, noise_sd=noise_sd, prior_mean=prior_mean, prior_sd=prior_sd)
        for column in y.T
    )
    return OrderedMeans(low, high)
