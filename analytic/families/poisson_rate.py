"""The rate of a Poisson process."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..core import arguments, scores, supports
from ..core.posterior import Posterior
from ..core.predictive import Counts, Predictive
from ..core.types import Array, Shape, Values


def gamma_log_integral(a: Array | float, b: Array | float) -> Array:
    """log ∫ λ^(a − 1) exp(−bλ) dλ."""
    return special.gammaln(a) - a * np.log(b)


class PoissonRate(Posterior):
    """Gamma(shape a, rate b)."""

    def __init__(self, a: float, b: float, log_evidence: float) -> None:
        self.a, self.b, self.log_evidence = a, b, log_evidence
        self.marginals = {"rate": stats.gamma(a, scale=1 / b)}
        self.supports = {"rate": supports.NON_NEGATIVE}

    def predictive(self, n_new: int = 2) -> Predictive:
        """`n_new` further counts, each negative binomial."""
        ones = np.ones(arguments.count("n_new", n_new))
        return Predictive(
            self,
            stats.nbinom(self.a * ones, self.b / (self.b + 1)),
            lambda draws: Counts(stats.poisson(draws["rate"][..., None] * ones)),
            supports.integers(0),
        )

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        return {"rate": rng.gamma(self.a, 1 / self.b, shape)}

    def _logpdf(self, draws: Values) -> Array:
        return stats.gamma.logpdf(draws["rate"], self.a, scale=1 / self.b)

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        x = self.b * draws["rate"][..., None]
        return scores.spread(scores.gamma(self.a, x), np.where(x < scores.TINY, -1, 0), rng)


def poisson_rate(counts: ArrayLike, *, alpha: float, beta: float) -> PoissonRate:
    """The rate behind a list of counts.

    rate ~ Gamma(shape alpha, rate beta)
    counts[i] ~ Poisson(rate)

    The posterior is Gamma(alpha + Σ counts, beta + n).
    """
    counts = arguments.whole_numbers("counts", counts)
    alpha, beta = arguments.positive("alpha", alpha), arguments.positive("beta", beta)

    a, b = alpha + counts.sum(), beta + len(counts)

    log_ratio = gamma_log_integral(a, b) - gamma_log_integral(alpha, beta)
    return PoissonRate(a, b, float(log_ratio - special.gammaln(counts + 1).sum()))
