"""What changed between two runs, beyond Monte Carlo noise."""

import math
from typing import NamedTuple

from ..results.record import Verdict
from ..results.result import Result

RANK = {
    Verdict.PASS: 0,
    Verdict.INCONCLUSIVE: 1,
    Verdict.NOT_APPLICABLE: 1,
    Verdict.FAIL: 2,
    Verdict.ERROR: 2,
}
SIGMAS = 3.5
#: Each rate, with the factor by which adaptation or a busy machine can move it on its own.
RATES = {"ess_per_gradient": 1.25, "ess_per_draw": 1.25, "ess_per_second": 1.6}
MIN_SECONDS = 0.5  # shorter timings say more about the machine than about the sampler


class Change(NamedTuple):
    case: str
    sampler: str
    text: str
    regression: bool

    def __str__(self) -> str:
        return f"{'REGRESSION: ' * self.regression}{self.case} with {self.sampler}: {self.text}"


def compare(old: list[Result], new: list[Result]) -> list[Change]:
    before, after = ({(r.case, r.sampler): r for r in results} for results in (old, new))
    changes = [Change(*key, "no longer checked", False) for key in before if key not in after]
    for key, result in after.items():
        if key not in before:
            bad = result.verdict not in (Verdict.PASS, Verdict.NOT_APPLICABLE)
            changes.append(Change(*key, f"new, with the verdict {result.verdict}", bad))
        elif (was := before[key].verdict) != result.verdict:
            worse = RANK[result.verdict] > RANK[was] or result.verdict == Verdict.ERROR
            changes.append(Change(*key, f"{was} became {result.verdict}", worse))
        elif result:
            changes += _efficiency(before[key], result)
    return sorted(changes, key=lambda change: not change.regression)


def _efficiency(old: Result, new: Result) -> list[Change]:
    a, b = old.efficiency, new.efficiency
    noise = SIGMAS * math.hypot(a.get("ess_relative_error") or 0, b.get("ess_relative_error") or 0)
    by_gradient = a.get("ess_per_gradient") and b.get("ess_per_gradient")
    rates = ["ess_per_gradient" if by_gradient else "ess_per_draw"]
    if max(a.get("sampling_seconds") or 0, b.get("sampling_seconds") or 0) > MIN_SECONDS:
        rates.append("ess_per_second")
    changes = []
    for rate in rates:
        ratio = b[rate] / a[rate] if a.get(rate) and b.get(rate) else 1
        if abs(math.log(ratio)) > math.hypot(noise, math.log(RATES[rate])):
            unit = rate.removeprefix("ess_per_")
            text = f"effective draws per {unit} went from {a[rate]:,.3g} to {b[rate]:,.3g}"
            changes.append(Change(new.case, new.sampler, f"{text} ({ratio:.2g}x)", ratio < 1))
    return changes
