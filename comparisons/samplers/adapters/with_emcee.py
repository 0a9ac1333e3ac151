"""emcee, through `EnsembleSampler.run_mcmc`."""

import time
from typing import Any

import emcee
import numpy as np

from ...cases.case import Case
from ...common.names import unknown
from ..contract import Run, require_continuous


class Ensemble:
    """Each chain is a walker. emcee has no rule for starting them, so they start at exact draws."""

    def prepare(
        self, case: Case, *, tune: int = 500, moves: Any = "StretchMove", **options: Any
    ) -> None:
        """`moves` is what emcee takes, or the name of a move, which gets the other options."""
        require_continuous(case)
        if isinstance(moves, str) and moves not in emcee.moves.__all__:
            raise unknown("emcee move", moves, emcee.moves.__all__)
        self.case, self.tune, self.moves, self.options = case, tune, moves, options
        self._logp(case.target.initial)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        target, rng = self.case.target, np.random.default_rng(seed)
        sampler = emcee.EnsembleSampler(
            chains, target.dim, self._logp, vectorize=True, **self._settings(rng)
        )
        x = target.unconstrain(self.case.exact.sample(chains, rng))
        state = emcee.State(x, random_state=np.random.RandomState(seed).get_state())
        start = time.perf_counter()
        if self.tune:
            state = sampler.run_mcmc(state, self.tune, store=False, skip_initial_state_check=True)
        warm = time.perf_counter()
        sampler.run_mcmc(state, draws, skip_initial_state_check=True)
        return Run(
            target.constrain(sampler.get_chain().swapaxes(0, 1)),
            library=f"emcee {emcee.__version__}",
            warmup_seconds=warm - start,
            sampling_seconds=time.perf_counter() - warm,
        )

    def _settings(self, rng: np.random.Generator) -> dict[str, Any]:
        """A named GaussianMove gets a full `cov` by default, scaled from the posterior's."""
        if not isinstance(self.moves, str):
            return self.options | {"moves": self.moves}
        target, options = self.case.target, dict(self.options)
        if self.moves == "GaussianMove" and "cov" not in options:
            cloud = target.unconstrain(self.case.exact.sample(100 * target.dim, rng))
            options["cov"] = 2.38**2 / target.dim * np.atleast_2d(np.cov(cloud.T))
        return {"moves": getattr(emcee.moves, self.moves)(**options)}

    def _logp(self, x: Any) -> Any:
        return np.fmax(self.case.target.logp(x), -np.inf)  # emcee stops at NaN, where others reject
