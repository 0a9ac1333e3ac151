"""Name the usual mistakes behind a model that differs."""

from typing import Any

import numpy as np
from scipy import optimize

from ..cases.case import Case
from ..cases.families import FAMILIES
from ..common.types import Array, Values
from ..targets.densities import Densities, varies


def missing_observed(theirs: Densities) -> str | None:
    if not theirs.model.observed_RVs and not theirs.model.potentials:
        culprit = f" on {theirs.idle[0]!r}" if theirs.idle else ""
        return f"no variable is tied to the data, so `observed=` is missing{culprit}"
    return None


def broadcast(theirs: Densities, case: Case) -> str | None:
    rows = next((len(value) for value in case.arguments.values() if np.ndim(value)), 0)
    for name, shape in theirs.term_shapes().items():
        if shape == (rows, rows) and rows > 1:
            return (
                f"{name!r} has {rows} x {rows} terms for {rows} observations, so an (n, 1) array "
                "was broadcast against an (n,) one"
            )
    return None


def wrong_argument(case: Case, points: Values, logp: Array) -> str | None:
    """Look for other arguments under which the model would be exactly right."""
    if case.family is None:
        return None
    family = FAMILIES[case.family]

    def gaps(arguments: dict[str, Any]) -> Array:
        try:
            return family.solve(**arguments).logpdf(points) - logp
        except ValueError:
            return np.arange(len(logp)) * 1e100

    def residuals(trial: Array, key: str) -> Array:
        gap = gaps(case.arguments | {key: float(trial[0])})
        return (gap - gap[0]) / (1 + np.abs(logp - logp[0]))

    for slip, arguments in family.slips(case.arguments):
        if not varies(gaps(arguments), logp):
            return f"{slip}. PyMC's `sigma` is a standard deviation"
    for key, value in case.arguments.items():
        if np.ndim(value) or value is None or key in family.cosmetic:
            continue
        fit = optimize.least_squares(
            residuals, float(value), args=[key], x_scale="jac", gtol=None, max_nfev=30
        )
        found = float(fit.x[0])
        moved = not np.isclose(found, value, rtol=1e-4, atol=0)
        if moved and not varies(gaps(case.arguments | {key: found}), logp):
            return f"the model behaves as if {key} were {found:.4g}, and it should be {value:.4g}"
    return None
