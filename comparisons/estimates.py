"""Maximum likelihood, MAP and the exact posterior, side by side."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import analytic
from .checks.reference import Reference
from .zoo import Case


def point_estimates(case: Case) -> dict[str, list[float | None]]:
    """For each scalar: maximum likelihood, MAP, exact mean and exact sd, or None for each."""
    reference = Reference.of(case, False)
    columns = []
    for estimate in _estimators(case):
        try:
            columns.append(np.hstack([estimate()]))
        except ValueError:  # no single maximum
            columns.append(np.full(len(reference.labels), np.nan))
    rows = np.column_stack([*columns, reference.mean, reference.sd]).tolist()
    return {
        label: [x if np.isfinite(x) else None for x in row]
        for label, row in zip(reference.labels, rows, strict=True)
    }


def _estimators(case: Case) -> tuple[Callable[[], Any], Callable[[], Any]]:
    given = case.arguments
    if case.family == "coin":
        return lambda: analytic.coin_mle(given["flips"]), lambda: analytic.coin_map(**given)
    if case.family == "gaussian_mean":
        return lambda: analytic.gaussian_mean_mle(given["y"]), lambda: analytic.gaussian_mean_map(
            **given
        )
    if case.family == "linear_regression":
        return (
            lambda: analytic.regression_mle(given["X"], given["y"]).w,
            lambda: analytic.regression_map(**given),
        )
    exact: Any = case.exact
    return lambda: np.append(*analytic.regression_mle(given["X"], given["y"])), lambda: np.append(
        *exact.mode.values()
    )
