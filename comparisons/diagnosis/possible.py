"""Draws that the posterior cannot produce."""

import numpy as np
from scipy import special

from ...analytic.core.supports import Entries, Rule
from ..cases.reference import Reference
from ..common.types import Array, Values
from ..results.record import Conclusion, Finding, Settled, Verdict

FINITE = Entries("finite")
TAIL = 0.025  # on each side of a finding's 95% interval


class Impossible(Settled):
    """A draw that the posterior cannot produce. The argument is its `Finding`."""

    verdict = Verdict.FAIL

    def conclusion(self) -> Conclusion:
        found = list(self.args)
        slip = "support" if found[0].kind == "support" else None
        return Conclusion(
            verdict=self.verdict, message=f"{found[0].text}.", findings=found, slip=slip
        )


def require_possible(reference: Reference, values: Values) -> None:
    """Raises `Impossible` for the plainest fault: a rule is only tried on legal entries."""
    with np.errstate(all="ignore"):
        for name, x in values.items():
            _require_entries(reference.elements[name], x, FINITE, "not finite")
        for name, x in values.items():
            support = reference.supports[name]
            _require_entries(reference.elements[name], x, support.entries, "support")
            for rule in support.rules:
                _require_rule(name, x, rule)


def _require_entries(labels: list[str], x: Array, entries: Entries, kind: str) -> None:
    good = entries.contains(x)
    if good.all():
        return
    bad = ~good.reshape(*x.shape[:2], -1)
    chain, draw, column = np.unravel_index(bad.argmax(), bad.shape)
    value = float(x[chain, draw].flat[column])
    shown = f"{value:g}"
    if entries.contains(np.array(float(shown))):  # 1.0000001 must not read as a legal 1
        shown = repr(value)
    raise _impossible(labels[column], kind, f"be {entries.description}", bad[..., column], shown)


def _require_rule(name: str, x: Array, rule: Rule) -> None:
    bad = ~rule.holds(x).reshape(x.shape[:2])
    if bad.any():
        raise _impossible(name, "support", rule.demand, bad, rule.fault(x[_first(bad)]))


def _first(bad: Array) -> tuple[int, int]:
    return divmod(int(bad.argmax()), bad.shape[1])


def _impossible(label: str, kind: str, demand: str, bad: Array, fault: str) -> Impossible:
    """The size is the share of bad draws, with the interval of Clopper and Pearson."""
    count, n = int(bad.sum()), bad.size
    low = special.betaincinv(count, n - count + 1, TAIL)
    high = special.betaincinv(count + 1, n - count, 1 - TAIL) if count < n else 1.0
    chain, draw = _first(bad)
    verb = "is" if demand.startswith("be ") else "does"
    text = (
        f"{label} must {demand}, and {verb} not in {count:,} of {n:,} draws "
        f"(first in chain {chain}, draw {draw}: {fault})"
    )
    return Impossible(Finding(label, kind, count / n, float(low), float(high), text))
