"""Check draws that already exist."""

import time
from dataclasses import replace
from typing import Any

from ..cases.reference import Reference
from ..cases.zoo import CaseLike, as_case
from ..common.seeds import chosen_seed, tie_breaker
from ..diagnosis.conclude import conclude
from ..diagnosis.intake import take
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
    case: CaseLike,
    draws: Any,
    *,
    predictive: Any = None,
    log_weights: Any = None,
    false_alarm_rate: float = 1e-3,
    tolerance: float = 0.25,
    seed: int = 0,
) -> Result:
    """Compare draws with the case's exact posterior.

    `draws` is a dict of `(chain, draw, ...)` arrays, or what ArviZ holds. `predictive` is
    `(chain, draw, new input)`, each row made from the matching draw. `log_weights` is
    `(chain, draw)`, and `draws` may hold `weights` instead. `seed` only breaks the ties of discrete
    variables and of rounded values, and shuffles sorted particles.
    """
    start, case, seed = time.perf_counter(), as_case(case), chosen_seed(seed)
    settings = frame.limits(false_alarm_rate, tolerance)
    given = as_draws(case.expected, draws, predictive, log_weights)

    def judge() -> Conclusion:
        reference, rng = Reference.of(case, given.predictions is not None), tie_breaker(seed)
        sample, plain = take(reference, given, rng)
        conclusion = conclude(decide(sample, false_alarm_rate, tolerance), tolerance)
        if conclusion.verdict != Verdict.FAIL:
            return conclusion
        conclusion = frame.with_slip(conclusion, case, plain)
        if conclusion.weights:
            return conclusion
        return replace(conclusion, message=f"{conclusion.message} {TWO_CAUSES}")

    return frame.result(
        frame.settle(judge),
        start,
        case=case.name,
        sampler="draws",
        draws=given.size,
        divergences=given.divergences,
        library=given.library,
        unused=list(given.unused),
        seed=seed,
        settings=settings | {"chains": given.shape[0]},
    )
