"""Drive a JAX sampler in stretches of one fixed length, so that it compiles only once."""

import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ..zoo import Case
from .run import Run, require_continuous

STRETCH = 500

#: (key, position) -> state
WarmUp = Callable[[Any, Any], Any]
#: (key, state) -> state, (positions, gradient counts, divergences), for STRETCH draws
Advance = Callable[[Any, Any], Any]


def sample(
    case: Case,
    library: str,
    settings: Any,
    warm_up: WarmUp,
    advance: Advance,
    chains: int,
    draws: int,
    seed: int,
) -> Run:
    require_continuous(case)
    jax.config.update("jax_enable_x64", True)
    target, rng, times = case.target, np.random.default_rng(seed), [time.perf_counter()]

    def key() -> Any:
        return jax.random.PRNGKey(rng.integers(2**62))

    def build() -> tuple[Any, Any]:
        first, second, example = jax.jit(warm_up), jax.jit(advance), jax.random.PRNGKey(0)
        state, _ = second(example, first(example, target.initial))
        jax.block_until_ready(second(example, state))  # the state's types may have settled only now
        return first, second

    compiled_warm_up, compiled_advance = case.once((library, repr(settings)), build)
    times.append(time.perf_counter())
    starts = target.initial + rng.uniform(-1, 1, (chains, target.dim))
    states = jax.block_until_ready([compiled_warm_up(key(), start) for start in starts])
    times.append(time.perf_counter())
    stretches = []
    for state in states:
        for _ in range(-(-draws // STRETCH)):
            state, output = compiled_advance(key(), state)
            stretches.append(output)
    x, gradients, diverged = (
        np.concatenate(part).reshape(chains, -1, *part[0].shape[1:])[:, :draws]
        for part in zip(*stretches, strict=True)
    )
    compiling, warming, sampling = np.diff([*times, time.perf_counter()])
    return Run(
        target.constrain(x),
        library=library,
        divergences=int(diverged.sum()),
        gradients=int(gradients.sum()),
        compile_seconds=compiling,
        warmup_seconds=warming,
        sampling_seconds=sampling,
    )
