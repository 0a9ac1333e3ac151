"""A multivariate Gaussian with unknown mean and covariance: the normal-inverse-Wishart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ..core import arguments, scores, supports
from ..core.gaussian import standard_logpdf
from ..core.marginals import Mixture, normal_nodes
from ..core.posterior import Posterior, element_names
from ..core.predictive import CorrelatedNoise, Predictive
from ..core.types import Array, Shape, Values


def _log_det(factor: Array) -> Array:
    """log |LLᵀ| for triangular L."""
    return 2 * np.log(np.diagonal(factor, axis1=-2, axis2=-1)).sum(-1)


def _log_integral(df: float, factor: Array) -> float:
    """log of the inverse Wishart's normalising constant."""
    p = len(factor)
    return special.multigammaln(df / 2, p) + df / 2 * (p * np.log(2) - _log_det(factor))


@dataclass(frozen=True)
class CovarianceEntries:
    """The marginals of Σ ~ InverseWishart(Ψ), where `df` is ν − p + 1.

    Σᵢᵢ = Ψᵢᵢ / χ²(df), and Σᵢⱼ is Σᵢᵢ times an independent Student t regression slope.
    """

    df: float
    scale: Array

    def mean(self) -> Array:
        return self.scale / (self.df - 2)

    def std(self) -> Array:
        df, diagonal = self.df, np.diag(self.scale)
        top = df * self.scale**2 + (df - 2) * np.outer(diagonal, diagonal)
        return np.sqrt(top / ((df - 1) * (df - 2) ** 2 * (df - 4)))

    def ppf(self, q: Array) -> Array:
        df, diagonal = self.df, np.diag(self.scale)
        i, j = np.tril_indices(len(diagonal), -1)
        between = self.scale[i, j]
        spread = np.sqrt((diagonal[i] * diagonal[j] - between**2) / (df + 1))
        # The nearer the correlation is to ±1, the sharper the integrand.
        sharpness = np.max(np.abs(between) / spread / np.sqrt(df), initial=1.0)
        z, weights = normal_nodes(int(min(64 * sharpness + 65, 8193)))
        chi2 = np.where(
            z < 0, stats.chi2.ppf(special.ndtr(z), df), stats.chi2.isf(special.ndtr(-z), df)
        )
        entries = Mixture(weights, stats.t(df + 1, between[:, None] / chi2, spread[:, None] / chi2))
        out = stats.invgamma.ppf(q, df / 2, scale=np.add.outer(diagonal, diagonal) / 4)
        out[..., i, j] = out[..., j, i] = entries.ppf(q[..., 0])
        return out


class NormalInverseWishart(Posterior):
    """Σ ~ InverseWishart(df, Ψ) and μ | Σ ~ N(centre, Σ / count). Densities use Σ's lower half."""

    def __init__(
        self, centre: Array, count: float, df: float, scale: Array, log_evidence: float
    ) -> None:
        self.centre, self.count, self.df, self.log_evidence = centre, count, df, log_evidence
        self.scale, self.factor = scale, np.linalg.cholesky(scale)
        self._t_df = df - len(centre) + 1
        self._bartlett_df = self._t_df + np.arange(len(centre))
        self.marginals = {
            "mu": self._student(1 / count),
            "cov": CovarianceEntries(self._t_df, scale),
        }
        self.supports = {"cov": supports.POSITIVE_DEFINITE}
        self.tail_index = {"mu": self._t_df, "cov": self._t_df / 2}

    @property
    def coordinates(self) -> list[str]:
        lower = zip(*np.tril_indices(len(self.centre)), strict=True)
        return element_names("mu", self.centre.shape) + [f"cov[{i},{j}]" for i, j in lower]

    def predictive(self) -> Predictive:
        """One further observation, a multivariate t."""
        return Predictive(
            self,
            self._student(1 + 1 / self.count),
            lambda draws: CorrelatedNoise(draws["mu"], np.linalg.cholesky(draws["cov"])),
            tail_index=self._t_df,
        )

    def _student(self, multiple: float) -> stats.t:
        return stats.t(
            self._t_df, self.centre, np.sqrt(multiple * np.diag(self.scale) / self._t_df)
        )

    def _bartlett(self, draws: Values) -> tuple[Array, Array, Array]:
        """With Σ = LLᵀ and Ψ = CCᵀ, B = L⁻¹C has independent entries: χ on the diagonal, N(0, 1)
        below. Returns L, B and the standardised mean."""
        lower = np.linalg.cholesky(draws["cov"])
        inverse = np.linalg.inv(lower)
        z = (inverse @ (draws["mu"] - self.centre)[..., None])[..., 0] * np.sqrt(self.count)
        return lower, inverse @ self.factor, z

    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        p = len(self.centre)
        B = np.tril(rng.standard_normal((*shape, p, p)), -1)
        B[..., range(p), range(p)] = np.sqrt(rng.chisquare(self._bartlett_df, (*shape, p)))
        lower = self.factor @ np.linalg.inv(B)
        offset = (lower @ rng.standard_normal((*shape, p, 1)))[..., 0]
        return {"mu": self.centre + offset / np.sqrt(self.count), "cov": lower @ lower.mT}

    def _logpdf(self, draws: Values) -> Array:
        lower, B, z = self._bartlett(draws)
        p = len(self.centre)
        kernel = -((self.df + p + 2) * _log_det(lower) + (B**2).sum((-2, -1))) / 2
        constant = p / 2 * np.log(self.count) - _log_integral(self.df, self.factor)
        return kernel + standard_logpdf(z) + constant

    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        _, B, z = self._bartlett(draws)
        i, j = np.tril_indices(len(self.centre))
        entries = B[..., i, j]
        entries[..., i == j] = scores.gamma(self._bartlett_df / 2, entries[..., i == j] ** 2 / 2)
        return np.concatenate([z, -entries], axis=-1)


def multivariate_gaussian(
    y: ArrayLike,
    *,
    prior_mean: ArrayLike = 0,
    prior_count: float,
    prior_df: float,
    prior_scale: ArrayLike,
) -> NormalInverseWishart:
    """A Gaussian with unknown mean and covariance, from one observation a row.

    cov ~ InverseWishart(prior_df, prior_scale)
    mu ~ MvNormal(prior_mean, covariance cov / prior_count)
    y[i] ~ MvNormal(mu, covariance cov)

    The posterior has the same form, with κ = κ₀ + n, ν = ν₀ + n, m = (κ₀m₀ + Σy) / κ and
    Ψ = Ψ₀ + Σ (yᵢ − m)(yᵢ − m)ᵀ + κ₀ (m − m₀)(m − m₀)ᵀ.
    """
    y = arguments.finite("y", y, 2)
    n, p = y.shape
    m0 = arguments.one_each("prior_mean", arguments.finite("prior_mean", prior_mean), p, "column")
    count0, df0 = (
        arguments.positive("prior_count", prior_count),
        arguments.number("prior_df", prior_df),
    )
    factor0 = arguments.cholesky("prior_scale", prior_scale, p)
    if df0 <= p - 1:
        raise ValueError(f"prior_df must be above {p - 1} for {p} columns, but it is {df0:g}")

    count, df = count0 + n, df0 + n
    m = (count0 * m0 + y.sum(0)) / count
    scale = factor0 @ factor0.T + (y - m).T @ (y - m) + count0 * np.outer(m - m0, m - m0)

    log_ratio = _log_integral(df, np.linalg.cholesky(scale)) - _log_integral(df0, factor0)
    log_evidence = log_ratio + p / 2 * (np.log(count0 / count) - n * np.log(2 * np.pi))
    return NormalInverseWishart(m, count, df, scale, log_evidence)
