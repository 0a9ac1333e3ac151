"""NumPyro, through `numpyro.infer.MCMC`."""

from typing import Any

import numpyro
from numpyro.infer import MCMC, NUTS

from ..zoo import Case
from . import with_jax
from .run import Run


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
    """Other options go to `numpyro.infer.NUTS`."""
    kernel = NUTS(
        potential_fn=lambda x: -case.target.logp(x), target_accept_prob=target_accept, **options
    )
    mcmc = MCMC(kernel, num_warmup=tune, num_samples=with_jax.STRETCH, progress_bar=False)

    def warm_up(key: Any, position: Any) -> Any:
        mcmc.warmup(key, init_params=position)
        return mcmc.last_state

    def advance(key: Any, state: Any) -> Any:
        mcmc.post_warmup_state = state
        mcmc.run(key, init_params=state.z, extra_fields=("num_steps", "diverging"))
        extra = mcmc.get_extra_fields()
        return mcmc.last_state, (mcmc.get_samples(), extra["num_steps"], extra["diverging"])

    library, settings = f"numpyro {numpyro.__version__} NUTS", (tune, target_accept, options)
    return with_jax.sample(case, library, settings, warm_up, advance, chains, draws, seed)
