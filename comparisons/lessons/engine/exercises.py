"""Mark an exercise: by what the answer does, and never by how it is written.

A lesson's `exercise.py` has `FUNCTION`, the name that the student defines, and `judge(answer)`,
which returns the praise or raises `Wrong`.
"""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Any

from .course import folder, lesson_name
from .marking import Answer, Mark, Wrong, described


def exercise_of(lesson: str) -> ModuleType:
    return importlib.import_module(f"{folder(lesson_name(lesson))}.exercise")


def mark(lesson: str, answer: Answer) -> Mark:
    """Mark the function that a lesson's exercise asks for."""
    exercise = exercise_of(lesson)
    if not callable(answer):
        raise ValueError(
            f"answer must be the function {exercise.FUNCTION} itself, "
            f"but it is a {type(answer).__name__}"
        )
    try:
        return Mark(True, exercise.judge(answer))
    except Wrong as wrong:
        return Mark(False, str(wrong))


def mark_file(lesson: str, path: Path) -> Mark:
    """Run a Python file, and mark the exercise's function in it."""
    function = exercise_of(lesson).FUNCTION
    if path.suffix == ".ipynb":
        raise ValueError(f"{path} is a notebook: run its exercise cell, which marks itself")
    try:
        source = path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    namespace: dict[str, Any] = {"__name__": "answer", "__file__": str(path)}
    try:
        exec(compile(source, str(path), "exec"), namespace)
    except (Exception, SystemExit) as error:
        return Mark(False, f"{path} raised {described(error, str(path))}")
    if not callable(namespace.get(function)):
        raise ValueError(f"{path} must define the function {function} for the lesson {lesson}")
    return mark(lesson, namespace[function])
