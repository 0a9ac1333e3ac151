"""Gaussian process regression with a fixed kernel."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ..core import arguments
from ..core.gaussian import Gaussian, GaussianPredictive
from ..core.types import Array
from .linear_regression import linear_regression

MAX_POINTS = 5000


class GaussianProcess(Gaussian):
    def __init__(
        self, x: Array, y: Array, noise_sd: float, amplitude: float, length: float, nugget_sd: float
    ) -> None:
        self.x, self.noise_sd, self.nugget_sd = x, noise_sd, nugget_sd
        self.amplitude, self.length = amplitude, length
        self.prior_cov = self._kernel(x, x) + nugget_sd**2 * np.eye(len(x))
        fit = linear_regression(np.eye(len(x)), y, noise_sd=noise_sd, prior_cov=self.prior_cov)
        super().__init__("f", fit.centre, fit.root, fit.log_evidence)

    def predictive(self, x_new: ArrayLike) -> GaussianPredictive:
        """New observations. Given f, they are N(K*K⁻¹f, K** − K*K⁻¹K*ᵀ + noise)."""
        x_new = arguments.finite("x_new", x_new, 1)
        between = self._kernel(self.x, x_new)
        weights = linalg.cho_solve(linalg.cho_factor(self.prior_cov), between).T
        added = (self.nugget_sd**2 + self.noise_sd**2) * np.eye(len(x_new))
        left = self._kernel(x_new, x_new) - weights @ between + added
        return self.observe(weights, np.linalg.cholesky(left))

    def _kernel(self, a: Array, b: Array) -> Array:
        return self.amplitude**2 * np.exp(-((np.subtract.outer(a, b) / self.length) ** 2) / 2)


def gaussian_process(
    x: ArrayLike,
    y: ArrayLike,
    *,
    noise_sd: float,
    amplitude: float,
    length_scale: float,
    nugget_sd: float,
) -> GaussianProcess:
    """A smooth function of one input, at the observed points.

    K[i, j] = amplitude² exp(−(x[i] − x[j])² / (2 length_scale²)), plus nugget_sd² if i = j
    f ~ MvNormal(0, covariance K)
    y[i] ~ Normal(f[i], noise_sd)

    This is `linear_regression` with X = I and prior_cov = K.
    """
    x, y = arguments.finite("x", x, 1), arguments.finite("y", y, 1)
    if len(x) != len(y):
        raise ValueError(f"x has {len(x)} values but y has {len(y)}")
    if not 1 <= len(x) <= MAX_POINTS:
        raise ValueError(f"x must have from 1 to {MAX_POINTS:,} points, but has {len(x):,}")
    return GaussianProcess(
        x,
        y,
        arguments.positive("noise_sd", noise_sd),
        arguments.positive("amplitude", amplitude),
        arguments.positive("length_scale", length_scale),
        arguments.positive("nugget_sd", nugget_sd),
    )
