"""Check a PyMC model against itself, with no posterior."""

import time
from typing import Any

from ...analytic.core import arguments
from ..common.limits import MAX_SECONDS
from ..common.seeds import chosen_seed
from ..diagnosis import consistency
from ..diagnosis.consistency.survey import Survey
from ..results.record import Conclusion, Verdict
from ..results.result import Result
from ..targets.forward import own_target, snapshot
from . import frame
from .clock import Clock, OutOfTime

PAIRS = {
    "simulator": "simulator{s} with the density",
    "gradient": "gradient{s} with the density",
    "transform": "transform{s} with the Jacobian",
}


def check_consistency(
    model: Any,
    *,
    seed: int | None = None,
    false_alarm_rate: float = 1e-5,
    max_seconds: float = MAX_SECONDS,
) -> Result:
    """Does each simulator and each gradient match its density, and each transform its Jacobian?

    It takes any `pm.Model`. A finding names the variable and the pair that disagree. What could
    not be checked is named in the message, and in `unchecked`.
    """
    start, seed = time.perf_counter(), chosen_seed(seed)
    rate = frame.false_alarm_rate(false_alarm_rate)
    settings = {
        "false_alarm_rate": rate,
        "max_seconds": arguments.positive("max_seconds", max_seconds),
    }
    target, found = own_target(snapshot(model)()), Survey()

    def judge() -> Conclusion:
        try:
            Clock("check", max_seconds).run(lambda: consistency.compare(target, found, rate, seed))
        except OutOfTime:
            found.undecided.append("the rest (time ran out; raise max_seconds)")
        potentials = target.model.potentials
        found.absent += [
            f"the simulator of {each.name} (a Potential has none)" for each in potentials
        ]
        return _concluded(found)

    name = model.name or "your model"
    return frame.result(
        frame.settle(judge), start, case=name, sampler="itself", seed=seed, settings=settings
    )


def _concluded(found: Survey) -> Conclusion:
    unchecked = [*found.undecided, *found.absent]
    counts = {kind: found.compared[kind] for kind in PAIRS if kind in found.compared}
    agreeing = ", ".join(f"{n} {PAIRS[kind].format(s='s' * (n > 1))}" for kind, n in counts.items())
    verdict, message = Verdict.PASS, f"No disagreement was found. Compared: {agreeing}."
    if found.simulated:
        message += f" Each simulator drew at least {min(found.simulated):,} values."
    if found.findings:
        verdict, message = Verdict.FAIL, f"{found.findings[0].text}."
    elif not counts:
        verdict, message = Verdict.INCONCLUSIVE, "Nothing could be compared."
    elif found.undecided:
        verdict = Verdict.INCONCLUSIVE
    if unchecked:
        message += f" Not checked: {'; '.join(unchecked)}."
    return Conclusion(
        verdict=verdict, message=message, findings=list(found.findings), unchecked=unchecked
    )
