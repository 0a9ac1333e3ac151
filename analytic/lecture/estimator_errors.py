"""The bias, variance and mean squared error of an estimator, over repeated data sets."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..core import arguments
from .information import probability


@dataclass(frozen=True)
class EstimatorError:
    bias: float
    variance: float

    @property
    def mse(self) -> float:
        """E[(θ̂ − θ)²] = bias² + variance."""
        return self.bias**2 + self.variance


def estimator_error(estimates: ArrayLike, *, truth: float) -> EstimatorError:
    """The error of any scalar estimator, from its values on simulated data sets."""
    estimates = arguments.finite("estimates", estimates, 1)
    if len(estimates) < 2:
        raise ValueError(f"estimates must hold at least 2 values, but has {len(estimates)}")
    bias = estimates.mean() - arguments.number("truth", truth)
    return EstimatorError(bias=float(bias), variance=float(estimates.var()))


def coin_estimator_error(
    theta: float, *, n: int, alpha: float = 0, beta: float = 0
) -> EstimatorError:
    """The error of (k + α) / (n + α + β): the MLE by default, or else the posterior mean."""
    theta, n = probability("theta", theta), arguments.count("n", n)
    alpha, beta = arguments.not_negative("alpha", alpha), arguments.not_negative("beta", beta)

    total = n + alpha + beta
    return EstimatorError(
        bias=(alpha - (alpha + beta) * theta) / total,
        variance=n * theta * (1 - theta) / total**2,
    )


def noise_variance_error(*, n: int, d: int, noise_sd: float) -> EstimatorError:
    """The error of σ̂² = ‖y − Xŵ‖² / n, for n rows and d independent columns.

    nσ̂²/σ² is χ² with n − d degrees of freedom, so the bias is −dσ²/n.
    """
    n, d = arguments.count("n", n), arguments.count("d", d)
    if d > n:
        raise ValueError(f"d must be at most n, but d is {d} and n is {n}")
    variance = arguments.positive("noise_sd", noise_sd) ** 2
    return EstimatorError(bias=-d * variance / n, variance=2 * (n - d) * (variance / n) ** 2)
