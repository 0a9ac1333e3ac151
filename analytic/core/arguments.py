"""Turn what a caller passes into float arrays, or say which argument is wrong and why."""

import numpy as np
from numpy.typing import ArrayLike

from .types import Array

_SHAPES = {0: "a single number", 1: "one-dimensional", 2: "two-dimensional"}


def floats(name: str, value: ArrayLike) -> Array:
    """`value` as float64. Text, dates, complex and masked values are refused, not converted."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked values; remove or fill them")
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.dtype.kind == "O":
        for item in array.flat:
            if isinstance(item, str | bytes | complex) or not hasattr(item, "__float__"):
                raise ValueError(f"{name} must hold numbers, but has {item!r} (missing or text)")
    elif array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not values like {array.flat[:1]}")
    return array.astype(float, copy=False)


def require(name: str, array: Array, good: Array, rule: str) -> None:
    """Raise for the first entry of `array` that is not `good`."""
    if not np.all(good):
        index = np.unravel_index(np.argmin(good), np.shape(good))
        place = f"{name}[{', '.join(map(str, index))}]" if index else "it"
        value = "NaN" if np.isnan(array[index]) else f"{array[index]:g}"
        raise ValueError(f"{name} must be {rule}, but {place} is {value}")


def finite(name: str, value: ArrayLike, ndim: int | None = None) -> Array:
    array = floats(name, value)
    if ndim is not None and array.ndim != ndim:
        raise ValueError(f"{name} must be {_SHAPES[ndim]}, but has shape {array.shape}")
    with np.errstate(all="ignore"):
        if not np.isfinite(array.sum()):  # a sum needs no mask as large as the data
            require(name, array, np.isfinite(array), "finite")
    return array


def number(name: str, value: ArrayLike) -> float:
    return float(finite(name, value, 0))


def positives(name: str, value: ArrayLike, ndim: int | None = None) -> Array:
    array = finite(name, value, ndim)
    require(name, array, array > 0, "positive")
    return array


def positive(name: str, value: ArrayLike) -> float:
    array = positives(name, value, 0)
    require(name, array, (array >= 1e-150) & (array <= 1e150), "between 1e-150 and 1e150")
    return float(array)


def not_negative(name: str, value: ArrayLike) -> float:
    array = finite(name, value, 0)
    require(name, array, array >= 0, "0 or more")
    return float(array)


def whole_numbers(name: str, value: ArrayLike, ndim: int = 1) -> Array:
    array = finite(name, value, ndim)
    require(name, array, (array >= 0) & (array == np.floor(array)), "whole and not negative")
    return array


def count(name: str, value: ArrayLike) -> int:
    return int(whole_numbers(name, positive(name, value), 0))


def zeros_and_ones(name: str, value: ArrayLike) -> Array:
    array = finite(name, value, 1)
    require(name, array, (array == 0) | (array == 1), "0 or 1")
    return array


def one_each(name: str, array: Array, size: int, each: str) -> Array:
    """A vector of `size` entries, from such a vector or from one number for all."""
    if array.shape not in ((), (size,)):
        raise ValueError(
            f"{name} must be one number, or one for each {each} ({size}), "
            f"but has shape {array.shape}"
        )
    return np.broadcast_to(array, size)


def design(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """The n x d inputs and the n responses of a regression."""
    X, y = finite("X", X, 2), finite("y", y, 1)
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows but y has {len(y)} values")
    if X.shape[1] == 0:
        raise ValueError("X has no columns")
    return X, y


def new_inputs(X_new: ArrayLike, columns: int) -> Array:
    X_new = finite("X_new", X_new, 2)
    if X_new.shape[1] != columns:
        raise ValueError(f"X_new has {X_new.shape[1]} columns but X has {columns}")
    return X_new


def cholesky(name: str, value: ArrayLike, size: int) -> Array:
    """The lower factor of a covariance that is given as a scalar, a diagonal or a matrix."""
    cov = finite(name, value)
    if cov.ndim < 2:
        require(name, cov, cov > 0, "positive definite")
        return np.diag(np.sqrt(one_each(name, cov, size, "column")))
    if cov.shape != (size, size):
        raise ValueError(f"{name} must have shape {(size, size)}, but has shape {cov.shape}")
    scale = np.sqrt(np.abs(np.diag(cov)))
    if np.any(np.abs(cov - cov.T) > 1e-8 * np.outer(scale, scale)):
        raise ValueError(f"{name} must be symmetric and positive definite, but is not symmetric")
    try:
        return np.linalg.cholesky(cov)
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} is not positive definite") from None
