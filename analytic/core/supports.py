"""The sets that variables live in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .types import Array

# Draws that were written to text with six digits satisfy an equality only this well.
ROUNDING = 1e-4


@dataclass(frozen=True)
class Support:
    description: str
    contains: Callable[[Array], Array]
    discrete: bool = False


def interval(lower: float, upper: float) -> Support:
    return Support(f"between {lower:g} and {upper:g}", lambda x: (x >= lower) & (x <= upper))


def integers(lower: float, upper: float = np.inf) -> Support:
    return Support(
        f"a whole number from {lower:g}" + (f" to {upper:g}" if upper < np.inf else " up"),
        lambda x: (x >= lower) & (x <= upper) & (x == np.floor(x)),
        discrete=True,
    )


def adding_to(total: float, entries: Support) -> Support:
    slack = 0 if entries.discrete else ROUNDING
    return Support(
        f"{entries.description}, adding up to {total:g}",
        lambda x: entries.contains(x) & (np.abs(x.sum(-1, keepdims=True) - total) <= slack),
        entries.discrete,
    )


def _positive_definite(x: Array) -> Array:
    scale = np.sqrt(np.abs(np.diagonal(x, axis1=-2, axis2=-1)))
    unit = np.nan_to_num(x / (scale[..., None] * scale[..., None, :]), posinf=0, neginf=0)
    symmetric = np.abs(unit - unit.mT) <= ROUNDING
    return symmetric & (np.linalg.eigvalsh(unit)[..., :1, None] > 1e-15)


REAL = Support("a finite number", np.isfinite)
POSITIVE = Support("positive", lambda x: x > 0)
NON_NEGATIVE = Support("not negative", lambda x: x >= 0)
SIMPLEX = adding_to(1, interval(0, 1))
ORDERED = Support("in increasing order", lambda x: x >= np.maximum.accumulate(x, axis=-1))
POSITIVE_DEFINITE = Support("symmetric and positive definite", _positive_definite)
