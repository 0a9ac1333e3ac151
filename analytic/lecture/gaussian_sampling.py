"""Gaussian draws, built up from uniform ones."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..core import arguments
from ..core.posterior import as_shape
from ..core.types import Array, Seed, Shape
from .gaussian_density import mean_and_factor


def gaussian_from_uniform(u: ArrayLike, *, mean: float = 0, sd: float = 1) -> Array:
    """μ + σ Φ⁻¹(u), which is N(μ, σ²) when u is uniform on (0, 1)."""
    u = arguments.finite("u", u)
    arguments.require("u", u, (u > 0) & (u < 1), "strictly between 0 and 1")
    return arguments.number("mean", mean) + arguments.positive("sd", sd) * special.ndtri(u)


def sample_gaussian(
    shape: int | Shape, *, mean: float = 0, sd: float = 1, rng: Seed = None
) -> Array:
    """Independent draws of μ + σz, with z from a uniform through the inverse CDF."""
    # The midpoints of 2⁵² equal cells: never 0 or 1, where Φ⁻¹ is infinite.
    cell = np.random.default_rng(rng).integers(2**52, size=as_shape(shape))
    return gaussian_from_uniform((cell + 0.5) / 2**52, mean=mean, sd=sd)


def sample_multivariate_gaussian(
    shape: int | Shape, *, mean: ArrayLike, cov: ArrayLike, rng: Seed = None
) -> Array:
    """Independent draws of μ + Bz, where Σ = BBᵀ."""
    mu, B = mean_and_factor(mean, cov)
    z = sample_gaussian((*as_shape(shape), len(mu)), rng=rng)
    return mu + z @ B.T
