"""Run a sampler until there is a verdict on it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...analytic.core import arguments
from ..cases.zoo import CaseLike, as_case
from ..common.limits import MAX_SECONDS
from ..common.plain import plain
from ..common.seeds import chosen_seed
from ..diagnosis.conclude import conclude
from ..diagnosis.efficiency import efficiency, total
from ..diagnosis.evidence import with_evidence
from ..diagnosis.observation import Observation
from ..diagnosis.possible import Impossible
from ..results.record import Conclusion
from ..results.result import Result
from ..samplers.registry import NAMED, resolve
from ..stats import log_evidence
from ..stats.sequential import Outcome, OutOfTime, Search
from . import evidence, frame
from .cause import Failure, with_cause
from .clock import Clock
from .runner import Runner

FIRST_LENGTH = 1000
MAX_RUN_DRAWS = 1 << 19
MAX_RUN_VALUES = 1 << 24


def check_sampler(
    case: CaseLike,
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
    fresh seeds, may return any number of draws, and gets `options` as keywords. `max_draws` is
    5000 / tolerance² by default. `replicates` adds runs after a pass. They are judged too, and
    sharpen the ESS that the sampler is seen to achieve.
    `progress` is called with the number of draws so far.

    It fails only if an error comes back in fresh, independent chains. The sampler's kernel, where
    it gives one, is then run from exact draws, to find the result's `cause`.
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
    runner = Runner(case, chosen, chains, seed, Clock("sampler", max_seconds), progress)
    width = sum(int(np.prod(shape)) for shape in case.exact.shapes.values())
    first = chains * FIRST_LENGTH
    search = Search(
        runner.observe,
        rate=false_alarm_rate,
        tolerance=tolerance,
        first=first,
        largest=max(min(MAX_RUN_DRAWS, MAX_RUN_VALUES // width), first),
        draws=int(settings["max_draws"]),
    )

    def judge() -> Conclusion:
        runner.prepare()
        try:
            return _judge(runner, search, settings, replicates, seed)
        except Impossible as impossible:
            found = impossible.conclusion()
            if runner.kernel is None or found.findings[0].kind == "evidence":
                raise
            return with_cause(found, runner, Failure(rarity=found.findings[0].size), settings, seed)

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
        # A named sampler's other variables are its library's own working.
        unused=[] if chosen.name in NAMED else list(runner.unused),
        library=runner.runs[-1].library if runner.runs else None,
        seed=seed,
        settings=settings | {"chains": chains, "replicates": replicates},
        options=plain(chosen.options),
    )


def _judge(
    runner: Runner,
    search: Search[Observation],
    settings: dict[str, Any],
    replicates: int,
    seed: int,
) -> Conclusion:
    tolerance = settings["tolerance"]
    outcome, estimated = _outcomes(runner, search, settings["false_alarm_rate"], replicates)
    conclusion = conclude(outcome, tolerance)
    conclusion = replace(conclusion, efficiency=efficiency(search.pool, runner.runs, runner.draws))
    if outcome.verdict == "pass":
        chains = f"{outcome.sample.chains:,} chain{'s' * (outcome.sample.chains > 1)}"
        conclusion = replace(conclusion, message=f"{conclusion.message} It rests on {chains}.")
    if outcome.verdict == "fail":
        conclusion = frame.with_slip(conclusion, runner.case, runner.kept.draws)
        particles = conclusion.weights or runner.estimates  # which have no kernel to ask for
        if runner.kernel or not particles:
            conclusion = with_cause(conclusion, runner, Failure.of(outcome), settings, seed)
    if estimated is None:
        return conclusion
    return with_evidence(conclusion, estimated, runner.case.exact.log_evidence, tolerance)


def _outcomes(
    runner: Runner, search: Search[Observation], rate: float, replicates: int
) -> tuple[Outcome[Observation], log_evidence.Outcome | None]:
    """Of the draws, and of any estimates of the evidence. Each sees the runs made for the other."""
    search.start()
    if runner.estimates:
        search.rate = (1 - log_evidence.SHARE) * rate
    outcome, estimated = search.resume(), None
    with suppress(OutOfTime):
        for _ in range(replicates if outcome.verdict == "pass" else 0):
            if search.draws_left >= search.shortest:
                search.add_run(search.shortest)
    while True:
        if runner.estimates:
            estimated = evidence.judge(runner, search, log_evidence.SHARE * rate, outcome)
        if outcome.verdict == "fail" or search.pool is outcome.sample:
            return outcome, estimated
        outcome = search.resume()
