"""What every check does before and after its own work."""

import importlib.metadata
import platform
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from ...analytic.core import arguments
from ..cases.case import Case
from ..diagnosis import slips
from ..draws.record import Draws
from ..results.record import Conclusion, Settled
from ..results.result import Result

DRAWS_AT_TOLERANCE_1 = 5000  # enough for a pass from chains with one effective draw in 100


def false_alarm_rate(given: float) -> float:
    rate = arguments.positive("false_alarm_rate", given)
    if not 1e-12 <= rate < 1:
        raise ValueError(f"false_alarm_rate must be at least 1e-12 and below 1, but it is {rate:g}")
    return rate


def limits(rate: float, tolerance: float) -> dict[str, float]:
    rate = false_alarm_rate(rate)
    if not 1e-5 <= arguments.positive("tolerance", tolerance) <= 1:
        raise ValueError(f"tolerance must be between 1e-5 and 1, but it is {tolerance:g}")
    return {"false_alarm_rate": rate, "tolerance": float(tolerance)}


def budget(tolerance: float, max_draws: int | None, max_seconds: float) -> dict[str, float]:
    draws = round(DRAWS_AT_TOLERANCE_1 / tolerance**2)
    if max_draws is not None:
        draws = arguments.count("max_draws", max_draws)
    return {"max_draws": draws, "max_seconds": arguments.positive("max_seconds", max_seconds)}


def settle(judge: Callable[[], Conclusion]) -> Conclusion:
    """The one place where an exception becomes a verdict."""
    try:
        return judge()
    except Settled as early:
        return early.conclusion()


def with_slip(failure: Conclusion, case: Case, draws: Draws) -> Conclusion:
    """Name a mistake, if one explains the draws."""
    slip = slips.explain(case, draws, failure.findings)
    if slip is None:
        return failure
    return replace(failure, slip=slip.name, message=f"{failure.message} {slip.text}")


def result(
    conclusion: Conclusion, start: float, packages: Iterable[str] = (), **facts: Any
) -> Result:
    used = ["exactzoo", "numpy", "scipy", "arviz-stats", *packages]
    used += ["pymc", "pytensor"] if "pymc" in sys.modules else []
    versions = {"python": platform.python_version()} | {name: _version(name) for name in used}
    seconds = time.perf_counter() - start
    return Result(**vars(conclusion), versions=versions, seconds=seconds, **facts)


_version = cache(importlib.metadata.version)
