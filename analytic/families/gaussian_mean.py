"""The mean of a Gaussian whose sd is known."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import arguments
from ..core.gaussian import Gaussian, GaussianPredictive


class GaussianMean(Gaussian):
    noise_sd: float

    def predictive(self, n_new: int = 1, *, noise: bool = True) -> GaussianPredictive:
        """`n_new` further observations, each N(θ̄, σ² + 1/A). They share θ, so they covary."""
        ones = np.ones((arguments.count("n_new", n_new), 1))
        return self.observe(ones, self.noise_sd if noise else 0.0)


def gaussian_mean(
    y: ArrayLike, *, noise_sd: float, prior_mean: float, prior_sd: float
) -> GaussianMean:
    """The mean of a Gaussian with known noise.

    theta ~ Normal(prior_mean, prior_sd)
    y[i] ~ Normal(theta, noise_sd)

    The posterior is Gaussian. Precisions add, and they weight the means:
    A = n/σ² + 1/τ², and θ̄ = (Σy/σ² + m₀/τ²) / A.
    """
    y = arguments.finite("y", y, 1)
    sigma = arguments.positive("noise_sd", noise_sd)
    m0 = arguments.number("prior_mean", prior_mean)
    tau = arguments.positive("prior_sd", prior_sd)

    precision = len(y) / sigma**2 + 1 / tau**2
    mean = (y.sum() / sigma**2 + m0 / tau**2) / precision

    misfit = np.sum((y - mean) ** 2) / sigma**2 + (mean - m0) ** 2 / tau**2
    volume = len(y) * np.log(2 * np.pi * sigma**2) + np.log(precision * tau**2)
    posterior = GaussianMean("theta", mean, np.sqrt([[precision]]), -(misfit + volume) / 2)
    posterior.noise_sd = sigma
    return posterior
