"""Weights under the names that samplers give them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...analytic.core import arguments
from ..common.types import Array

PLAIN = ("weight", "weights")
LOGGED = ("log_weight", "log_weights", "logweight", "logweights", "logwt", "log_w", "logw")


def plain_name(name: object) -> str:
    """In any case, and with or without R's leading dot."""
    return str(name).casefold().strip("._ ")


def are_logs(name: object) -> bool:
    return plain_name(name) in LOGGED


def name_among(names: Iterable[Any]) -> Any:
    """The one that holds weights, or None."""
    found = [name for name in names if plain_name(name) in PLAIN + LOGGED]
    if len(found) > 1:
        raise ValueError(f"weights are given twice, as {found[0]} and as {found[1]}: keep one")
    return found[0] if found else None


def as_log_weights(name: str, given: Any) -> Array:
    """`name` says whether they are logs already. One chain may leave out its axis."""
    values = np.atleast_2d(arguments.floats(name, given))
    logged = are_logs(name)
    with np.errstate(all="ignore"):
        log_weights = values if logged else np.log(values)
    bad = ~(log_weights < np.inf)
    if bad.any():
        rule = "finite or −∞" if logged else "finite and not negative"
        *chain, draw = np.argwhere(bad)[0]
        raise ValueError(
            f"{name} must be {rule}, but is {values[bad][0]:g} in chain {chain[0]}, draw {draw}"
        )
    if np.isinf(log_weights).all():
        raise ValueError(f"{name} gives every draw a weight of 0")
    return log_weights
