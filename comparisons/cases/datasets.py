"""Synthetic data that is the same on every platform and NumPy version.

NumPy's generators may change their streams, so this uses the SplitMix64 counter. Values are rounded
to four decimals, which hides last-bit differences between maths libraries.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.types import Array


def uniform(stream: int, *shape: int) -> Array:
    x = np.arange(1, np.prod(shape) + 1, dtype=np.uint64) + np.uint64(stream << 40)
    x *= np.uint64(0x9E3779B97F4A7C15)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        x = (x ^ (x >> np.uint64(shift))) * np.uint64(multiplier)
    return (x >> np.uint64(40)).reshape(shape) / 2.0**24


def normal(stream: int, *shape: int) -> Array:
    """Nearly normal: twelve uniforms, whose sum is exact in floating point."""
    return np.round(uniform(stream, *shape, 12).sum(-1) - 6, 4)


def counts(stream: int, rates: ArrayLike) -> Array:
    """Nearly Poisson: successes in 1,000 trials."""
    rates = np.asarray(rates)[:, None]
    return (uniform(stream, len(rates), 1000) < rates / 1000).sum(1)


def inputs(stream: int, rows: int, columns: int, shared: float = 0.0) -> Array:
    """An intercept and predictors, which correlate through a `shared` part."""
    X = np.round(normal(stream, rows, columns) + shared * normal(stream + 1, rows, 1), 4)
    X[:, 0] = 1
    return X


def powers(x: ArrayLike, degree: int) -> Array:
    return np.vander(np.round(np.asarray(x), 4), degree + 1, increasing=True)


def regression(stream: int, X: Array, w: ArrayLike, noise: float = 0.5) -> dict[str, Any]:
    """Responses for all but the last three rows of X, which become the new inputs."""
    signal = sum(column * weight for column, weight in zip(X.T, np.asarray(w), strict=True))
    y = np.round(signal + noise * normal(stream, len(X)), 4)
    return {"X": X[:-3], "y": y[:-3], "X_new": X[-3:]}
