"""Batches of independent chains that start at exact draws."""

import time
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..cases.case import Case
from ..cases.reference import Reference
from ..common.seeds import tie_breaker
from ..common.types import Array
from ..diagnosis.observation import Observation, observe
from ..diagnosis.possible import require_possible
from ..draws.record import Draws
from ..samplers.contract import NotApplicable
from ..stats import pairs
from .watchdog import guarded

PILOT_CHAINS = 1000
MAX_STEPS = 1024
FORGOTTEN = 0.2  # steps are added until no more than this is remembered of the start
MOVED = 0.5  # a kernel that remembers more than this cannot pass
PATIENCE = 32  # steps before a kernel can be given up on
TEST_COST = 30  # the test itself takes up to this many times the pilot's work


class Pilot(NamedTuple):
    steps: int
    #: What is remembered of the start after these steps.
    memory: float
    #: Did the time budget cut it short?
    hurried: bool = False

    @property
    def hopeless(self) -> bool:
        """Would too much be remembered even after `MAX_STEPS`, at this rate?"""
        return self.steps >= PATIENCE and self.memory ** (MAX_STEPS / self.steps) > MOVED


class Chains:
    def __init__(self, case: Case, step: Any, seed: int, deadline: float) -> None:
        self.case, self.step, self.deadline = case, step, deadline
        self.reference = Reference.of(case, False)
        self.count = 0
        self._starts = np.random.default_rng([seed, 1])
        self._moves = np.random.default_rng([seed, 2])
        self._ties = tie_breaker(seed)

    def prepare(self) -> None:
        if hasattr(self.step, "stop_tuning"):
            from ..samplers.adapters.pymc_kernel import frozen

            freeze = partial(frozen, self.step, self.case, self._starts)
            self.step = guarded("kernel", freeze, self.deadline - time.perf_counter())
        elif self.case.discrete:
            raise NotApplicable(
                f"{self.case.discrete[0]} is discrete, so it has no unconstrained space."
            )

    def pilot(self, fixed_steps: int | None) -> Pilot:
        """Add half as many steps again, until the chains have forgotten their start."""
        x = self._start(max(PILOT_CHAINS, 10 * min(self.case.target.dim, 400)))
        first = self._whiten(x)
        pilot = Pilot(steps=0, memory=1.0)
        while True:
            more = fixed_steps or max(pilot.steps // 2, 1)
            steps = pilot.steps + more
            began = time.perf_counter()
            x = self._advance(x, more)
            memory = _memory(first, self._whiten(x))
            seconds_per_step = (time.perf_counter() - began) / more
            hurried = TEST_COST * steps * seconds_per_step > self.deadline - time.perf_counter()
            pilot = Pilot(steps, memory, hurried)
            if fixed_steps or memory < FORGOTTEN or steps >= MAX_STEPS or pilot.hopeless or hurried:
                return pilot

    def observe(self, n: int, steps: int) -> Observation:
        self.count += n
        ends = self._advance(self._start(n), steps)
        draws = Draws(self.case.target.constrain(ends[:, None]), particles=True)
        return observe(self.reference, draws, self._ties)

    def _start(self, n: int) -> Array:
        return self.case.target.unconstrain(self.case.exact.sample(n, self._starts))

    def _whiten(self, x: Array) -> Array:
        draws = self.case.target.constrain(x[:, None])
        require_possible(self.reference, draws)
        # The same ties each time: a discrete variable that stays put must look the same.
        return np.clip(self.case.exact.whiten(draws, 0)[:, 0], -1e6, 1e6)

    def _advance(self, x: Array, steps: int) -> Array:
        def advance() -> Array:
            moved = x
            for _ in range(steps):
                moved = np.array(self.step(moved.copy(), self.case.target, self._moves), float)
                if moved.shape != x.shape:
                    raise ValueError(f"it returned shape {moved.shape} for x of shape {x.shape}")
            return moved

        return guarded("kernel", advance, self.deadline - time.perf_counter())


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
