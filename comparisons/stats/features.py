"""Functions of whitened draws. Each has mean 0 and variance 1 exactly when the sampler is right."""

from functools import cache

import numpy as np
from scipy import special

from ..common.types import Array

MAX_PAIRED = 32  # up to here every product zᵢzⱼ is a feature; `pairs` covers the rest
SQUARE_SKEW = np.sqrt(8)
_REACH, _BINS = 4, 1024  # bounded features are tables over bins of z, so their moments are exact


@cache
def pair_indices(d: int) -> tuple[Array, Array]:
    """The two coordinates behind each feature of `scale`: first the squares, then the products."""
    i, j = np.triu_indices(d if d <= MAX_PAIRED else 0, 1)
    return np.append(np.arange(d), i), np.append(np.arange(d), j)


def waves(d: int) -> int:
    """How many `shape` features each coordinate gets."""
    return int(np.clip(160 // d, 4, 40))


@cache
def tables(count: int) -> tuple[dict[str, Array], dict[str, Array]]:
    """`skew`, `tails` and `count` cosine waves in Φ(z), by bin; and the skewness of each."""
    edges = np.linspace(-_REACH, _REACH, _BINS + 1)
    z = (edges[1:] + edges[:-1]) / 2
    mass = np.diff(special.ndtr(np.concatenate([[-np.inf], edges[1:-1], [np.inf]])))

    def orthonormal(*columns: Array, drop: int) -> Array:
        q, r = np.linalg.qr(np.column_stack([z**0, *columns]) * np.sqrt(mass)[:, None])
        return (q * np.sign(np.diag(r)) / np.sqrt(mass)[:, None])[:, 1 + drop :]

    near, far = np.clip(z, -3, 3), np.clip(z, -3.5, 3.5)
    cosines = [np.cos(np.pi * k * special.ndtr(z)) for k in range(3, count + 3)]
    values = {
        "skew": orthonormal(near, near**3, drop=1),
        "tails": orthonormal(far**2, far**4, drop=1),
        "shape": orthonormal(*cosines, drop=0),
    }
    skews = {name: mass @ table**3 for name, table in values.items()}
    return {name: np.ascontiguousarray(t, np.float32) for name, t in values.items()}, skews


def skewness(family: str, d: int) -> Array:
    """The exact skewness of each feature in a family."""
    if family == "scale":
        return SQUARE_SKEW * np.equal(*pair_indices(d))
    if family == "overall":
        return np.array([SQUARE_SKEW / np.sqrt(d), 0, SQUARE_SKEW, 0, 1.5])
    return np.zeros(d) if family == "mean" else np.tile(tables(waves(d))[1][family], d)


def squared(z: Array) -> Array:
    return (z * z - 1) * 0.5**0.5


def of(z: Array) -> dict[str, Array]:
    """All the families, for float32 draws `(n, d)`."""
    n, d = z.shape
    i, j = pair_indices(d)
    scale = np.empty((n, len(i)), np.float32)
    scale[:, :d] = squared(z)
    np.multiply(z.take(i[d:], axis=1), z.take(j[d:], axis=1), out=scale[:, d:])
    bins = np.clip((z + _REACH) * (_BINS / 2 / _REACH), 0, _BINS - 1).astype(np.intp)
    bounded = {name: t.take(bins, axis=0).reshape(n, -1) for name, t in tables(waves(d))[0].items()}
    return {"mean": z, "scale": scale} | bounded | ({"overall": _overall(z)} if d > 1 else {})


def _overall(z: Array) -> Array:
    """Faults that are spread thinly over every coordinate: in the radius, in the coordinates' sum
    and its square, between neighbours, and in how much the radius varies."""
    d = z.shape[1]
    radius, drift = np.einsum("nd,nd->n", z, z), z @ np.full(d, d**-0.5, np.float32)
    neighbours = np.einsum("nd,nd->n", z[:, 1:], z[:, :-1]) / (d - 1) ** 0.5
    low, high = special.chdtri(d, [0.9, 0.1])
    unusual = (((radius < low) | (radius > high)) - 0.2) / 0.4
    columns = [(radius - d) / (2 * d) ** 0.5, drift, squared(drift), neighbours, unusual]
    return np.stack(columns, axis=1, dtype=np.float32)
