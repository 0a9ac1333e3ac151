"""emcee, through `EnsembleSampler.run_mcmc`."""

import time
from typing import Any

import emcee
import numpy as np

from ..names import unknown
from ..zoo import Case
from .run import Run, require_continuous


def ensemble(
    case: Case,
    *,
    chains: int,
    draws: int,
    seed: int,
    tune: int = 500,
    moves: Any = "StretchMove",
    **options: Any,
) -> Run:
    """Each chain is a walker. emcee has no rule for starting them, so they start at exact draws.

    `moves` is what emcee takes, or the name of a move, which is then made with the other options.
    A named GaussianMove gets a full `cov` by default, scaled from the posterior's.
    """
    require_continuous(case)
    target, rng, times = case.target, np.random.default_rng(seed), [time.perf_counter()]
    if isinstance(moves, str):
        if moves not in emcee.moves.__all__:
            raise unknown("emcee move", moves, emcee.moves.__all__)
        if moves == "GaussianMove" and "cov" not in options:
            cloud = target.unconstrain(case.exact.sample(100 * target.dim, rng))
            options["cov"] = 2.38**2 / target.dim * np.atleast_2d(np.cov(cloud.T))
        moves, options = getattr(emcee.moves, moves)(**options), {}

    def logp(x: Any) -> Any:
        return np.fmax(target.logp(x), -np.inf)  # emcee stops at a NaN, where others reject

    start = target.unconstrain(case.exact.sample(chains, rng))
    state = emcee.State(
        start, log_prob=logp(start), random_state=np.random.RandomState(seed).get_state()
    )
    sampler = emcee.EnsembleSampler(
        chains, target.dim, logp, moves=moves, vectorize=True, **options
    )
    times.append(time.perf_counter())
    state = (
        sampler.run_mcmc(state, tune, store=False, skip_initial_state_check=True) if tune else state
    )
    times.append(time.perf_counter())
    sampler.run_mcmc(state, draws, skip_initial_state_check=True)
    compiling, warming, sampling = np.diff([*times, time.perf_counter()])
    return Run(
        target.constrain(sampler.get_chain().swapaxes(0, 1)),
        library=f"emcee {emcee.__version__}",
        compile_seconds=compiling,
        warmup_seconds=warming,
        sampling_seconds=sampling,
    )
