"""Find things by name, and say so helpfully when the name is wrong."""

import difflib
import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def unknown(kind: str, name: object, known: Iterable[str]) -> ValueError:
    choices = sorted(known)
    by_lower = {choice.lower(): choice for choice in choices}
    typed = str(name).lower()
    close = difflib.get_close_matches(typed, by_lower, n=2)
    close = close or [choice for choice in by_lower if typed in choice][:3]
    hint = f"Choose from: {', '.join(choices)}."
    if close:
        hint = f"Did you mean {' or '.join(repr(by_lower[choice]) for choice in close)}?"
    return ValueError(f"unknown {kind} {name!r}. {hint}")


def load(reference: str) -> Any:
    """The object at "module:name" or "path/to/file.py:name". The current folder comes last."""
    module_name, _, name = reference.rpartition(":")
    if not module_name:
        raise ValueError(f"{reference!r} must have the form module:name or file.py:name")
    folder = os.getcwd()
    if module_name.endswith(".py"):
        path = Path(module_name).resolve()
        folder, module_name = str(path.parent), path.stem
    if folder not in sys.path and not module_name.startswith("exactzoo."):
        sys.path.append(folder)
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot import {module_name}: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        own = [key for key in vars(module) if not key.startswith("_")]
        raise unknown(f"name in {getattr(module, '__file__', module_name)}:", name, own)
    return getattr(module, name)
