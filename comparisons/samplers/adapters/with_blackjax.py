"""BlackJAX, through its own adaptation and `run_inference_algorithm`."""

from abc import abstractmethod
from typing import Any

import blackjax
import jax
import jax.numpy as jnp
from blackjax.util import run_inference_algorithm

from ...cases.case import Case
from ..contract import NotApplicable
from . import with_jax

MAX_STEPS = 1024  # in one call of MCLMC's kernel, as in NUTS's longest trajectory


class _BlackJax(with_jax.InStretches):
    """The state is BlackJAX's own, with the tuned parameters beside it."""

    @abstractmethod
    def algorithm(self, *tuned: Any) -> Any: ...

    @abstractmethod
    def keep(self, state: Any, info: Any) -> Any:
        """A draw's position, its number of gradients, and whether it diverged."""

    def advance(self, key: Any, state: Any) -> Any:
        inner, tuned = state
        inner, output = run_inference_algorithm(
            key, self.algorithm(*tuned), with_jax.STRETCH, initial_state=inner, transform=self.keep
        )
        return (inner, tuned), output


class Nuts(_BlackJax):
    library = f"blackjax {blackjax.__version__} NUTS"

    def prepare(
        self, case: Case, *, tune: int = 1000, target_accept: float = 0.8, **options: Any
    ) -> None:
        """Other options go to `blackjax.nuts`."""
        self.tune, self.accept, self.options = tune, target_accept, options
        self.compile(case)

    def warm_up(self, key: Any, position: Any) -> Any:
        window = blackjax.window_adaptation(
            blackjax.nuts, self.target.logp, target_acceptance_rate=self.accept, **self.options
        )
        (state, tuned), _ = window.run(key, position, num_steps=self.tune)
        return state, (tuned["step_size"], tuned["inverse_mass_matrix"])

    def algorithm(self, *tuned: Any) -> Any:
        return blackjax.nuts(self.target.logp, *tuned, **self.options)

    def keep(self, state: Any, info: Any) -> Any:
        return state.position, info.num_integration_steps, info.is_divergent

    def transition(self, key: Any, position: Any, state: Any) -> Any:
        _, tuned = state
        nuts = self.algorithm(*tuned)
        moved, _ = nuts.step(key, nuts.init(position))
        return moved.position


class Mclmc(_BlackJax):
    library = f"blackjax {blackjax.__version__} MCLMC"

    def prepare(self, case: Case, *, tune: int = 3000, **options: Any) -> None:
        """Other options, such as `desired_energy_var`, go to `mclmc_find_L_and_step_size`."""
        if case.target.dim < 2:
            raise NotApplicable("MCLMC turns a unit velocity, which needs at least two dimensions.")
        self.tune, self.options = tune, options
        self.compile(case)

    def warm_up(self, key: Any, position: Any) -> Any:
        first, second = jax.random.split(key)
        state, tuned, _ = blackjax.mclmc_find_L_and_step_size(
            blackjax.mcmc.mclmc.build_kernel(),
            num_steps=self.tune * 10 // 3,  # its three stages each take a tenth of this
            state=blackjax.mcmc.mclmc.init(position, self.target.logp, first),
            rng_key=second,
            logdensity_fn=self.target.logp,
            **self.options,
        )
        return state, (tuned.L, tuned.step_size, tuned.inverse_mass_matrix)

    def algorithm(self, *tuned: Any) -> Any:
        length, step_size, metric = tuned
        return blackjax.mclmc(
            self.target.logp, L=length, step_size=step_size, inverse_mass_matrix=metric
        )

    def keep(self, state: Any, info: Any) -> Any:
        return state.position, 2, ~info.nonans  # McLachlan's integrator takes two gradients a step

    def transition(self, key: Any, position: Any, state: Any) -> Any:
        """A row has no momentum, so one is drawn afresh. It is then kept for the distance L, over
        which the sampler itself forgets it."""
        _, tuned = state
        length, step_size, _ = tuned
        steps = jnp.clip(jnp.ceil(length / step_size).astype(int), 1, MAX_STEPS)
        mclmc = self.algorithm(*tuned)
        momentum_key, steps_key = jax.random.split(key)

        def step(count: Any, inner: Any) -> Any:
            return mclmc.step(jax.random.fold_in(steps_key, count), inner)[0]

        return jax.lax.fori_loop(0, steps, step, mclmc.init(position, momentum_key)).position
