"""A multivariate Gaussian with unknown mean and covariance."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pymc.logprob.transforms import Transform
from scipy import special, stats


def multivariate_gaussian(
    y: ArrayLike,
    *,
    prior_mean: ArrayLike = 0,
    prior_count: float,
    prior_df: float,
    prior_scale: ArrayLike,
) -> pm.Model:
    """Σ ~ InverseWishart(prior_df, prior_scale), μ ~ N(prior_mean, Σ/prior_count), yᵢ ~ N(μ, Σ)."""
    p = np.shape(y)[1]
    scale = np.asarray(prior_scale, float)
    scale = scale if scale.ndim == 2 else scale * np.eye(p)
    with pm.Model(coords={"column": range(p), "row": range(p)}) as model:
        y_data = pm.Data("y_data", np.asarray(y, float), dims=("obs", "column"))
        cov = inverse_wishart("cov", prior_df, scale)
        mean = np.asarray(prior_mean, float) * np.ones(p)
        mu = pm.MvNormal("mu", mu=mean, cov=cov / prior_count, dims="column")
        pm.MvNormal("y", mu=mu, cov=cov, observed=y_data, dims=("obs", "column"))
    return model


def predict() -> str:
    model = pm.modelcontext(None)
    pm.MvNormal("y_new", mu=model["mu"], cov=model["cov"], dims="column")
    return "y_new"


def inverse_wishart(name: str, df: float, scale: Any) -> Any:
    """PyMC has no inverse Wishart, so here is its density on a transformed variable."""
    p = len(scale)
    constant = df / 2 * np.linalg.slogdet(scale / 2)[1] - special.multigammaln(df / 2, p)

    def logp(value: Any, scale: Any) -> Any:
        chol = pt.linalg.cholesky(value)
        ratio = pt.linalg.solve_triangular(chol, pt.linalg.cholesky(scale), lower=True)
        return constant - (df + p + 1) * pt.log(pt.diag(chol)).sum() - (ratio**2).sum() / 2

    def from_unit_cube(u: Any) -> Any:
        """By Bartlett's factor A of a Wishart draw: Σ = R (AAᵀ)⁻¹ Rᵀ, where RRᵀ is the scale."""
        packing = LogCholesky(p)
        chi = pt.sqrt(2 * pt.gammaincinv((df - np.arange(p)) / 2, u[packing.diagonal]))
        entries = pm.icdf(pm.Normal.dist(), u)[packing.diagonal].set(chi)
        factor = pt.zeros((p, p))[packing.rows, packing.columns].set(entries)
        root = pt.linalg.solve_triangular(factor, np.linalg.cholesky(scale).T, lower=True)
        return root.T @ root

    cov = pm.CustomDist(
        name,
        scale,
        logp=logp,
        random=lambda scale, rng, size: stats.invwishart.rvs(df, scale, size or 1, rng),
        support_point=lambda rv, size, scale: scale,
        signature="(p,p)->(p,p)",
        default_transform=LogCholesky(p),
        dims=("row", "column"),
    )
    cov.tag.from_unit_cube = from_unit_cube
    return cov


class LogCholesky(Transform):  # type: ignore[misc]
    """Σ = LLᵀ, from the lower triangle of L with logs on its diagonal."""

    name = "logcholesky"
    ndim_supp = 2

    def __init__(self, p: int) -> None:
        self.p = p
        self.rows, self.columns = np.tril_indices(p)
        self.diagonal = np.flatnonzero(self.rows == self.columns)

    def forward(self, value: Any, *inputs: Any) -> Any:
        packed = pt.linalg.cholesky(value)[self.rows, self.columns]
        return packed[self.diagonal].set(pt.log(packed[self.diagonal]))

    def backward(self, value: Any, *inputs: Any) -> Any:
        packed = value[self.diagonal].set(pt.exp(value[self.diagonal]))
        chol = pt.zeros((self.p, self.p))[self.rows, self.columns].set(packed)
        return chol @ chol.T

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return self.p * np.log(2) + (value[self.diagonal] * np.arange(self.p + 1, 1, -1)).sum()
