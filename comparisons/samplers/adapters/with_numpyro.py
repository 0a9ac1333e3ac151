"""NumPyro, through `numpyro.infer.MCMC`."""

from typing import Any

import jax
import numpyro
from numpyro.infer import MCMC, NUTS

from ...cases.case import Case
from . import with_jax


class Nuts(with_jax.InStretches):
    library = f"numpyro {numpyro.__version__} NUTS"

    def prepare(
        self, case: Case, *, tune: int = 1000, target_accept: float = 0.8, **options: Any
    ) -> None:
        """Other options go to `numpyro.infer.NUTS`."""
        kernel = NUTS(
            potential_fn=lambda x: -case.target.logp(x), target_accept_prob=target_accept, **options
        )
        self.mcmc = MCMC(kernel, num_warmup=tune, num_samples=with_jax.STRETCH, progress_bar=False)
        self.compile(case)

    def warm_up(self, key: Any, position: Any) -> Any:
        self.mcmc.warmup(key, init_params=position)
        return self.mcmc.last_state

    def advance(self, key: Any, state: Any) -> Any:
        mcmc = self.mcmc
        mcmc.post_warmup_state = state
        mcmc.run(key, init_params=state.z, extra_fields=("num_steps", "diverging"))
        extra = mcmc.get_extra_fields()
        return mcmc.last_state, (mcmc.get_samples(), extra["num_steps"], extra["diverging"])

    def transition(self, key: Any, position: Any, state: Any) -> Any:
        logp, slope = jax.value_and_grad(self.target.logp)(position)
        there = state._replace(z=position, potential_energy=-logp, z_grad=-slope, rng_key=key)
        return self.mcmc.sampler.sample(there, (), {}).z
