"""The lessons in order, each with its question."""

from ...common.names import unknown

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


def lesson_name(given: str) -> str:
    """The lesson with this name, or with this number in the list."""
    name = {str(number): name for number, name in enumerate(LESSONS, 1)}.get(str(given), given)
    if not isinstance(name, str) or name not in LESSONS:
        raise unknown("lesson", given, LESSONS)
    return name


def folder(name: str) -> str:
    """The package that holds a lesson's `lesson.md` and `exercise.py`."""
    return f"exactzoo.comparisons.lessons.content.{name.replace('-', '_')}"
