"""BlackJAX, through its own adaptation and `run_inference_algorithm`."""

from typing import Any

import blackjax
import jax
from blackjax.util import run_inference_algorithm

from ..zoo import Case
from . import with_jax
from .run import NotApplicable, Run


def nuts(
    case: Case,
    *,
    chains: int,
    draws: int,
    seed: int,
    tune: int = 1000,
    target_accept: float = 0.8,
    **options: Any,
) -> Run:
    """Other options go to `blackjax.nuts`."""
    logp = case.target.logp

    def warm_up(key: Any, position: Any) -> Any:
        window = blackjax.window_adaptation(
            blackjax.nuts, logp, target_acceptance_rate=target_accept, **options
        )
        (state, tuned), _ = window.run(key, position, num_steps=tune)
        return state, (tuned["step_size"], tuned["inverse_mass_matrix"])

    def keep(state: Any, info: Any) -> Any:
        return state.position, info.num_integration_steps, info.is_divergent

    advance = _advance(lambda *tuned: blackjax.nuts(logp, *tuned, **options), keep)
    library, settings = f"blackjax {blackjax.__version__} NUTS", (tune, target_accept, options)
    return with_jax.sample(case, library, settings, warm_up, advance, chains, draws, seed)


def mclmc(
    case: Case, *, chains: int, draws: int, seed: int, tune: int = 3000, **options: Any
) -> Run:
    """Other options, such as `desired_energy_var`, go to `mclmc_find_L_and_step_size`."""
    if case.target.dim < 2:
        raise NotApplicable("MCLMC turns a unit velocity, which needs at least two dimensions.")
    logp = case.target.logp

    def warm_up(key: Any, position: Any) -> Any:
        first, second = jax.random.split(key)
        state, tuned, _ = blackjax.mclmc_find_L_and_step_size(
            blackjax.mcmc.mclmc.build_kernel(),
            num_steps=tune * 10 // 3,  # its three stages each take a tenth of this
            state=blackjax.mcmc.mclmc.init(position, logp, first),
            rng_key=second,
            logdensity_fn=logp,
            **options,
        )
        return state, (tuned.L, tuned.step_size, tuned.inverse_mass_matrix)

    def algorithm(length: Any, step_size: Any, metric: Any) -> Any:
        return blackjax.mclmc(logp, L=length, step_size=step_size, inverse_mass_matrix=metric)

    # McLachlan's integrator takes two gradients a step.
    advance = _advance(algorithm, lambda state, info: (state.position, 2, ~info.nonans))
    library = f"blackjax {blackjax.__version__} MCLMC"
    return with_jax.sample(case, library, (tune, options), warm_up, advance, chains, draws, seed)


def _advance(algorithm: Any, keep: Any) -> with_jax.Advance:
    def advance(key: Any, carried: Any) -> Any:
        state, tuned = carried
        state, output = run_inference_algorithm(
            key, algorithm(*tuned), with_jax.STRETCH, initial_state=state, transform=keep
        )
        return (state, tuned), output

    return advance
