"""Draws from a dict of arrays, or from what ArviZ holds."""

from collections.abc import Mapping
from typing import Any

from ...analytic.core import arguments
from ..common.types import Array, Shape
from .record import NEW, Draws, Expected

MAX_VALUES = 2_000_000_000
DIVERGING = ("diverging", "divergent__")


def as_draws(expected: Expected, source: Any, predictive: Any = None) -> Draws:
    """The expected variables, and `y_new` if the source has it or `predictive` is given."""
    held = _group(source, "posterior")
    if not isinstance(held, Mapping):
        raise ValueError(
            f"draws must be a dict of (chain, draw, ...) arrays or an ArviZ object, "
            f"not {type(source).__name__}"
        )
    parameters = {name: _variable(held, name, shape) for name, shape in expected.shapes.items()}
    if predictive is None and expected.read_predictions:
        groups = [held, *(_group(source, k) for k in ("predictions", "posterior_predictive"))]
        predictive = next((g[NEW] for g in groups if isinstance(g, Mapping) and NEW in g), None)
    predictions = None if predictive is None else _predictions(expected, predictive)

    stats = _group(source, "sample_stats")
    flags = (arguments.floats(name, stats[name]) for name in DIVERGING if name in stats)
    attrs = getattr(held, "attrs", {})
    maker = [
        str(attrs[k]) for k in ("inference_library", "inference_library_version") if k in attrs
    ]
    return Draws(
        parameters, predictions, diverging=next(flags, None), library=" ".join(maker) or None
    )


def _variable(held: Mapping[Any, Any], name: str, shape: Shape) -> Array:
    if name not in held:
        raise ValueError(f"draws has no variable {name!r}; it has {list(map(str, held))}")
    x = _array(name, held[name])
    x = x[..., 0] if not shape and x.shape[2:] == (1,) else x
    if x.ndim < 2 or x.shape[2:] != shape:
        wanted = ", ".join(["chain", "draw", *map(str, shape)])
        raise ValueError(f"{name} must have shape ({wanted}), but has shape {x.shape}")
    return x


def _predictions(expected: Expected, predictive: Any) -> Array:
    if expected.read_predictions is None:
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
    return expected.read_predictions(y)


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
