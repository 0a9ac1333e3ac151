"""Find things by name, and say so helpfully when the name is wrong."""

import difflib
import importlib.util
import os
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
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


def source_file(reference: str) -> Path | None:
    """Where "module:name" would be, if it is in the current folder."""
    module = reference.rpartition(":")[0]
    return (
        Path(module if module.endswith(".py") else f"{module.replace('.', '/')}.py")
        if module
        else None
    )


def load(reference: str) -> Any:
    """The object at "module:name" or "path/to/file.py:name". The current folder comes last."""
    module_name, _, name = reference.rpartition(":")
    if not module_name:
        raise ValueError(f"{reference!r} must have the form module:name or file.py:name")
    module = load_module(module_name)
    if not hasattr(module, name):
        own = [key for key in vars(module) if not key.startswith("_")]
        raise unknown(f"name in {getattr(module, '__file__', module_name)}:", name, own)
    return getattr(module, name)


def load_module(name: str) -> ModuleType:
    """From its name, or the path of its file."""
    path = Path(name).resolve() if name.endswith(".py") else None
    if path and not path.is_file():
        raise ValueError(f"{name}: no such file")
    folder = str(path.parent) if path else os.getcwd()
    if folder not in sys.path and not name.startswith("exactzoo."):
        sys.path.append(folder)
    try:
        return _from_file(path) if path else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot import {name}: {type(error).__name__}: {error}") from error


def _from_file(path: Path) -> ModuleType:
    """That very file, as it is now, whatever else has its name."""
    name = f"{path.stem}_{zlib.crc32(bytes(path)):x}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Python's cached bytecode misses an edit that keeps the file's size, within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def flag(name: str) -> str:
    """An argument as it is typed on the command line."""
    return f"--{name.replace('_', '-')}"
