"""Functions of one whitened draw. Under a right sampler each has mean 0 and variance 1, exactly.

Each family takes float32 draws `(n, d)`, and gives `(n, features)`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import special

from ..common.types import Array

SQUARE_SKEW = np.sqrt(8)
PRODUCTS = 256  # about how many zᵢzⱼ are features. A sum of more would dilute each too much
WAVES = 160  # about how many waves all the coordinates share
TAIL = 0.01  # the mass of each tail whose draws are counted
REACH, BINS = 4, 1024  # bounded features are tables over bins of z, so their moments are exact

_EDGES = np.linspace(-REACH, REACH, BINS + 1)
_Z = (_EDGES[1:] + _EDGES[:-1]) / 2
_MASS = np.diff(special.ndtr(np.concatenate([[-np.inf], _EDGES[1:-1], [np.inf]])))


def squared(z: Array) -> Array:
    return (z * z - 1) * 0.5**0.5


@cache
def pair_indices(d: int) -> tuple[Array, Array]:
    """The coordinates behind each feature of `scale`: the squares, then the nearest pairs."""
    lags = range(min(d, 1 + PRODUCTS // d))
    first = np.concatenate([np.arange(d - lag) for lag in lags])
    second = np.concatenate([np.arange(lag, d) for lag in lags])
    return first, second


def scale(z: Array) -> Array:
    d = z.shape[1]
    i, j = pair_indices(d)
    return np.hstack([squared(z), z.take(i[d:], axis=1) * z.take(j[d:], axis=1)])


def scale_skewness(d: int) -> Array:
    return SQUARE_SKEW * np.equal(*pair_indices(d))


def radius(z: Array) -> Array:
    """An error of one sign in every sd, too thin to show in any one of them."""
    d = z.shape[1]
    return (np.einsum("nd,nd->n", z, z)[:, None] - d) / (2 * d) ** 0.5


@dataclass(frozen=True)
class Binned:
    """The same few bounded functions of each coordinate. `make(d)` tabulates them at `_Z`."""

    make: Callable[[int], Array]

    def __call__(self, z: Array) -> Array:
        bins = np.clip((z + REACH) * (BINS / 2 / REACH), 0, BINS - 1).astype(np.intp)
        return _table(self.make, z.shape[1]).take(bins, axis=0).reshape(len(z), -1)

    def skewness(self, d: int) -> Array:
        return np.tile(_MASS @ _table(self.make, d) ** 3, d)


@lru_cache(maxsize=64)
def _table(make: Callable[[int], Array], d: int) -> Array:
    return np.ascontiguousarray(make(d), np.float32)


def _orthonormal(*columns: Array) -> Array:
    """Gram-Schmidt under the normal distribution, after a constant."""
    root = np.sqrt(_MASS)[:, None]
    q, r = np.linalg.qr(np.column_stack([np.ones(BINS), *columns]) * root)
    return (q * np.sign(np.diag(r)) / root)[:, 1:]


@Binned
def skew(d: int) -> Array:
    """Hermite's third polynomial, clipped so that no few draws decide it."""
    z = np.clip(_Z, -3, 3)
    return _orthonormal(z, z**3)[:, 1:]


@Binned
def tails(d: int) -> Array:
    """Hermite's fourth polynomial, clipped; and being in the lower, and in the upper tail."""
    z, edge = np.clip(_Z, -3.5, 3.5), special.ndtri(TAIL)
    fourth = _orthonormal(z**2, z**4)[:, 1:]
    return np.hstack([fourth, _orthonormal(edge > _Z), _orthonormal(-edge < _Z)])


@Binned
def shape(d: int) -> Array:
    """cos(kπΦ(z)), from k = 3: the first two are nearly the mean and the scale."""
    count = np.clip(WAVES // d, 4, 40)
    return _orthonormal(*(np.cos(np.pi * k * special.ndtr(_Z)) for k in range(3, count + 3)))
