"""A `pm.Model` from FILE.py or FILE.py:NAME, where a case's name could stand."""

import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..common.names import load, load_module


def model_file(reference: object) -> Path | None:
    """None for anything else, such as a case's name."""
    match = re.fullmatch(r"(.+\.py)(:\w+)?", reference) if isinstance(reference, str) else None
    return Path(match[1]) if match else None


def load_model(reference: str, offered: Mapping[str, Any] | None = None) -> Any:
    """A function is called for its model, with those of the `offered` arguments that it takes."""
    found = (
        load(reference)
        if ":" in reference and not reference.endswith(".py")
        else _only_model(reference)
    )
    if inspect.isfunction(found):
        found = _called(found, offered or {})
    if not hasattr(found, "free_RVs"):
        raise ValueError(f"{reference} must give a pm.Model, but it gives {type(found).__name__}")
    return found


def _only_model(module: str) -> Any:
    held = vars(load_module(module))
    if "model" in held:
        return held["model"]
    models = {
        id(x): name
        for name, x in held.items()
        if hasattr(x, "free_RVs") and not isinstance(x, type)
    }
    if len(models) != 1:
        found = (
            f"several models ({', '.join(models.values())})" if models else "nothing called `model`"
        )
        raise ValueError(
            f"{module} has {found}. Name a pm.Model, or a function that makes one: {module}:NAME"
        )
    return held[models.popitem()[1]]


def _called(function: Any, offered: Mapping[str, Any]) -> Any:
    wanted = inspect.signature(function).parameters
    try:
        return function(**{name: value for name, value in offered.items() if name in wanted})
    except Exception as error:
        hint = (
            f"may take any of: {', '.join(offered)}" if offered else "is called with no arguments"
        )
        raise ValueError(
            f"{function.__name__} raised {type(error).__name__}: {error}. It {hint}"
        ) from None
