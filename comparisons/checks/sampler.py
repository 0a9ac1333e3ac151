"""Run a sampler until there is a verdict on it."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...analytic.core import arguments
from ..cases.case import Case
from ..cases.zoo import as_case
from ..common.limits import MAX_SECONDS
from ..common.plain import plain
from ..common.seeds import chosen_seed
from ..diagnosis.conclude import conclude
from ..diagnosis.efficiency import efficiency, total
from ..results.record import Conclusion
from ..results.result import Result
from ..samplers.registry import resolve
from ..stats import sequential
from . import frame
from .runner import Runner

FIRST_LENGTH = 1000
MAX_RUN_DRAWS = 1 << 19
MAX_RUN_VALUES = 1 << 24


def check_sampler(
    case: Case | str,
    sampler: Any = "pymc-nuts",
    *,
    seed: int | None = None,
    false_alarm_rate: float = 1e-5,
    tolerance: float = 0.05,
    chains: int | None = None,
    max_draws: int | None = None,
    max_seconds: float = MAX_SECONDS,
    replicates: int = 0,
    progress: Callable[[int], None] | None = None,
    **options: Any,
) -> Result:
    """Sample until the verdict is pass or fail, or until the budget is spent.

    `sampler` is a name, "module:function", a PyMC step class, or a callable
    `sampler(case, *, chains, draws, seed)` that returns draws. It is called several times, with
    fresh seeds, and gets `options` as keywords. `max_draws` is 5000 / tolerance² by default.
    `replicates` adds runs after a pass, which sharpen the ESS that the sampler is seen to achieve.
    `progress` is called with the number of draws so far.
    """
    start, case, seed = time.perf_counter(), as_case(case), chosen_seed(seed)
    settings = frame.limits(false_alarm_rate, tolerance)
    settings |= frame.budget(tolerance, max_draws, max_seconds)
    chosen = resolve(sampler, options)
    if chains is None:
        chains = chosen.chains(len(case.exact.coordinates))
    chains = arguments.count("chains", chains)
    if settings["max_draws"] < chains:
        raise ValueError(
            f"max_draws is {max_draws}, which is less than one for each of {chains} chains"
        )
    replicates = int(arguments.whole_numbers("replicates", replicates, 0))
    runner = Runner(case, chosen, chains, seed, progress)
    width = sum(int(np.prod(shape)) for shape in case.exact.shapes.values())
    first = chains * FIRST_LENGTH
    largest = max(min(MAX_RUN_DRAWS, MAX_RUN_VALUES // width), first)

    def judge() -> Conclusion:
        runner.prepare(max_seconds)
        rounds = sequential.Rounds(
            runner.observe,
            first=first,
            largest=largest,
            draws=int(settings["max_draws"]),
            seconds=max_seconds,
        )
        outcome = sequential.run(rounds, false_alarm_rate, tolerance)
        sample = outcome.sample
        for _ in range(replicates if outcome.verdict == "pass" else 0):
            sample = sample + rounds.take(0) if rounds.affordable() else sample
        return replace(
            conclude(outcome, tolerance), efficiency=efficiency(sample, runner.runs, runner.draws)
        )

    conclusion = frame.settle(judge)
    diverged = total(runner.runs, "divergences")
    return frame.result(
        conclusion,
        start,
        chosen.packages,
        case=case.name,
        sampler=chosen.name,
        draws=runner.draws,
        divergences=None if diverged is None else int(diverged),
        library=runner.runs[-1].library if runner.runs else None,
        seed=seed,
        settings=settings | {"chains": chains, "replicates": replicates},
        options=plain(chosen.options),
    )
