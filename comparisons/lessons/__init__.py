"""Lessons that go from the Gaussian density to a PyMC regression of one's own.

Each lesson is one Markdown file here, which `script` reads and runs. The tools that lessons use
load on first use, so that listing the lessons is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ..names import unknown

if TYPE_CHECKING:
    from .agreement import Agreement as Agreement
    from .exercises import mark as mark
    from .figures import panels as panels
    from .listings import side_by_side as side_by_side

LESSONS: dict[str, str] = {
    "gaussian": "What is a Gaussian, and how do you draw from one?",
    "likelihood": "Which mean explains three points best?",
    "least-squares": "Why is least squares the most likely line?",
    "coin": "What do ten flips say about a coin?",
    "estimators": "How far from the truth will an estimate be?",
    "ridge": "Why does a prior improve a fit?",
    "sequential": "What does each new point teach?",
    "prediction": "How sure should a prediction be?",
    "diagnostics": "Can chains that agree all be wrong?",
}

_HOMES = {
    "Agreement": "agreement",
    "mark": "exercises",
    "panels": "figures",
    "side_by_side": "listings",
}


def lesson_name(given: str) -> str:
    """The lesson with this name, or with this number in the list."""
    name = {str(number): name for number, name in enumerate(LESSONS, 1)}.get(str(given), given)
    if not isinstance(name, str) or name not in LESSONS:
        raise unknown("lesson", given, LESSONS)
    return name


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
