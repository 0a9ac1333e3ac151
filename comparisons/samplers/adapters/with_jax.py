"""Drive a JAX sampler in stretches of one fixed length, so that it compiles only once."""

import math
import time
from abc import ABC, abstractmethod
from typing import Any

import jax
import numpy as np

from ...cases.case import Case
from ..contract import Run, require_continuous

STRETCH = 500


class InStretches(ABC):
    library: str

    @abstractmethod
    def warm_up(self, key: Any, position: Any) -> Any:
        """The tuned state of one chain."""

    @abstractmethod
    def advance(self, key: Any, state: Any) -> Any:
        """The next state, and the positions, gradient counts and divergences of `STRETCH` draws."""

    def compile(self, case: Case) -> None:
        require_continuous(case)
        jax.config.update("jax_enable_x64", True)
        self.target, key = case.target, jax.random.PRNGKey(0)
        self._warm_up, self._advance = jax.jit(self.warm_up), jax.jit(self.advance)
        state, _ = self._advance(key, self._warm_up(key, self.target.initial))
        jax.block_until_ready(self._advance(key, state))  # the state's types may settle only now

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        rng, start = np.random.default_rng(seed), time.perf_counter()

        def key() -> Any:
            return jax.random.PRNGKey(rng.integers(2**62))

        starts = self.target.initial + rng.uniform(-1, 1, (chains, self.target.dim))
        states = jax.block_until_ready([self._warm_up(key(), x) for x in starts])
        warm, stretches = time.perf_counter(), []
        for state in states:
            for _ in range(math.ceil(draws / STRETCH)):
                state, output = self._advance(key(), state)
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
        )
