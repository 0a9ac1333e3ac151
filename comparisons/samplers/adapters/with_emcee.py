"""emcee, through `EnsembleSampler.run_mcmc`."""

import time
from typing import Any

import emcee
import numpy as np

from ...cases.case import Case
from ...common.names import unknown
from ...common.types import Array
from ...targets.protocol import Kernel, Target
from ..contract import Run, require_continuous
from ..state import Snapshot, fresh
from ..transitions import ensembles, lazily


class Ensemble:
    """Each chain is a walker. emcee has no rule for starting them, so they start at exact draws."""

    def prepare(
        self, case: Case, *, tune: int = 500, moves: Any = "StretchMove", **options: Any
    ) -> None:
        """`moves` is what emcee takes, or the name of a move, which gets the other options."""
        require_continuous(case)
        if isinstance(moves, str) and moves not in emcee.moves.__all__:
            raise unknown("emcee move", moves, emcee.moves.__all__)
        self.case = case
        self.tune = tune
        self.options = options | {"moves": moves}
        x = case.target.unconstrain(case.exact.sample(1, 0))
        case.target.constrain(x)
        self._logp(x)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        target, rng = self.case.target, np.random.default_rng(seed)
        settings = self._settings(fresh(self.options, seed), rng)
        sampler = self._sampler(chains, settings)
        x = target.unconstrain(self.case.exact.sample(chains, rng))
        state = emcee.State(x, random_state=np.random.RandomState(seed).get_state())
        start = time.perf_counter()
        if self.tune:
            state = sampler.run_mcmc(state, self.tune, store=False, skip_initial_state_check=True)
        warm = time.perf_counter()
        sampler.run_mcmc(state, draws, skip_initial_state_check=True)
        moves = settings["moves"]
        return Run(
            target.constrain(sampler.get_chain().swapaxes(0, 1)),
            library=f"emcee {emcee.__version__}",
            warmup_seconds=warm - start,
            sampling_seconds=time.perf_counter() - warm,
            kernel=lazily(lambda: self._kernel(chains, moves)),
            coupled=True,
        )

    def _kernel(self, walkers: int, moves: Any) -> Kernel:
        """Each ensemble finds the moves as the run left them."""
        sampler = self._sampler(walkers, {"moves": moves})
        tuned = Snapshot(moves)

        def kernel(x: Array, target: Target, rng: np.random.Generator) -> Array:
            x = np.array(x, float)
            logp = self._logp(x)
            tuned.reseed(rng)
            sampler.random_state = np.random.RandomState(rng.integers(2**32, size=4)).get_state()
            for rows in ensembles(len(x), walkers):
                tuned.restore()
                state = emcee.State(x[rows], log_prob=logp[rows])
                state = sampler.run_mcmc(state, 1, store=False, skip_initial_state_check=True)
                x[rows] = state.coords
            return x

        return kernel

    def _sampler(self, walkers: int, settings: dict[str, Any]) -> Any:
        dim = self.case.target.dim
        return emcee.EnsembleSampler(walkers, dim, self._logp, vectorize=True, **settings)

    def _settings(self, options: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        """A named GaussianMove gets a full `cov` by default, scaled from the posterior's."""
        if not isinstance(options["moves"], str):
            return options
        target, name = self.case.target, options.pop("moves")
        if name == "GaussianMove" and "cov" not in options:
            cloud = target.unconstrain(self.case.exact.sample(100 * target.dim, rng))
            options["cov"] = 2.38**2 / target.dim * np.atleast_2d(np.cov(cloud.T))
        return {"moves": getattr(emcee.moves, name)(**options)}

    def _logp(self, x: Any) -> Any:
        return np.fmax(self.case.target.logp(x), -np.inf)  # emcee stops at NaN, where others reject
