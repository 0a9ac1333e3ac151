"""Sequential learning: the posterior so far is the prior for the next point.

Each function takes one point or several, and returns a new posterior that equals the batch one,
evidence included. No data is kept, so a point costs the same however many came before it. To start
from the prior, ask for the posterior of no data: `coin([], alpha=1, beta=1)`.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, special

from ..core import arguments, least_squares
from ..core.types import Array
from ..families.coin import Coin
from ..families.gaussian_mean import GaussianMean
from ..families.linear_regression import LinearRegression
from .gaussian_density import vectors


def update_coin(posterior: Coin, flips: ArrayLike) -> Coin:
    """Beta(a, b) becomes Beta(a + 1, b) after a head, and Beta(a, b + 1) after a tail."""
    _require(posterior, Coin, "coin")
    flips = arguments.zeros_and_ones("flips", _one_or_more("flips", flips))

    heads = float(flips.sum())
    a, b = posterior.a + heads, posterior.b + (len(flips) - heads)
    gained = special.betaln(a, b) - special.betaln(posterior.a, posterior.b)
    return Coin(a, b, posterior.log_evidence + gained)


def update_gaussian_mean(posterior: GaussianMean, y: ArrayLike) -> GaussianMean:
    """Each observation adds 1/σ² to the precision, and pulls the mean towards itself."""
    _require(posterior, GaussianMean, "gaussian_mean")
    y = _one_or_more("y", y)

    mean, root, log_evidence = condition(posterior, np.ones((len(y), 1)), y)
    updated = GaussianMean("theta", mean[0], root, log_evidence)
    updated.noise_sd = posterior.noise_sd
    return updated


def update_regression(posterior: LinearRegression, X: ArrayLike, y: ArrayLike) -> LinearRegression:
    """A becomes A + xxᵀ/σ². `X` is one row and `y` one number, or they are several of each."""
    _require(posterior, LinearRegression, "linear_regression")
    rows = np.atleast_2d(vectors("X", X, len(posterior.root)))
    X, y = arguments.design(rows, _one_or_more("y", y))

    updated = LinearRegression("w", *condition(posterior, X, y))
    updated.noise_sd = posterior.noise_sd
    return updated


def condition(
    prior: GaussianMean | LinearRegression, X: Array, y: Array
) -> tuple[Array, Array, float]:
    """The new mean, root of the precision and log evidence.

    The new rows are rotated into the root R, where RᵀR = A.
    """
    d, sigma = len(prior.root), prior.noise_sd
    surprise = y - X @ prior.centre

    R = least_squares.absorb(np.pad(prior.root, (0, 1)), X / sigma, surprise / sigma)
    R *= np.where(np.diag(R) < 0, -1, 1)[:, None]
    root = R[:d, :d]
    mean = prior.centre + linalg.solve_triangular(root, R[:d, d])

    narrowing = np.log(np.diag(root) / np.diag(prior.root)).sum()
    misfit = R[d, d] ** 2 + len(y) * np.log(2 * np.pi * sigma**2)
    return mean, root, float(prior.log_evidence - narrowing - misfit / 2)


def _one_or_more(name: str, value: ArrayLike) -> Array:
    return arguments.finite(name, np.atleast_1d(arguments.floats(name, value)), 1)


def _require(posterior: object, kind: type, maker: str) -> None:
    if not isinstance(posterior, kind):
        raise ValueError(
            f"posterior must come from analytic.{maker}, but it is a {type(posterior).__name__}"
        )
