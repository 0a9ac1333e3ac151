"""Drive a JAX sampler on arrays of fixed shapes, so that it compiles only once.

It computes in 64 bits. That setting is local to the thread, and ends with each call.
"""

import math
import time
from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import jax
import numpy as np

from ...cases.case import Case
from ...common.types import Array
from ...targets.protocol import Target
from ..contract import Run, require_continuous

STRETCH = 500  # draws in one call: long enough to hide the call's own cost
BLOCK = 64  # a kernel's rows in one call. They all wait for the longest trajectory among them


class InStretches(ABC):
    library: str

    @abstractmethod
    def warm_up(self, key: Any, position: Any) -> Any:
        """The tuned state of one chain."""

    @abstractmethod
    def advance(self, key: Any, state: Any) -> Any:
        """The next state, and the positions, gradient counts and divergences of `STRETCH` draws."""

    @abstractmethod
    def transition(self, key: Any, position: Any, state: Any) -> Any:
        """The next position. It takes the tuning from a chain's `state`, and nothing else."""

    def compile(self, case: Case) -> None:
        require_continuous(case)
        self.target = case.target
        # JAX keeps code by function, and a bound method equals the one before `prepare` changed it.
        self._warm_up = jax.jit(partial(self.warm_up))
        self._advance = jax.jit(partial(self.advance))
        self._transitions = jax.jit(jax.vmap(self.transition, in_axes=(0, 0, None)))
        self.run(chains=1, draws=2 * STRETCH, seed=0)  # a state's types settle after one stretch

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        rng, start = np.random.default_rng(seed), time.perf_counter()
        starts = self.target.initial + rng.uniform(-1, 1, (chains, self.target.dim))
        stretches = []
        with jax.enable_x64(True):
            states = jax.block_until_ready([self._warm_up(new_key(rng), x) for x in starts])
            warm = time.perf_counter()
            for state in states:
                for _ in range(math.ceil(draws / STRETCH)):
                    state, output = self._advance(new_key(rng), state)
                    stretches.append(output)
        x, gradients, diverged = (
            np.concatenate(part).reshape(chains, -1, *part[0].shape[1:])[:, :draws]
            for part in zip(*stretches, strict=True)
        )
        end = time.perf_counter()
        return Run(
            self.target.constrain(x),
            library=self.library,
            divergences=int(diverged.sum()),
            gradients=int(gradients.sum()),
            warmup_seconds=warm - start,
            sampling_seconds=end - warm,
            kernel=partial(self._kernel, state),
        )

    def _kernel(self, state: Any, x: Array, target: Target, rng: np.random.Generator) -> Array:
        """The last block is filled up with repeats, so any number of rows takes the same code."""
        blocks = np.resize(np.asarray(x, float), (math.ceil(len(x) / BLOCK), BLOCK, target.dim))
        with jax.enable_x64(True):
            moved = [
                self._transitions(jax.random.split(new_key(rng), BLOCK), block, state)
                for block in blocks
            ]
        return np.concatenate(moved)[: len(x)]


def new_key(rng: np.random.Generator) -> Any:
    return jax.random.PRNGKey(rng.integers(2**62))
