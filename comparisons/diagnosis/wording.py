"""The sentence of a finding: which variable, what kind of error, and how large."""

import numpy as np

from ..common.types import Array
from ..results.record import Finding
from ..stats.tests import TESTS

EVIDENCE = "log evidence"


def moment(name: str, kind: str, interval: Array, given: bool = False) -> Finding:
    """`interval` is an estimate and its ends: of a mean in exact sds, or of the log of an sd."""
    size, low, high = map(float, interval if kind == "mean" else np.expm1(np.minimum(interval, 50)))
    unit = (1 if kind == "mean" else 100) * np.sign(size)
    amount, near, far = _digits(unit * size, *sorted([unit * low, unit * high]))
    if kind == "mean":
        what = f"has a mean {amount} sd too {'high' if size > 0 else 'low'} ({near} to {far})"
    else:
        what = f"is {amount}% too {'wide' if size > 0 else 'narrow'} ({near} to {far}%)"
    subject = f"{name}, given the other variables," if given else name
    return Finding(name, kind, size, low, high, f"{subject} {what}")


def measured(
    test: str, name: str, interval: Array, other: str | None = None, of_size: bool = False
) -> Finding:
    """In the test's own words. An error between two variables is a dependence."""
    size, (low, high) = float(interval[0]), sorted(map(float, interval[1:]))
    sides = TESTS[test].wording
    assert sides
    how = "the size of one correlates with the other" if of_size else "they correlate"
    phrase = sides[size > 0].format(other=other, how=how)
    text = "{} {} {} ({} to {})".format(name, phrase, *_digits(size, low, high))
    return Finding(name, "dependence" if other else test, size, low, high, text, other)


def wild(name: str, size: float) -> Finding:
    return Finding(name, "wild", size, size, size, f"{name} has a wild draw, {size:,.1f} sds out")


def evidence_bias(size: float, low: float, high: float) -> Finding:
    sign = np.sign(size)
    amount, near, far = _digits(abs(size), *sorted([sign * low, sign * high]))
    text = f"The {EVIDENCE} is {amount} nats too {'high' if size > 0 else 'low'} ({near} to {far})"
    return Finding(EVIDENCE, "evidence", size, low, high, text)


def evidence_error(ratio: float, low: float, high: float) -> Finding:
    text = "The error of the {} is {} times what is claimed ({} to {})"
    words = text.format(EVIDENCE, *_digits(ratio, low, high))
    return Finding(f"{EVIDENCE} error", "evidence", ratio, low, high, words)


def _digits(size: float, low: float, high: float) -> list[str]:
    """As many decimals as tell the interval's ends apart."""
    width = max(high - low, abs(size) * 1e-3, 1e-9)  # and no more than four digits
    decimals = int(np.clip(np.ceil(-np.log10(width / 2.5)), 0, 6))
    return [f"{x:,.{decimals}f}" for x in (size, low, high)]
