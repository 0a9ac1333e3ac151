"""Name the usual mistakes behind a model that differs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import optimize

from ... import analytic
from ...analytic.arguments import Array
from ...analytic.posterior import Draws
from ..zoo import Case
from .densities import Densities, varies

#: What each power of an sd would mean.
POWERS = {
    2: "a variance was passed as an sd",
    0.5: "an sd was passed as a variance",
    -2: "a precision was passed as an sd",
    -0.5: "an sd was passed as a precision",
}


def missing_observed(theirs: Densities) -> str | None:
    if not theirs.model.observed_RVs and not theirs.model.potentials:
        culprit = f" on {theirs.idle[0]!r}" if theirs.idle else ""
        return f"no variable is tied to the data, so `observed=` is missing{culprit}"
    return None


def broadcast(theirs: Densities, case: Case) -> str | None:
    rows = len(next(value for value in case.arguments.values() if np.ndim(value)))
    for name, shape in theirs.term_shapes().items():
        if shape == (rows, rows) and rows > 1:
            return (
                f"{name!r} has {rows} x {rows} terms for {rows} observations, so an (n, 1) array "
                "was broadcast against an (n,) one"
            )
    return None


def wrong_argument(case: Case, points: Draws, logp: Array) -> str | None:
    """Look for other arguments under which the model would be exactly right."""

    def gaps(changes: dict[str, Any]) -> Array:
        try:
            return getattr(analytic, case.family)(**case.arguments | changes).logpdf(points) - logp
        except ValueError:
            return np.arange(len(logp)) * 1e100

    def fitted(key: str, value: float) -> float:
        def residuals(trial: Array) -> Array:
            gap = gaps({key: float(trial[0])})
            return (gap - gap[0]) / (1 + np.abs(logp - logp[0]))

        return float(
            optimize.least_squares(residuals, value, x_scale="jac", gtol=None, max_nfev=30).x[0]
        )

    for changes, text in _mix_ups(case):
        if not varies(gaps(changes), logp):
            return text
    for key, value in case.arguments.items():
        if np.ndim(value) == 0 and value is not None and not isinstance(value, bool):
            found = fitted(key, float(value))
            if not varies(gaps({key: found}), logp) and not np.isclose(
                found, value, rtol=1e-4, atol=0
            ):
                return (
                    f"the model behaves as if {key} were {found:.4g}, and it should be {value:.4g}"
                )
    return None


def _mix_ups(case: Case) -> Iterator[tuple[dict[str, Any], str]]:
    scales = {
        key: np.asarray(value, float)
        for key, value in case.arguments.items()
        if key.endswith(("_sd", "_cov")) and value is not None and np.ndim(value) < 2
    }
    for power, slip in POWERS.items():
        for keys in [*([key] for key in scales), list(scales)]:
            changes = {key: scales[key] ** power for key in keys}
            if any(np.any(changes[key] != scales[key]) for key in keys):
                yield (
                    changes,
                    f"{slip}, for {' and '.join(keys)}. PyMC's `sigma` is a standard deviation",
                )
