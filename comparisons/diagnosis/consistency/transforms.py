"""Each transform's stated Jacobian against its measured one, and its inverse against itself."""

from typing import Any

from ...targets import jacobians
from ...targets.with_pymc import PyMCTarget
from .survey import Survey, Undecided, exact_finding


def compare(target: PyMCTarget, rvs: list[Any], survey: Survey) -> None:
    for rv in rvs:
        with survey.comparing("transform", rv.name):
            try:
                fault = jacobians.fault(target, rv)
            except jacobians.TooLarge as why:
                raise Undecided(why) from None
            if fault:
                survey.findings.append(exact_finding(rv.name, "transform", *fault))
