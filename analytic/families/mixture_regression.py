"""Linear regression under a mixture of Gaussian priors."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..core import arguments, scores
from ..core.marginals import Mixture
from ..core.posterior import Posterior
from ..core.predictive import Predictive
from ..core.types import Array, Shape, Values
from .linear_regression import LinearRegression, linear_regression


class MixtureRegression(Posterior):
    """Σₖ weights[k] · modes[k], where each mode is the posterior of one plain regression."""

    def __init__(self, log_masses: Array, modes: list[LinearRegression]) -> None:
        self.modes, self.log_evidence = modes, special.logsumexp(log_masses)
        self._log_weights = log_masses - self.log_evidence
        self.weights = np.exp(self._log_weights)
        self.marginals = {"w": self._mix([m.centre for m in modes], [m.sd["w"] for m in modes])}

    def predictive(self, X_new: ArrayLike) -> Predictive:
        """New observations: the same mixture of the modes' predictives."""
        parts = [mode.predictive(X_new) for mode in self.modes]
        marginal = self._mix([p.mean for p in parts], [p.sd for p in parts])
        return Predictive(self, marginal, parts[0].given)

    def memberships(self, draws: Values) -> Array:
        return special.softmax(self._log_terms(draws), axis=-1)

    def _log_terms(self, draws: Values) -> Array:
        return np.stack([mode.logpdf(draws) for mode in self.modes], axis=-1) + self._log_weights

    def _mix(self, means: list[Array], sds: list[Array]) -> Mixture:
        return Mixture(self.weights, stats.norm(np.stack(means, -1), np.stack(sds, -1)))

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        chosen = np.asarray(rng.choice(len(self.modes), shape, p=self.weights))
        w = np.empty(shape + self.shapes["w"])
        for k, mode in enumerate(self.modes):
            w[chosen == k] = mode.sample(int(np.sum(chosen == k)), rng)["w"]
        return {"w": w}

    def _logpdf(self, draws: Values) -> Array:
        return special.logsumexp(self._log_terms(draws), axis=-1)

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        # Each coefficient, given the later ones, is a mixture whose weights those have updated.
        z = np.stack([mode.whiten(draws) for mode in self.modes], axis=-1)
        terms = np.stack([np.log(np.diag(mode.root)) for mode in self.modes], axis=-1) - z**2 / 2
        later = np.cumsum(terms[..., ::-1, :], axis=-2)[..., ::-1, :] - terms
        weights = special.softmax(self._log_weights + later, axis=-1)
        below, above = (np.einsum("...k,...k->...", weights, special.ndtr(s)) for s in (z, -z))
        return scores.from_tails(below, above)


def mixture_regression(
    X: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    prior_weights: ArrayLike,
    prior_means: ArrayLike,
    prior_sds: ArrayLike,
) -> MixtureRegression:
    """Linear regression whose prior has several modes, one for each row of prior_means.

    w ~ Σₖ prior_weights[k] · MvNormal(prior_means[k], covariance prior_sds[k]² I)
    y[i] ~ Normal(X[i] · w, noise_sd)

    Each component is updated as in `linear_regression`, and reweighted by its own evidence.
    """
    X, y = arguments.design(X, y)
    weights = arguments.positives("prior_weights", prior_weights, 1)
    if abs(weights.sum() - 1) > 1e-9:
        raise ValueError(f"prior_weights must add up to 1, but add up to {weights.sum():g}")
    means, shape = arguments.finite("prior_means", prior_means, 2), (len(weights), X.shape[1])
    if means.shape != shape:
        raise ValueError(f"prior_means must have shape {shape}, but has shape {means.shape}")
    sds = arguments.positives("prior_sds", prior_sds)
    sds = arguments.one_each("prior_sds", sds, len(weights), "component")

    modes = [
        linear_regression(X, y, noise_sd=noise_sd, prior_mean=mean, prior_cov=sd**2)
        for mean, sd in zip(means, sds, strict=True)
    ]
    return MixtureRegression(np.log(weights) + [mode.log_evidence for mode in modes], modes)
