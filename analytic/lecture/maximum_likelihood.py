"""Maximum likelihood for the three lecture models, and prediction from it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core import arguments, least_squares
from ..core.types import Array


class RegressionFit(NamedTuple):
    w: Array
    #: σ̂, which divides by n and not by n − d. It is about 0 where the fit is perfect.
    noise_sd: float


class PlugIn(NamedTuple):
    """Independent Gaussians, one for each new input."""

    mean: Array
    sd: Array


def gaussian_mean_mle(y: ArrayLike) -> float:
    """θ̂ = Σy / n, whatever the noise sd."""
    return _average("y", arguments.finite("y", y, 1))


def coin_mle(flips: ArrayLike) -> float:
    """θ̂ = k / n."""
    return _average("flips", arguments.zeros_and_ones("flips", flips))


def regression_mle(X: ArrayLike, y: ArrayLike) -> RegressionFit:
    """ŵ = (XᵀX)⁻¹Xᵀy and σ̂² = ‖y − Xŵ‖² / n, both by QR."""
    X, y = arguments.design(X, y)
    try:
        fit = least_squares.solve(X, y, 1.0, 0, None)
    except least_squares.DependentColumns as error:
        raise ValueError(f"{error.args[0]}, so least squares gives no single w") from None
    return RegressionFit(w=fit.mean, noise_sd=float(np.sqrt(fit.misfit / len(y))))


def plug_in_prediction(
    X: ArrayLike, y: ArrayLike, X_new: ArrayLike, *, noise_sd: float | None = None
) -> PlugIn:
    """y* ~ N(x*ᵀŵ, σ̂²), as if the estimates were the truth. A known `noise_sd` replaces σ̂."""
    fit = regression_mle(X, y)
    X_new = arguments.new_inputs(X_new, len(fit.w))
    sigma = fit.noise_sd if noise_sd is None else arguments.positive("noise_sd", noise_sd)
    return PlugIn(mean=X_new @ fit.w, sd=np.full(len(X_new), sigma))


def _average(name: str, values: Array) -> float:
    if len(values) == 0:
        raise ValueError(f"{name} is empty, so every theta is equally likely")
    return float(values.mean())
