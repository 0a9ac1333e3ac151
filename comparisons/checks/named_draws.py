"""Whatever holds draws, as a dict of `(chain, draw, ...)` arrays that fits the case."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...analytic import arguments
from ...analytic.arguments import Array
from ...analytic.posterior import Draws
from ..zoo import NEW, Case

MAX_VALUES = 2_000_000_000


def named_draws(case: Case, source: Any, predictive: Any = None) -> Draws:
    """The case's variables, and `y_new` if the source has it or `predictive` is given."""
    held, shapes = _group(source, "posterior"), case.exact.shapes
    if not isinstance(held, Mapping):
        raise ValueError(
            f"draws must be a dict of (chain, draw, ...) arrays or an ArviZ object, "
            f"not {type(source).__name__}"
        )
    draws = {}
    for name, shape in shapes.items():
        if name not in held:
            raise ValueError(f"draws has no variable {name!r}; it has {list(map(str, held))}")
        x = _array(name, held[name])
        x = x[..., 0] if not shape and x.shape[2:] == (1,) else x
        if x.ndim < 2 or x.shape[2:] != shape:
            wanted = ", ".join(["chain", "draw", *map(str, shape)])
            raise ValueError(f"{name} must have shape ({wanted}), but has shape {x.shape}")
        draws[name] = x
    if predictive is None and case.predictive:
        groups = [held, *(_group(source, k) for k in ("predictions", "posterior_predictive"))]
        predictive = next((g[NEW] for g in groups if isinstance(g, Mapping) and NEW in g), None)
    if predictive is not None:
        draws[NEW] = _new_observations(case, predictive)

    sizes = {name: x.shape[:2] for name, x in draws.items()}
    if len(set(sizes.values())) > 1:
        raise ValueError(f"the variables differ in their numbers of (chains, draws): {sizes}")
    if any(0 in size for size in sizes.values()):
        raise ValueError(f"there are no draws: (chains, draws) are {sizes}")
    return draws


def divergences(source: Any) -> int | None:
    stats = _group(source, "sample_stats")
    for name in ("diverging", "divergent__"):
        if isinstance(stats, Mapping) and name in stats:
            return int(np.nansum(arguments.floats(name, stats[name])))
    return None


def library(source: Any) -> str | None:
    """What an ArviZ object says made it."""
    attrs = getattr(_group(source, "posterior"), "attrs", {})
    words = [
        str(attrs[k]) for k in ("inference_library", "inference_library_version") if k in attrs
    ]
    return " ".join(words) or None


def _new_observations(case: Case, predictive: Any) -> Array:
    if case.predictive is None:
        raise ValueError("predictive was given, but the case has no new inputs: pass X_new to it")
    held = _group(_group(predictive, "predictions"), "posterior_predictive")
    if isinstance(held, Mapping):
        names = [name for name in (NEW, "y") if name in held] or list(held)
        if len(names) != 1 and NEW not in names:
            raise ValueError(f"predictive must hold one variable, but has {names}")
        held = held[names[0]]
    y = _array("predictive", held)
    y = y[..., None] if y.ndim == 2 else y
    if y.ndim != 3:
        raise ValueError(f"predictive must have shape (chain, draw, new input), but has {y.shape}")
    return case.predictive.read(y)


def _group(source: Any, name: str) -> Any:
    """A group of an InferenceData or a DataTree. Anything else stands for itself."""
    found = source[name] if isinstance(source, Mapping) and name in source else source
    return found.to_dataset() if hasattr(found, "children") and not found.children else found


def _array(name: str, value: Any) -> Array:
    if {"chain", "draw"} <= set(getattr(value, "dims", ())):
        value = value.transpose("chain", "draw", ...)
    if getattr(value, "size", 0) > MAX_VALUES:
        raise ValueError(f"{name} has {value.size:,} values, and the limit is {MAX_VALUES:,}")
    return arguments.floats(name, value)
