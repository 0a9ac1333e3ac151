"""Normal scores Φ⁻¹(F(x)), computed from the nearer tail so that neither tail loses digits."""

from typing import Any

import numpy as np
from scipy import special

from .types import Array

TINY = np.finfo(float).tiny


def from_tails(below: Array, above: Array) -> Array:
    """The score of a point with these probabilities on its two sides. It saturates at ±37.5."""
    return np.copysign(special.ndtri(np.maximum(np.minimum(below, above), TINY)), below - above)


def continuous(distribution: Any, x: Array) -> Array:
    return from_tails(distribution.cdf(x), distribution.sf(x))


def discrete(distribution: Any, k: Array, rng: np.random.Generator) -> Array:
    """The randomised CDF: each value is spread uniformly over its own step."""
    mass = distribution.pmf(k)
    u = rng.random(np.shape(mass))
    return from_tails(distribution.cdf(k - 1) + u * mass, distribution.sf(k) + (1 - u) * mass)


def spread(z: Array, edge: Array, rng: np.random.Generator) -> Array:
    """A value that has rounded onto a bound stands for the whole tail beyond its score `z`.

    That tail holds real mass when a shape parameter is tiny, so the value is spread over it.
    `edge` is −1 at the lower bound, 1 at the upper one, and 0 elsewhere.
    """
    at = edge != 0
    tail = special.ndtr(-edge[at] * z[at]) * rng.random(np.count_nonzero(at))
    z[at] = -edge[at] * from_tails(tail, 1 - tail)
    return z


def gamma(shape: Array | float, x: Array) -> Array:
    """The score of x under Gamma(shape, 1)."""
    shapes, x = np.broadcast_arrays(shape, x)
    below = special.gammainc(shapes, np.maximum(x, TINY))
    above = np.array(1 - below)
    far = above < 1e-4
    above[far] = special.gammaincc(shapes[far], x[far])
    return from_tails(below, above)


def beta(a: Array | float, b: Array | float, x: Array, rest: Array) -> Array:
    """The score of x under Beta(a, b). `rest` is 1 − x, which a caller may know better."""
    left = x * b < rest * a
    tail = special.betainc(np.where(left, a, b), np.where(left, b, a), np.where(left, x, rest))
    return np.where(left, 1, -1) * from_tails(tail, 1 - tail)
