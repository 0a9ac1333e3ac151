"""BlackJAX's adaptive tempered SMC. Each chain is a whole run, of `particles` particles.

BlackJAX leaves the moves to its user. These are HMC, with the particles' covariance as the metric.
"""

from typing import Any

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.smc import extend_params, resampling

from ...cases.case import Case
from ..contract import Run, require_continuous
from ..particles import Particles, as_run, require_prior_draws
from .with_jax import new_key

STEP = 0.5  # in the particles' sds, in one dimension. It shrinks as the fourth root of their number
LEAPFROGS = 4
MAX_STAGES = 1000


class Smc:
    def prepare(
        self, case: Case, *, particles: int = 2000, target_ess: float = 0.5, **options: Any
    ) -> None:
        """Other options, such as `num_mcmc_steps`, go to `blackjax.adaptive_tempered_smc`."""
        require_continuous(case)
        require_prior_draws(case)
        self.case, self.target, self.particles = case, case.target, particles
        self.options = {"target_ess": target_ess} | options
        self._stage = jax.jit(lambda key, state: self._algorithm(state).step(key, state))
        self.run(chains=1, draws=1, seed=0)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        rng = np.random.default_rng(seed)
        with jax.enable_x64(True):
            runs = [self._once(rng) for _ in range(chains)]
        return as_run(self.case, runs)._replace(library=f"blackjax {blackjax.__version__} SMC")

    def _once(self, rng: np.random.Generator) -> Particles:
        x = self.target.from_unit_cube(rng.random((self.particles, self.target.dim)))
        state, log_evidence = blackjax.adaptive_tempered_smc.init(jnp.asarray(x)), 0.0
        for _ in range(MAX_STAGES):
            state, info = self._stage(new_key(rng), state)
            log_evidence += float(info.log_likelihood_increment)
            if not state.tempering_param < 1:
                with np.errstate(divide="ignore"):
                    log_weights = np.log(np.asarray(state.weights))
                return Particles(np.asarray(state.particles), log_weights, log_evidence)
        raise ValueError(f"it has not reached the posterior in {MAX_STAGES:,} stages")

    def _algorithm(self, state: Any) -> Any:
        spread = jnp.atleast_2d(jnp.cov(state.particles.T, aweights=state.weights))
        moves = {
            "step_size": STEP / self.target.dim**0.25,
            "inverse_mass_matrix": spread,
            "num_integration_steps": LEAPFROGS,
        }
        return blackjax.adaptive_tempered_smc(
            self.target.log_prior,
            self.target.log_likelihood,
            blackjax.hmc.build_kernel(),
            blackjax.hmc.init,
            extend_params(moves),
            resampling.systematic,
            **self.options,
        )
