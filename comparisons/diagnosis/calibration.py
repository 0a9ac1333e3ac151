"""From the ranks of simulated truths to a `Conclusion`."""

from functools import partial
from typing import Any

import numpy as np
from scipy import special

from ..cases.reference import PERCENTILES
from ..results.record import Conclusion, Finding, Verdict
from ..stats.ranks import Alarm, Ranks
from . import wording

IGNORING = (
    "The draws fit the data far worse than the parameters that made them do, as when a sampler "
    "ignores the data."
)
GROSS = -1  # sds: a log likelihood this much too low


def failed(ranks: Ranks, labels: list[str], alarms: list[Alarm]) -> Conclusion:
    found = [_finding(alarm, labels[alarm.quantity]) for alarm in alarms]
    message = f"Over {ranks.count:,} simulated data sets, {found[0].text}."
    if -ranks.z[:, -2].mean() < GROSS:
        message += f" {IGNORING}"
    return Conclusion(
        verdict=Verdict.FAIL,
        message=message,
        findings=found,
        sketch=partial(_sketch, ranks, labels, [alarm.quantity for alarm in alarms]),
    )


def passed(ranks: Ranks, labels: list[str], bound: float) -> Conclusion:
    message = (
        f"On average over {ranks.count:,} data sets simulated from the prior, no mean "
        "is off by more "
        f"than {bound:.2g} sd, and no sd by more than {100 * bound:.2g}%, by the ranks of "
        f"{len(labels):,} quantities, the log likelihood among them. That does not bound the error "
        "on any one data set, such as yours."
    )
    sketch = partial(_sketch, ranks, labels, [])
    return Conclusion(verdict=Verdict.PASS, message=message, bound=bound, sketch=sketch)


def undecided(ranks: Ranks, labels: list[str], bound: float, why: str) -> Conclusion:
    kept = np.median(ranks.kept, axis=0)
    message = (
        f"Nothing is off in {ranks.count:,} simulated data sets, but an error of "
        f"{bound:.2g} is not "
        f"ruled out, and {why}. The slowest quantity, {labels[kept.argmin()]}, has about "
        f"{kept.min():,.0f} effective draws in a fit."
    )
    sketch = partial(_sketch, ranks, labels, [])
    return Conclusion(verdict=Verdict.INCONCLUSIVE, message=message, bound=bound, sketch=sketch)


def _finding(alarm: Alarm, label: str) -> Finding:
    interval = alarm.size + 1.96 * alarm.error * np.array([0, -1, 1])
    if alarm.kind in ("mean", "sd"):
        return wording.moment(label, alarm.kind, interval)
    if alarm.kind == "shape":
        return wording.measured("shape", label, interval)
    size, low, high = map(float, interval)
    side = "far from" if size > 0 else "near"
    text = f"{label} stays {abs(size):.2f} sd too {side} the middle of its prior"
    return Finding(label, "lean", size, low, high, text)


def _sketch(ranks: Ranks, labels: list[str], first: list[int]) -> dict[str, Any]:
    """The scores stand where draws do, and the standard normal where the posterior does."""
    oddness = np.abs(ranks.z.mean(0)) + np.abs(np.log(np.mean(ranks.z**2, axis=0))) / 2**0.5
    shown = list(dict.fromkeys([*first, *np.argsort(-oddness).tolist()]))[:2]
    levels = PERCENTILES[::2]
    return {
        "marginals": [
            {
                "variable": f"the rank score of {labels[i]}",
                "exact": special.ndtri(levels).round(4),
                "sampled": np.quantile(ranks.z[:, i], levels).round(4),
                "ess": ranks.count,
            }
            for i in shown
        ]
    }
