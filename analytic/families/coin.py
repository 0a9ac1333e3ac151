"""The probability of heads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..core import arguments, scores, supports
from ..core.posterior import Posterior
from ..core.predictive import Counts, Predictive
from ..core.types import Array, Shape, Values


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Heads(Predictive):
    """The number of heads in `flips` further flips: Beta-binomial."""

    flips: int
    a: float
    b: float

    def pmf(self, heads: ArrayLike) -> Array:
        return stats.betabinom.pmf(heads, self.flips, self.a, self.b)

    def read(self, y: ArrayLike) -> Array:
        """The count of heads, from that count or from the flips themselves."""
        y = arguments.floats("predictive", y)
        if y.shape[-1:] == (self.flips,):
            # A flip that is neither 0 nor 1 must not hide in the sum.
            y = np.where((y == 0) | (y == 1), y, np.inf).sum(-1, keepdims=True)
        return super().read(y)


class Coin(Posterior):
    """Beta(a, b)."""

    def __init__(self, a: float, b: float, log_evidence: float) -> None:
        self.a, self.b, self.log_evidence = a, b, log_evidence
        self.marginals = {"theta": stats.beta(a, b)}
        self.supports = {"theta": supports.interval(0, 1)}

    def predictive(self, n_new: int = 10) -> Heads:
        """The number of heads in `n_new` further flips, BetaBinomial(n_new, a, b)."""
        m = arguments.count("n_new", n_new)
        return Heads(
            self,
            stats.betabinom([m], self.a, self.b),
            lambda draws: Counts(stats.binom(m, draws["theta"][..., None])),
            supports.integers(0, m),
            flips=m,
            a=self.a,
            b=self.b,
        )

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        return {"theta": rng.beta(self.a, self.b, shape)}

    def _logpdf(self, draws: Values) -> Array:
        return stats.beta.logpdf(draws["theta"], self.a, self.b)

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        given = draws["theta"][..., None]
        theta = np.clip(given, scores.TINY, np.nextafter(1, 0))
        z = scores.beta(self.a, self.b, theta, 1 - theta)
        return scores.spread(z, np.sign(given - theta), rng)


def coin(flips: ArrayLike, *, alpha: float, beta: float) -> Coin:
    """A coin with an unknown probability of heads.

    theta ~ Beta(alpha, beta)
    flips[i] ~ Bernoulli(theta)

    After k heads in n flips the posterior is Beta(alpha + k, beta + n − k).
    """
    flips = arguments.zeros_and_ones("flips", flips)
    alpha, beta = arguments.positive("alpha", alpha), arguments.positive("beta", beta)

    heads = float(flips.sum())
    a, b = alpha + heads, beta + (len(flips) - heads)

    return Coin(a, b, log_evidence=special.betaln(a, b) - special.betaln(alpha, beta))
