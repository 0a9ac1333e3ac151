"""Expected squared loss = noise + bias² + variance, for ridge regression."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import arguments
from ..core.types import Array


@dataclass(frozen=True)
class ExpectedLoss:
    """Each part has the shape of the penalty, and is a mean over the new inputs."""

    noise: Array
    bias_squared: Array
    variance: Array

    @property
    def total(self) -> Array:
        return self.noise + self.bias_squared + self.variance


def ridge_expected_loss(
    X: ArrayLike,
    f: ArrayLike,
    X_new: ArrayLike,
    f_new: ArrayLike,
    *,
    noise_sd: float,
    penalty: ArrayLike,
) -> ExpectedLoss:
    """E[(y* − x*ᵀŵ)²] over training sets y = f + noise at the fixed inputs X.

    `f` and `f_new` are the true function at X and X_new; it need not be linear. With X = USVᵀ,
    ŵ = V diag(s / (s² + λ)) Uᵀy is linear in y, which gives its mean and covariance.
    """
    X, f = _inputs_and_truth("X", X, "f", f)
    X_new, f_new = _inputs_and_truth(
        "X_new", arguments.new_inputs(X_new, X.shape[1]), "f_new", f_new
    )
    sigma = arguments.positive("noise_sd", noise_sd)
    penalty = arguments.finite("penalty", penalty)
    arguments.require("penalty", penalty, penalty >= 0, "0 or more")

    U, s, Vt = np.linalg.svd(X, full_matrices=False)
    if np.any(penalty == 0) and (len(s) < X.shape[1] or s[-1] <= 1e-13 * s[0]):
        raise ValueError("penalty must be positive, because X has linearly dependent columns")
    gain = s / (s**2 + penalty[..., None])
    rotated = X_new @ Vt.T
    average_fit = (gain * (U.T @ f)) @ rotated.T
    return ExpectedLoss(
        noise=np.full(penalty.shape, sigma**2)[()],
        bias_squared=np.mean((average_fit - f_new) ** 2, axis=-1),
        variance=sigma**2 * gain**2 @ np.mean(rotated**2, axis=0),
    )


def _inputs_and_truth(x_name: str, X: ArrayLike, f_name: str, f: ArrayLike) -> tuple[Array, Array]:
    X, f = arguments.finite(x_name, X, 2), arguments.finite(f_name, f, 1)
    if X.size == 0:
        raise ValueError(f"{x_name} is empty")
    if len(X) != len(f):
        raise ValueError(f"{x_name} has {len(X)} rows but {f_name} has {len(f)} values")
    return X, f
