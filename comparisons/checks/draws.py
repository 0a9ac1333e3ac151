"""Check draws that already exist."""

import time
from dataclasses import replace
from typing import Any

from ..cases.case import Case
from ..cases.reference import Reference
from ..cases.zoo import as_case
from ..common.seeds import chosen_seed, tie_breaker
from ..diagnosis import rounding
from ..diagnosis.conclude import conclude
from ..diagnosis.observation import observe
from ..draws.from_memory import as_draws
from ..results.record import Conclusion, Verdict
from ..results.result import Result
from ..stats.sequential import decide
from . import frame

TWO_CAUSES = (
    "Draws alone cannot tell a biased sampler from chains that have not converged. check_kernel "
    "can, and so can check_sampler."
)


def check_draws(
    case: Case | str,
    draws: Any,
    *,
    predictive: Any = None,
    false_alarm_rate: float = 1e-3,
    tolerance: float = 0.25,
    seed: int = 0,
) -> Result:
    """Compare draws with the case's exact posterior.

    `draws` is a dict of `(chain, draw, ...)` arrays, or what ArviZ holds. `predictive` is
    `(chain, draw, new input)`, each row made from the matching draw. `seed` only breaks the ties
    of discrete variables.
    """
    start, case, seed = time.perf_counter(), as_case(case), chosen_seed(seed)
    settings = frame.limits(false_alarm_rate, tolerance)
    given = as_draws(case.expected, draws, predictive)

    def judge() -> Conclusion:
        reference, rng = Reference.of(case, given.predictions is not None), tie_breaker(seed)
        outcome = decide(observe(reference, given, rng), false_alarm_rate, tolerance)
        conclusion = conclude(outcome, tolerance)
        if outcome.verdict == "fail":
            conclusion = frame.with_slip(conclusion, case, given)
            conclusion = replace(conclusion, message=f"{conclusion.message} {TWO_CAUSES}")
        if not (
            outcome.alarms
            and given.precision
            and rounding.excuses(reference, given, outcome.alarms, false_alarm_rate, rng)
        ):
            return conclusion
        text = (
            f"The draws have only {given.precision.description}, and exact draws fail the same "
            "tests when rounded so. Save more digits."
        )
        return replace(conclusion, verdict=Verdict.INCONCLUSIVE, message=text, findings=[])

    return frame.result(
        frame.settle(judge),
        start,
        case=case.name,
        sampler="draws",
        draws=given.size,
        divergences=given.divergences,
        library=given.library,
        seed=seed,
        settings=settings | {"chains": given.shape[0]},
    )
