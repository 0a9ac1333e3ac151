"""Check one transition: chains that start at exact draws must stay exact."""

import time
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...analytic.core import arguments
from ..cases.zoo import CaseLike, as_case
from ..common.limits import MAX_SECONDS
from ..common.seeds import chosen_seed
from ..diagnosis.conclude import conclude
from ..diagnosis.observation import Observation
from ..results.record import Conclusion, Verdict
from ..results.result import Result
from ..samplers.registry import name_of
from ..stats.evidence import Past
from ..stats.sequential import Search
from . import frame
from .clock import Clock
from .exact_starts import MAX_STEPS, MOVED, Chains, memory

FIRST_CHAINS = 4000
MAX_BATCH_VALUES = 1 << 21
PILOT_CHAINS = 1000
FORGOTTEN = 0.2  # steps are added until no more than this is remembered of the start
TOGETHER = 10  # rows for each effective draw. Independent rows have 1
PATIENCE = 32  # steps before a kernel can be given up on


class Pilot(NamedTuple):
    steps: int
    #: What is remembered of the start after these steps.
    memory: float

    @property
    def finished(self) -> bool:
        at_the_limit = self.memory ** (MAX_STEPS / self.steps)
        hopeless = self.steps >= PATIENCE and at_the_limit > MOVED
        return self.memory < FORGOTTEN or self.steps >= MAX_STEPS or hopeless


def check_kernel(
    case: CaseLike,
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

    The rows are independent chains in unconstrained space, with whole numbers in the columns that
    `target.discrete` marks. `step` may also be a PyMC step class or instance, which is tuned once
    and then frozen. It is applied `steps` times: by default, until the chains have forgotten their
    start, since only then has a fault taken its full effect.
    """
    start, case, seed = time.perf_counter(), as_case(case), chosen_seed(seed)
    settings = frame.limits(false_alarm_rate, tolerance)
    settings |= frame.budget(tolerance, max_draws, max_seconds)
    steps = None if steps is None else arguments.count("steps", steps)
    if not callable(step) and not hasattr(step, "step"):
        raise ValueError(f"step must be a callable or a PyMC step method, but it is {step!r}")
    chains = Chains(case, step, seed, Clock("kernel", max_seconds))

    def judge() -> Conclusion:
        _prepare(chains, seed)
        pilot = _pilot(chains, steps)
        settings.update(pilot._asdict())
        return _test(chains, pilot, settings)

    conclusion = frame.settle(judge)
    if conclusion.verdict == Verdict.FAIL:
        conclusion = replace(conclusion, cause="bias")
    return frame.result(
        conclusion,
        start,
        case=case.name,
        sampler=name_of(step),
        draws=chains.count,
        seed=seed,
        settings=settings,
    )


def _prepare(chains: Chains, seed: int) -> None:
    case = chains.case
    if hasattr(chains.step, "stop_tuning"):
        from ..samplers.adapters.pymc_kernel import frozen

        rng = np.random.default_rng([seed, 5])
        chains.step = chains.clock.prepare(partial(frozen, chains.step, case, rng))


def _pilot(chains: Chains, fixed_steps: int | None) -> Pilot:
    """Add half as many steps again, until the chains have forgotten their start."""
    x = chains.start(max(PILOT_CHAINS, chains.least))
    first = chains.whiten(x)
    pilot = Pilot(steps=0, memory=1.0)
    while True:
        more = fixed_steps or max(pilot.steps // 2, 1)
        x = chains.advance(x, more)
        pilot = Pilot(pilot.steps + more, memory(first, chains.whiten(x)))
        if fixed_steps or pilot.finished:
            return pilot


def _test(chains: Chains, pilot: Pilot, settings: dict[str, Any]) -> Conclusion:
    def draw(n: int, past: Past) -> Observation:
        return chains.observe(chains.advance(chains.start(n), pilot.steps), past)

    moves = pilot.memory < MOVED
    # The chains show only the share 1 − memory of the error that they would settle at.
    shown = 1 - min(pilot.memory, MOVED)
    outcome = Search(
        draw,
        rate=settings["false_alarm_rate"],
        tolerance=settings["tolerance"] * shown if moves else 1,
        first=FIRST_CHAINS,
        largest=max(MAX_BATCH_VALUES // chains.case.target.dim, FIRST_CHAINS),
        draws=settings["max_draws"],
    ).run()
    conclusion = conclude(outcome, settings["tolerance"], shown)
    if outcome.verdict == "fail":
        return frame.with_slip(conclusion, chains.case, chains.kept.draws)
    if outcome.verdict == "inconclusive" and moves and outcome.assessment.tau > TOGETHER:
        message = (
            "The rows of a batch move together: batches differ as if each "
            f"{outcome.assessment.tau:,.0f} rows were one. Give each row its own random numbers."
        )
        return replace(conclusion, message=message, draws_needed=None)
    if moves:
        return conclusion
    message = (
        f"The kernel barely moves: after {pilot.steps:,} step{'s' * (pilot.steps > 1)}, some "
        f"property of a chain still correlates with its start by {pilot.memory:.2f}, so a "
        "fault would not have shown."
    )
    return replace(
        conclusion, verdict=Verdict.INCONCLUSIVE, message=message, bound=None, draws_needed=None
    )
