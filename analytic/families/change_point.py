"""Poisson counts whose rate changes once."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..core import arguments, scores, supports
from ..core.marginals import Mixture
from ..core.posterior import Posterior
from ..core.predictive import Counts, Predictive
from ..core.types import Array, Shape, Values
from .poisson_rate import gamma_log_integral


class ChangePoint(Posterior):
    """P(switch = k) = weights[k − 1]; given k, rate[j] ~ Gamma(a[k − 1, j], b[k − 1, j])."""

    def __init__(self, a: Array, b: Array, log_masses: Array) -> None:
        self.a, self.b, self.log_evidence = a, b, special.logsumexp(log_masses)
        self._log_weights = log_masses - self.log_evidence
        self.weights = special.softmax(log_masses)
        self.marginals = {
            "switch": stats.rv_discrete(values=(np.arange(1, len(a) + 1), self.weights)),
            "rate": Mixture(self.weights, stats.gamma(a.T, scale=1 / b.T)),
        }
        self.supports = {"switch": supports.integers(1, len(a)), "rate": supports.NON_NEGATIVE}

    def predictive(self) -> Predictive:
        """The next count, at the later rate: a mixture of negative binomials."""
        a, b = self.a.T[1:], self.b.T[1:]
        return Predictive(
            self,
            Mixture(self.weights, stats.nbinom(a, b / (b + 1)), discrete=True),
            lambda draws: Counts(stats.poisson(draws["rate"][..., 1:])),
            supports.integers(0),
        )

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        row = np.asarray(rng.choice(len(self.a), shape, p=self.weights))
        return {"switch": row + 1, "rate": rng.gamma(self.a[row], 1 / self.b[row])}

    def _logpdf(self, draws: Values) -> Array:
        row = draws["switch"].astype(int) - 1
        rates = stats.gamma.logpdf(draws["rate"], self.a[row], scale=1 / self.b[row])
        return self._log_weights[row] + rates.sum(-1)

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        row = draws["switch"].astype(int) - 1
        before = np.append(0, np.cumsum(self.weights))[row]
        after = np.append(np.cumsum(self.weights[::-1])[::-1], 0)[row + 1]
        u, mass = rng.random(np.shape(row)), self.weights[row]
        z_switch = scores.from_tails(before + u * mass, after + (1 - u) * mass)
        x = self.b[row] * draws["rate"]
        z_rate = scores.spread(scores.gamma(self.a[row], x), np.where(x < scores.TINY, -1, 0), rng)
        return np.concatenate([z_switch[..., None], z_rate], axis=-1)


def change_point(counts: ArrayLike, *, alpha: float, beta: float) -> ChangePoint:
    """Counts whose rate changes once. The first `switch` of them have the first rate.

    switch ~ DiscreteUniform(1, n − 1)
    rate[j] ~ Gamma(shape alpha, rate beta), for two rates
    counts[i] ~ Poisson(the first rate for the first `switch` counts, the second after them)

    Given the switch, each side is a `poisson_rate`. The switch is enumerated.
    """
    counts = arguments.whole_numbers("counts", counts)
    alpha, beta = arguments.positive("alpha", alpha), arguments.positive("beta", beta)
    n = len(counts)
    if n < 3:
        raise ValueError(f"counts must have at least 3 values, but has {n}")

    k, early = np.arange(1, n), np.cumsum(counts)[:-1]
    a = alpha + np.column_stack([early, counts.sum() - early])
    b = beta + np.column_stack([k, n - k])

    log_ratios = (gamma_log_integral(a, b) - gamma_log_integral(alpha, beta)).sum(1)
    return ChangePoint(a, b, log_ratios - special.gammaln(counts + 1).sum() - np.log(n - 1))
