"""The sentences of a failure: which variable, what kind of error, how large, and why."""

from dataclasses import replace

import numpy as np

from ..draws.record import NEW
from ..results.record import Finding
from ..stats.tests import TESTS

Z95 = 1.96

CAUSES = {
    "mean": "a missing Jacobian, stale state between coordinates, a lost mode, or another prior",
    "sd": "a wrong acceptance ratio or Hastings factor, an approximation, or a misread sd",
    "dependence": "stale Gibbs conditionals, or variables drawn apart from each other",
    "quantile": "a wrong transform, or wrong weights between modes",
    "skew": "a missing Jacobian, or a Gaussian approximation",
    "tails": "clipped or rejected extreme values, or a step size too large for the tails",
    "shape": "rounded or recycled draws, or wrong weights between modes",
    "wild": "warm-up left in, a chain that never reached the posterior, or a numerical blow-up",
    "chains": "chains held in different modes, or state that differs between chains",
    "shared": "one seed or one random draw used for several chains",
    "support": "a missing bound or transform, or draws left on the unconstrained scale",
    "not finite": "an overflow, or a rejected proposal that was kept",
}
PREDICTIVE_CAUSES = {
    "mean": "a predictive drawn from the prior, or at other inputs",
    "sd": "a predictive without its noise, or one drawn from the prior",
    "dependence": "a predictive drawn from its marginals, or paired with other draws",
}


def message(found: list[Finding], means_right: bool = False) -> str:
    first = found[0]
    causes = CAUSES | (PREDICTIVE_CAUSES if first.variable.startswith(NEW) else {})
    right = ["the means are right"] if means_right and first.kind == "sd" else []
    return "; ".join([first.text, *right, f"typical of {causes[first.kind]}"]) + "."


def moment(name: str, kind: str, size: float, error: float, given: bool = False) -> Finding:
    """`size` is a mean in exact sds, or the log of an sd's ratio to the exact one."""
    ends = size + Z95 * error * np.array([0, -1, 1])
    size, low, high = map(float, ends if kind == "mean" else np.expm1(np.minimum(ends, 50)))
    unit = (1 if kind == "mean" else 100) * np.sign(size)
    amount, near, far = _digits(unit * size, *sorted([unit * low, unit * high]))
    if kind == "mean":
        what = f"has a mean {amount} sd too {'high' if size > 0 else 'low'} ({near} to {far})"
    else:
        what = f"is {amount}% too {'wide' if size > 0 else 'narrow'} ({near} to {far}%)"
    subject = f"{name}, given the other variables," if given else name
    return Finding(name, kind, size, low, high, f"{subject} {what}")


def dependence(name: str, other: str, linear: bool, size: float, error: float) -> Finding:
    how = "they correlate" if linear else "the size of one correlates with the other"
    phrase = f"has the wrong dependence on {other}: after whitening, {how} by"
    return replace(measured(name, "dependence", size, error, phrase), other=other)


def quantile(name: str, level: float, size: float, error: float) -> Finding:
    phrase = f"has {level + size:.2%} of its draws below its exact {level:.0%} quantile, off by"
    return measured(name, "quantile", size, error, phrase)


def wild(name: str, size: float) -> Finding:
    return Finding(
        name, "wild", size, size, size, f"{name} has a wild draw, {abs(size):,.1f} sds out"
    )


def measured(name: str, kind: str, size: float, error: float, phrase: str = "") -> Finding:
    size, low, high = float(size), float(size - Z95 * error), float(size + Z95 * error)
    phrase = phrase or TESTS[kind].wording[size > 0]
    return Finding(
        name,
        kind,
        size,
        low,
        high,
        "{} {} {} ({} to {})".format(name, phrase, *_digits(size, low, high)),
    )


def _digits(size: float, low: float, high: float) -> list[str]:
    """As many decimals as tell the interval's ends apart."""
    decimals = int(np.clip(np.ceil(-np.log10(max(high - low, 1e-9) / 2.5)), 0, 6))
    return [f"{x:,.{decimals}f}" for x in (size, low, high)]
