"""Call a student's function, and say what is wrong with its answer."""

import copy
import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ....analytic.core import arguments
from ...cases.case import Case
from ...common.types import Array
from ...results.result import Result

Answer = Callable[..., Any]


@dataclass(frozen=True, repr=False)
class Mark:
    """True only for a right answer."""

    passed: bool
    feedback: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{'Correct' if self.passed else 'Not yet'}. {self.feedback}"


class Wrong(Exception):
    """Feedback on an answer."""


def call(answer: Answer, *given: Any) -> Any:
    """The answer works on copies, so it may change its arguments."""
    try:
        value = answer(*copy.deepcopy(given))
    except Exception as error:
        home = getattr(getattr(inspect.unwrap(answer), "__code__", None), "co_filename", "")
        raise Wrong(f"Your function raised {described(error, home)}") from error
    if value is None:
        raise Wrong("Your function returned nothing. Is its `return` missing?")
    return value


def described(error: BaseException, filename: str) -> str:
    """The error, with the last line of the student's file that it passed through."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == filename]
    place = f" on line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {error}"


def two(value: Any, names: str) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise Wrong(f"Return two values: `return {names}`.")
    return value[0], value[1]


def numbers(what: str, value: Any, shape: tuple[int, ...]) -> Array:
    try:
        array = arguments.finite(what, value)
    except ValueError as error:
        raise Wrong(f"{error}.") from None
    if array.shape != shape:
        wanted = f"have shape {shape}" if shape else "be a single number"
        raise Wrong(f"{what} should {wanted}, but has shape {array.shape}.")
    return array


def close(found: ArrayLike, expected: ArrayLike) -> bool:
    """Loose enough for an answer from a numerical optimiser."""
    return bool(np.allclose(found, expected, rtol=1e-4, atol=1e-6))


def expect(what: str, value: Any, right: ArrayLike, slips: Mapping[str, ArrayLike]) -> None:
    """`slips` gives the feedback for each usual mistake, and the value that it leads to."""
    found = numbers(what, value, np.shape(right))
    if close(found, right):
        return
    hint = next((f" {text}" for text, wrong in slips.items() if close(found, wrong)), "")
    shown = [np.array2string(np.asarray(x), precision=4).replace("\n", "") for x in (found, right)]
    raise Wrong(f"{what} is {shown[0]} on the test data, and should be {shown[1]}.{hint}")


def expect_pass(result: Result, hint: str) -> None:
    if not result:
        raise Wrong(f"{result.message} {hint}")


def expect_model(pair: Case, model: Any, hint: str) -> str:
    from ...checks.model import check_model  # only some exercises need PyMC

    try:
        result = check_model(pair, model)
    except ValueError as error:
        raise Wrong(f"Your model could not be compared: {error}") from error
    expect_pass(result, hint)
    return "Your model has exactly the right posterior."
