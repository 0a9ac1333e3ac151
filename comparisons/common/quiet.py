"""Keep libraries' notices out of a check's output, and leave other threads' notices alone."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

LIBRARIES = ("pymc", "pytensor")
_QUIET = ContextVar("quiet", default=False)


class _Silencer:
    """A filter of both warnings and log records, which acts only on code inside `quiet`."""

    def match(self, message: str) -> bool:
        """Is this warning ignored?"""
        return _QUIET.get()

    def filter(self, record: logging.LogRecord) -> bool:
        """Is this record shown?"""
        return not (_QUIET.get() and record.name.partition(".")[0] in LIBRARIES)


@contextmanager
def quiet() -> Iterator[None]:
    """The result reports divergences and diagnostics, so PyMC's notices would repeat them.

    It saves and restores nothing that threads share. So a thread that is abandoned in here
    silences no one else, and does not bring back old settings when it ends.
    """
    silencer = _Silencer()
    rule = ("ignore", silencer, Warning, None, 0)
    rules: Any = warnings.filters
    with ExitStack() as undo, np.errstate(all="ignore"):
        undo.callback(_QUIET.reset, _QUIET.set(True))
        undo.callback(_withdraw, rule, rules)
        rules.insert(0, rule)
        for handler in _handlers():
            undo.callback(handler.removeFilter, silencer)
            handler.addFilter(silencer)
        yield


def _withdraw(rule: object, rules: Any) -> None:
    """Another thread's `catch_warnings` may have copied the list meanwhile."""
    current: Any = warnings.filters
    for each in (rules, current):
        if rule in each:
            each.remove(rule)


def _handlers() -> list[logging.Handler]:
    own = [handler for name in (*LIBRARIES, None) for handler in logging.getLogger(name).handlers]
    return [*own, logging.lastResort] if logging.lastResort else own
