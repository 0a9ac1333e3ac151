"""A Gaussian mean that is known to lie in an interval."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ..core import arguments, supports
from ..core.marginals import Mixture
from ..core.posterior import Posterior
from ..core.predictive import Noise, Predictive
from ..core.truncated import TruncatedNormal
from ..core.types import Array, Shape, Values


class BoundedMean(Posterior):
    def __init__(self, y: Array, noise_sd: float, lower: float, upper: float) -> None:
        self.noise_sd = noise_sd
        self.theta = TruncatedNormal(y.mean(), noise_sd / np.sqrt(len(y)), lower, upper)
        self.marginals = {"theta": self.theta}
        self.supports = {"theta": supports.interval(lower, upper)}
        peak = stats.norm.logpdf(y, y.mean(), noise_sd).sum()
        volume = np.sqrt(2 * np.pi) * self.theta.scale / (upper - lower)
        self.log_evidence = peak + np.log(volume) + self.theta.log_mass

    def predictive(self) -> Predictive:
        """One further observation."""
        return Predictive(
            self,
            Mixture(self.theta.weights, stats.norm(self.theta.nodes[None], self.noise_sd)),
            lambda draws: Noise(draws["theta"][..., None], self.noise_sd),
        )

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        return {"theta": self.theta.sample(shape, rng)}

    def _logpdf(self, draws: Values) -> Array:
        return self.theta.logpdf(draws["theta"])

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        return self.theta.score(draws["theta"][..., None])


def bounded_mean(y: ArrayLike, *, noise_sd: float, lower: float, upper: float) -> BoundedMean:
    """A Gaussian mean between two bounds.

    theta ~ Uniform(lower, upper)
    y[i] ~ Normal(theta, noise_sd)

    The posterior is N(ȳ, σ²/n), cut to the interval.
    """
    y = arguments.finite("y", y, 1)
    lower, upper = arguments.number("lower", lower), arguments.number("upper", upper)
    if len(y) == 0:
        raise ValueError("y must have at least one value")
    if lower >= upper:
        raise ValueError(f"lower must be below upper, but they are {lower:g} and {upper:g}")
    return BoundedMean(y, arguments.positive("noise_sd", noise_sd), lower, upper)
