"""Check one transition: chains that start at exact draws must stay exact."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from ...analytic.core import arguments
from ..cases.case import Case
from ..cases.zoo import as_case
from ..common.limits import MAX_SECONDS
from ..common.seeds import chosen_seed
from ..diagnosis.conclude import conclude
from ..results.record import Conclusion, Verdict
from ..results.result import Result
from ..samplers.registry import name_of
from ..stats import sequential
from . import frame
from .exact_starts import MOVED, Chains

FIRST_CHAINS = 4000
MAX_BATCH_VALUES = 1 << 21


def check_kernel(
    case: Case | str,
    step: Any,
    *,
    seed: int | None = None,
    false_alarm_rate: float = 1e-5,
    tolerance: float = 0.05,
    steps: int | None = None,
    max_draws: int | None = None,
    max_seconds: float = MAX_SECONDS,
) -> Result:
    """Apply `step(x, target, rng) -> x` to an `(n, dim)` batch of exact draws, and test the result.

    The rows are independent chains in unconstrained space. `step` may also be a PyMC step class or
    instance, which is tuned once and then frozen. It is applied `steps` times: by default, until
    the chains have forgotten their start, since only then has a fault taken its full effect.
    """
    start, case, seed = time.perf_counter(), as_case(case), chosen_seed(seed)
    settings = frame.limits(false_alarm_rate, tolerance)
    settings |= frame.budget(tolerance, max_draws, max_seconds)
    steps = None if steps is None else arguments.count("steps", steps)
    if not callable(step) and not hasattr(step, "step"):
        raise ValueError(f"step must be a callable or a PyMC step method, but it is {step!r}")
    chains = Chains(case, step, seed, start + max_seconds)

    def judge() -> Conclusion:
        chains.prepare()
        pilot = chains.pilot(steps)
        settings.update(steps=pilot.steps, memory=pilot.memory)
        moves = pilot.memory < MOVED
        rounds = sequential.Rounds(
            partial(chains.observe, steps=pilot.steps),
            first=FIRST_CHAINS,
            largest=max(MAX_BATCH_VALUES // case.target.dim, FIRST_CHAINS),
            draws=int(settings["max_draws"]) if moves else 2 * FIRST_CHAINS,
            seconds=chains.deadline - time.perf_counter(),
        )
        # The chains show only the share 1 − memory of the error that they would settle at.
        shown = 1 - min(pilot.memory, MOVED)
        outcome = sequential.run(rounds, false_alarm_rate, tolerance * shown)
        conclusion = conclude(outcome, tolerance, shown)
        if moves or outcome.verdict == "fail":
            return conclusion
        message = (
            f"The kernel barely moves: after {pilot.steps:,} steps, some property of a chain still "
            f"correlates with its start by {pilot.memory:.2f}, so a fault would not have shown."
        )
        if pilot.hurried:
            message += " That was all that max_seconds allowed."
        return replace(
            conclusion, verdict=Verdict.INCONCLUSIVE, message=message, bound=None, draws_needed=None
        )

    conclusion = frame.settle(judge)
    return frame.result(
        conclusion,
        start,
        case=case.name,
        sampler=name_of(step),
        draws=chains.count,
        seed=seed,
        settings=settings,
    )
