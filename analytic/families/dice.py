"""The probabilities of a die's faces."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..core import arguments, scores, supports
from ..core.posterior import Posterior, element_names
from ..core.predictive import Predictive
from ..core.types import Array, Shape, Values


def _log_beta(a: Array) -> float:
    return special.gammaln(a).sum() - special.gammaln(a.sum())


def _from_here_on(x: Array) -> Array:
    """Σ_{j ≥ i} x[j], along the last axis."""
    return np.cumsum(x[..., ::-1], axis=-1)[..., ::-1]


@dataclass(frozen=True)
class Rolls:
    """Multinomial counts. Each is binomial given those before it, and the last is then fixed."""

    n: int
    p: Array

    def sample(self, rng: np.random.Generator) -> Array:
        return rng.multinomial(self.n, self.p)

    def whiten(self, y: Array, rng: np.random.Generator) -> Array:
        share = self.p / np.maximum(_from_here_on(self.p), scores.TINY)
        return scores.discrete(stats.binom(_from_here_on(y), share), y, rng)[..., :-1]

    def logpdf(self, y: Array) -> Array:
        each = special.xlogy(y, self.p) - special.gammaln(y + 1)
        return special.gammaln(self.n + 1) + each.sum(-1)


class Dice(Posterior):
    """Dirichlet(a). The density is that of all faces but the last."""

    def __init__(self, a: Array, log_evidence: float) -> None:
        self.a, self.log_evidence = a, log_evidence
        self.marginals = {"p": stats.beta(a, a.sum() - a)}
        self.supports = {"p": supports.SIMPLEX}

    @property
    def coordinates(self) -> list[str]:
        return element_names("p", (len(self.a) - 1,))

    def predictive(self, n_new: int = 10) -> Predictive:
        """How often each face shows in `n_new` further rolls: Dirichlet-multinomial."""
        m = arguments.count("n_new", n_new)
        return Predictive(
            self,
            stats.betabinom(m, self.a, self.a.sum() - self.a),
            lambda draws: Rolls(m, draws["p"]),
            supports.adding_to(m, supports.integers(0, m)),
        )

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        gammas = rng.standard_gamma(self.a, (*shape, len(self.a)))
        return {"p": gammas / gammas.sum(-1, keepdims=True)}

    def _logpdf(self, draws: Values) -> Array:
        return special.xlogy(self.a - 1, draws["p"]).sum(-1) - _log_beta(self.a)

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        # Stick breaking: each face's share of what is left is an independent Beta.
        p = np.maximum(draws["p"], scores.TINY)
        left = _from_here_on(p)
        share, rest = p[..., :-1] / left[..., :-1], left[..., 1:] / left[..., :-1]
        return scores.beta(self.a[:-1], _from_here_on(self.a)[1:], share, rest)


def dice(counts: ArrayLike, *, alpha: ArrayLike) -> Dice:
    """A die, from how often each face showed.

    p ~ Dirichlet(alpha)
    counts ~ Multinomial(Σ counts, p)

    The posterior is Dirichlet(alpha + counts).
    """
    counts = arguments.whole_numbers("counts", counts)
    if len(counts) < 2:
        raise ValueError(f"counts must cover at least 2 faces, but has {len(counts)}")
    alpha = arguments.one_each("alpha", arguments.positives("alpha", alpha), len(counts), "face")

    a = alpha + counts

    orderings = special.gammaln(counts.sum() + 1) - special.gammaln(counts + 1).sum()
    return Dice(a, orderings + _log_beta(a) - _log_beta(alpha))
