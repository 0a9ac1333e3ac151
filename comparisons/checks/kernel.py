"""Check one transition: chains that start at exact draws must stay exact."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...analytic import arguments
from ...analytic.arguments import Array
from ..result import Result, Verdict
from ..samplers import name_of
from ..samplers.run import NotApplicable
from ..stats import pairs, sequential
from ..zoo import Case, as_case
from . import conclude
from .draws import tie_breaker
from .observation import Impossible, Observation, observe, require_possible
from .reference import Reference
from .sampler import MAX_RUN_VALUES, budget
from .watchdog import Broken, guarded

PILOT_CHAINS = 1000
FIRST_CHAINS = 4000
MAX_STEPS = 1024
FORGOTTEN = 0.2  # steps are added until no more than this is remembered of the start
MOVED = 0.5  # a kernel that remembers more than this cannot pass


def check_kernel(
    case: Case | str,
    step: Any,
    *,
    seed: int | None = None,
    false_alarm_rate: float = 1e-5,
    tolerance: float = 0.05,
    steps: int | None = None,
    max_draws: int | None = None,
    max_seconds: float = 300,
) -> Result:
    """Apply `step(x, target, rng) -> x` to an `(n, dim)` batch of exact draws, and test the result.

    The rows are independent chains in unconstrained space. `step` may also be a PyMC step class or
    instance, which is tuned once and then frozen. It is applied `steps` times: by default, until
    the chains have forgotten their start, since only then has a fault taken its full effect.
    """
    start, case, seed = time.perf_counter(), as_case(case), conclude.chosen_seed(seed)
    settings = conclude.limits(false_alarm_rate, tolerance) | budget(
        tolerance, max_draws, max_seconds
    )
    steps = None if steps is None else arguments.count("steps", steps)
    if not callable(step) and not hasattr(step, "step"):
        raise ValueError(f"step must be a callable or a PyMC step method, but it is {step!r}")
    fields: dict[str, Any]
    chains = Chains(case, step, seed, start + max_seconds)
    try:
        steps, memory = chains.pilot(steps)
        rounds = sequential.Rounds(
            lambda n: chains.observe(n, steps),
            first=FIRST_CHAINS,
            largest=max(MAX_RUN_VALUES // 8 // case.target.dim, FIRST_CHAINS),
            draws=int(settings["max_draws"]) if memory < MOVED else 2 * FIRST_CHAINS,
            seconds=chains.deadline - time.perf_counter(),
        )
        # The chains show only the share 1 − memory of the error that they would settle at.
        shown = 1 - min(memory, MOVED)
        outcome = sequential.run(rounds, false_alarm_rate, tolerance * shown)
        if memory >= MOVED and outcome.verdict != "fail":
            fields = conclude.conclude(replace(outcome, verdict="inconclusive"), tolerance) | {
                "message": f"The kernel barely moves: after {steps:,} steps, some property of a "
                f"chain still correlates with its start by {memory:.2f}, so a fault would not "
                "have shown." + " That was all that max_seconds allowed." * chains.hurried,
                "bound": None,
                "draws_needed": None,
            }
        else:
            fields = conclude.conclude(outcome, tolerance, shown)
        settings |= {"steps": steps, "memory": memory}
    except Impossible as error:
        fields = conclude.impossible(error)
    except NotApplicable as error:
        fields = {"verdict": Verdict.NOT_APPLICABLE, "message": str(error)}
    except Broken as error:
        fields = {"verdict": Verdict.ERROR, "message": str(error)}
    return Result(
        case=case.name,
        sampler=name_of(step),
        draws=chains.count,
        seed=seed,
        settings=settings,
        versions=conclude.versions(),
        seconds=time.perf_counter() - start,
        **fields,
    )


class Chains:
    """Batches of independent chains, started at exact draws."""

    def __init__(self, case: Case, step: Any, seed: int, deadline: float) -> None:
        self.case, self.deadline, self.count = case, deadline, 0
        self.hurried = False
        self._step: Callable[..., Any] = step
        self._starts, self._moves = (np.random.default_rng([seed, k]) for k in (1, 2))
        self._ties = tie_breaker(seed)

    def pilot(self, steps: int | None) -> tuple[int, float]:
        """Choose the number of steps, and measure what is then remembered of the start."""
        if hasattr(self._step, "stop_tuning"):
            from ..samplers.pymc_kernel import frozen

            self._step = self._guarded(lambda: frozen(self._step, self.case, self._starts))
        elif self.case.discrete:
            raise NotApplicable(
                f"{self.case.discrete[0]} is discrete, so it has no unconstrained space."
            )
        x = self._start(max(PILOT_CHAINS, 10 * min(self.case.target.dim, 400)))
        first, done = self._whiten(x), 0
        while True:
            more, began = steps or max(done // 2, 1), time.perf_counter()
            x, done = self._advance(x, more), done + more
            memory, now = _memory(first, self._whiten(x)), time.perf_counter()
            # The test itself takes about 20 times the pilot's chains.
            affordable = (now - began) / more * done * 30 < self.deadline - now
            self.hurried = not affordable
            hopeless = done >= 32 and memory ** (MAX_STEPS / done) > MOVED
            if steps or memory < FORGOTTEN or done >= MAX_STEPS or hopeless or not affordable:
                return done, memory

    def observe(self, n: int, steps: int) -> Observation:
        self.count += n
        draws = self.case.target.constrain(self._advance(self._start(n), steps)[:, None])
        return observe(Reference.of(self.case, False), draws, self._ties, independent=True)

    def _start(self, n: int) -> Array:
        return self.case.target.unconstrain(self.case.exact.sample(n, self._starts))

    def _whiten(self, x: Array) -> Array:
        draws = self.case.target.constrain(x[:, None])
        require_possible(Reference.of(self.case, False), draws)
        # The same ties each time: a discrete variable that stays put must look the same.
        return np.clip(self.case.exact.whiten(draws, 0)[:, 0], -1e6, 1e6)

    def _advance(self, x: Array, steps: int) -> Array:
        def advance(x: Array = x) -> Array:
            for _ in range(steps):
                shape, x = (
                    x.shape,
                    np.array(self._step(x.copy(), self.case.target, self._moves), float),
                )
                if x.shape != shape:
                    raise ValueError(f"it returned shape {x.shape} for x of shape {shape}")
            return x

        return self._guarded(advance)

    def _guarded(self, call: Callable[[], Any]) -> Any:
        return guarded("kernel", call, self.deadline - time.perf_counter())


def _memory(first: Array, last: Array) -> float:
    """The largest correlation between start and end: in a coordinate, in the direction that moved
    least, in the square of either, or in the radius."""
    both = np.stack([first, last], axis=1).astype(np.float32)
    group = pairs.groups(both.shape[-1])[0]
    along = both[..., group] @ pairs.slowest_direction(both[..., group])
    linear = np.dstack([both, along]).astype(float)
    features = np.dstack([linear, linear**2, (linear[..., :-1] ** 2).sum(-1)])
    features = (features - features.mean(0)) / np.maximum(features.std(0), 1e-30)
    return float(max((features[:, 0] * features[:, 1]).mean(0).max(), 0))
