"""Draws from a dict of arrays, or from what ArviZ holds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...analytic.core import arguments
from ..common.types import Array
from . import weights
from .record import EVIDENCE, NEW, Draws, Estimates, Expected

MAX_VALUES = 2_000_000_000
MIN_TRACE = 12  # this many independent estimates are in order once in 500 million
DIVERGING = ("diverging", "divergent__", "numerical_error")


def as_draws(
    expected: Expected, source: Any, predictive: Any = None, log_weights: Any = None
) -> Draws:
    """The expected variables, and `y_new` and weights if they are given or the source has them."""
    held, stats = _group(source, "posterior"), _group(source, "sample_stats")
    if not isinstance(held, Mapping):
        raise ValueError(
            f"draws must be a dict of (chain, draw, ...) arrays or an ArviZ object, "
            f"not {type(source).__name__}"
        )
    parameters = {name: _variable(held, name, expected) for name in expected.shapes}
    groups = [held, *(_group(source, k) for k in ("predictions", "posterior_predictive"))]
    found = next((g[NEW] for g in groups if isinstance(g, Mapping) and NEW in g), None)
    if predictive is None and expected.read_predictions:
        predictive = found
    predictions = None if predictive is None else _predictions(expected, predictive)

    places = [source, stats, held, *(getattr(group, "coords", {}) for group in (stats, held))]
    homes = {k: place for place in places for k in place if k not in parameters}
    weighed_by = weights.name_among(k for k, home in homes.items() if _could_weigh(k, home))
    if log_weights is not None:
        if weighed_by:
            raise ValueError(f"weights are given twice: as log_weights, and as {weighed_by}")
        log_weights = weights.as_log_weights("log_weights", _array("log_weights", log_weights))
    elif weighed_by:
        given = homes[weighed_by][weighed_by]
        log_weights = weights.as_log_weights(weighed_by, _array(weighed_by, given))

    passed_over = (
        source.get("unused", []) if isinstance(source, dict) and held is not source else []
    )
    unused = [str(k) for k in held if k not in (*parameters, *DIVERGING, NEW, weighed_by)]
    unused += [name for name in EVIDENCE if name in homes and name not in held]
    unused += [NEW] if found is not None and predictions is None else []
    flags = (arguments.floats(name, stats[name]) for name in DIVERGING if name in stats)
    attrs = getattr(held, "attrs", {})
    maker = [
        str(attrs[k]) for k in ("inference_library", "inference_library_version") if k in attrs
    ]
    return Draws(
        parameters,
        predictions,
        log_weights,
        diverging=next(flags, None),
        library=" ".join(maker) or None,
        unused=tuple(dict.fromkeys([*passed_over, *unused])),
    )


def as_estimates(log_evidence: Any, error: Any) -> Estimates | None:
    """Each is a number, or one for each independent run."""
    if log_evidence is None:
        if error is not None:
            raise ValueError("log_evidence_error was given without log_evidence")
        return None
    values = np.atleast_1d(arguments.floats("log_evidence", log_evidence))
    if values.ndim > 1 or not values.size:
        raise ValueError(
            f"log_evidence must have one entry for each run, but has shape {values.shape}"
        )
    if len(values) >= MIN_TRACE and np.all(np.diff(values) >= 0) and values[-1] > values[0]:
        raise ValueError("log_evidence keeps rising, as one run's trace does: give its last entry")
    distinct = np.sort(np.unique_all(values).indices)  # a repeated entry is one run's
    if error is None:
        return Estimates(values[distinct], None)
    errors = arguments.floats("log_evidence_error", error)
    if errors.shape not in ((), values.shape):
        raise ValueError(
            f"log_evidence_error has shape {errors.shape}, and log_evidence has {values.shape}"
        )
    if not np.all((errors >= 0) & (errors < np.inf)):
        raise ValueError(f"log_evidence_error must be finite and not negative, but it is {errors}")
    return Estimates(values[distinct], np.broadcast_to(errors, values.shape)[distinct])


def _could_weigh(name: Any, home: Any) -> bool:
    """A mixture's `weights` have further axes."""
    return weights.name_among([name]) is not None and np.ndim(home[name]) in (1, 2)


def _variable(held: Mapping[Any, Any], name: str, expected: Expected) -> Array:
    if name not in held:
        raise ValueError(f"draws has no variable {name!r}; it has {list(map(str, held))}")
    shape = expected.shapes[name]
    x = _array(
        name, _aligned(held[name], expected.dims.get(name, ()), expected.coords.get(name, ()))
    )
    x = x[..., 0] if not shape and x.shape[2:] == (1,) else x
    if x.ndim < 2 or x.shape[2:] != shape:
        wanted = ", ".join(["chain", "draw", *map(str, shape)])
        raise ValueError(f"{name} must have shape ({wanted}), but has shape {x.shape}")
    return x


def _aligned(value: Any, dims: tuple[str, ...], coords: Sequence[Sequence[str]]) -> Any:
    """A labelled array, with its axes and its labels in the model's order."""
    if not dims or set(getattr(value, "dims", ())) != {"chain", "draw", *dims}:
        return value
    for dim, wanted in zip(dims, coords, strict=False):
        places = {str(label): i for i, label in enumerate(value[dim].values)}
        if set(places) == set(wanted) and list(places) != wanted:
            value = value.isel({dim: [places[label] for label in wanted]})
    return value.transpose("chain", "draw", *dims)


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
