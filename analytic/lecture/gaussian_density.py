"""Gaussian densities, in one dimension and in several."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ..core import arguments
from ..core.gaussian import standard_logpdf
from ..core.types import Array


def gaussian_logpdf(x: ArrayLike, *, mean: float, sd: float) -> Array:
    """log N(x; μ, σ²) = −½ log 2πσ² − (x − μ)² / 2σ², for each x."""
    x = arguments.finite("x", x)
    mu, sigma = arguments.number("mean", mean), arguments.positive("sd", sd)
    return standard_logpdf((x - mu)[..., None] / sigma) - np.log(sigma)


def gaussian_pdf(x: ArrayLike, *, mean: float, sd: float) -> Array:
    """N(x; μ, σ²), for each x."""
    return np.exp(gaussian_logpdf(x, mean=mean, sd=sd))


def multivariate_gaussian_logpdf(x: ArrayLike, *, mean: ArrayLike, cov: ArrayLike) -> Array:
    """log N(x; μ, Σ), over the last axis of x.

    With Σ = BBᵀ, z = B⁻¹(x − μ) is standard normal,
    and B stretches volumes by its determinant.
    """
    mu, B = mean_and_factor(mean, cov)
    x = vectors("x", x, len(mu))

    z = (x - mu) @ linalg.solve_triangular(B, np.eye(len(B)), lower=True).T
    return standard_logpdf(z) - np.log(np.diag(B)).sum()


def multivariate_gaussian_pdf(x: ArrayLike, *, mean: ArrayLike, cov: ArrayLike) -> Array:
    """N(x; μ, Σ), over the last axis of x. `cov` is a scalar, a diagonal or a matrix."""
    return np.exp(multivariate_gaussian_logpdf(x, mean=mean, cov=cov))


def mean_and_factor(mean: ArrayLike, cov: ArrayLike) -> tuple[Array, Array]:
    """μ, and the lower triangular B with BBᵀ = Σ."""
    mu = arguments.finite("mean", mean, 1)
    if len(mu) == 0:
        raise ValueError("mean is empty")
    return mu, arguments.cholesky("cov", cov, len(mu))


def vectors(name: str, value: ArrayLike, size: int) -> Array:
    """One vector of `size` entries, or a batch of them."""
    array = arguments.finite(name, value)
    if array.shape[-1:] != (size,):
        raise ValueError(
            f"{name} must have {size} entries on its last axis, but has shape {array.shape}"
        )
    return array
