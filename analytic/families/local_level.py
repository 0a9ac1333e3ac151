"""A random walk seen through noise."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, stats

from ..core import arguments
from ..core.gaussian import standard_logpdf
from ..core.posterior import Posterior
from ..core.predictive import CorrelatedNoise, Predictive
from ..core.types import Array, Shape, Values


class LocalLevel(Posterior):
    """N(centre, A⁻¹) with a tridiagonal A. Its root R is bidiagonal, so all work is linear in n."""

    def __init__(self, y: Array, noise_sd: float, step_sd: float, m0: float, sd0: float) -> None:
        self.noise_sd, self.step_sd = noise_sd, step_sd
        n = len(y)
        bands = np.stack([np.full(n, -1 / step_sd**2), np.full(n, 1 / noise_sd**2)])
        bands[1, 1:] += 1 / step_sd**2
        bands[1, :-1] += 1 / step_sd**2
        bands[1, 0] += 1 / sd0**2
        self._root = linalg.cholesky_banded(bands)
        self.centre = m0 + linalg.cho_solve_banded((self._root, False), (y - m0) / noise_sd**2)

        above, diagonal = self._root
        variance = 1 / diagonal**2
        for t in range(n - 2, -1, -1):
            variance[t] += (above[t + 1] / diagonal[t]) ** 2 * variance[t + 1]
        self.marginals = {"level": stats.norm(self.centre, np.sqrt(variance))}
        # Bayes' rule at one point: p(y) = p(level) p(y | level) / p(level | y).
        self.log_evidence = float(
            stats.norm.logpdf(self.centre[0], m0, sd0)
            + stats.norm.logpdf(np.diff(self.centre), 0, step_sd).sum()
            + stats.norm.logpdf(y, self.centre, noise_sd).sum()
            - self._logpdf({"level": self.centre})
        )

    def predictive(self, n_new: int = 3) -> Predictive:
        """The next `n_new` observations. They depend on the last level alone."""
        ahead = np.arange(1, arguments.count("n_new", n_new) + 1)
        cov = self.step_sd**2 * np.minimum.outer(ahead, ahead) + self.noise_sd**2 * np.eye(
            len(ahead)
        )
        factor, ones = np.linalg.cholesky(cov), np.ones(len(ahead))
        return Predictive(
            self,
            stats.norm(self.centre[-1], np.sqrt(self.sd["level"][-1] ** 2 + np.diag(cov))),
            lambda draws: CorrelatedNoise(draws["level"][..., -1:] * ones, factor),
        )

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        # Solve R x = z backwards in time, for all the draws at once.
        above, diagonal = self._root
        x = rng.standard_normal((len(diagonal), int(np.prod(shape))))
        x /= diagonal[:, None]
        for t in range(len(x) - 2, -1, -1):
            x[t] -= above[t + 1] / diagonal[t] * x[t + 1]
        x += self.centre[:, None]
        return {"level": x.T.reshape(*shape, len(x))}

    def _logpdf(self, draws: Values) -> Array:
        return standard_logpdf(self._standardise(draws)) + np.log(self._root[1]).sum()

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        return self._standardise(draws)

    def _standardise(self, draws: Values) -> Array:
        offsets = draws["level"] - self.centre
        z = offsets * self._root[1]
        z[..., :-1] += offsets[..., 1:] * self._root[0, 1:]
        return z


def local_level(
    y: ArrayLike, *, noise_sd: float, step_sd: float, prior_mean: float, prior_sd: float
) -> LocalLevel:
    """A level that wanders, measured with noise.

    the first level ~ Normal(prior_mean, prior_sd)
    level[t] ~ Normal(level[t − 1], step_sd)
    y[t] ~ Normal(level[t], noise_sd)

    The posterior is Gaussian, and its precision is tridiagonal.
    """
    y = arguments.finite("y", y, 1)
    if len(y) < 2:
        raise ValueError(f"y must have at least 2 values, but has {len(y)}")
    return LocalLevel(
        y,
        arguments.positive("noise_sd", noise_sd),
        arguments.positive("step_sd", step_sd),
        arguments.number("prior_mean", prior_mean),
        arguments.positive("prior_sd", prior_sd),
    )
