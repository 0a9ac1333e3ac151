"""PyMC's samplers, through `pm.sample`, `pm.sample_smc` and `pm.fit`.

PyMC compiles when it is first asked to sample, so each `prepare` ends with a tiny run.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods.hmc.quadpotential import QuadPotentialFull

from ...cases.case import Case
from ...common.quiet import quiet
from ...common.types import Array, Values
from ...targets.protocol import Kernel
from ...targets.with_pymc import has_drawable_prior
from ..contract import NotApplicable, Run, require_continuous, split_time
from ..state import fresh
from ..transitions import lazily
from . import pymc_kernel
from .pymc_model import Predictor, new_step, reusable

PLAIN = {"cores": 1, "progressbar": False, "compute_convergence_checks": False}
#: The tiny run. It goes through both phases, with the fewest chains that make a population.
TINY = {"chains": 3, "draws": 2, "tune": 2, "seed": 0}
PARTICLES_PER_DIMENSION = 100  # in SMC's tiny run: enough for the covariance of its proposals
MAX_PARTICLES = 1000  # and no more than in the first real run


class _PyMC:
    """What the runs of one check share: a model, its predictive, and the options as given."""

    def settle(self, case: Case, predictive: bool, options: dict[str, Any]) -> None:
        self.case = case
        self.options = options
        self.model = reusable(case.model())
        self.predictor = Predictor(case) if predictive and case.predictive else None

    def set_data(self, data: Values) -> None:
        pm.set_data(data, model=self.model)

    def sample(self, *, chains: int, draws: int, tune: int, seed: int, **options: Any) -> Run:
        start = time.perf_counter()
        with quiet():
            idata = pm.sample(
                draws,
                tune=tune,
                chains=chains,
                random_seed=seed,
                model=self.model,
                discard_tuned_samples=False,
                **PLAIN | options,
            )
        running = idata["posterior"].attrs["sampling_time"]
        building = time.perf_counter() - start - running
        return split_time(idata, tune, running)._replace(compile_seconds=building)

    def finish(self, run: Run, posterior: Any, seed: int, method: str) -> Run:
        ran = getattr(posterior, "attrs", {}).get("inference_library", "pymc")
        # The predictive's noise must not replay the sampler's own stream.
        own_seed = int(np.random.default_rng([seed, 2]).integers(2**31))
        new = self.predictor(posterior, own_seed) if self.predictor else None
        return run._replace(predictive=new, library=f"{ran} {pm.__version__} {method}")


class Nuts(_PyMC):
    def prepare(
        self, case: Case, *, tune: int = 1000, predictive: bool = True, **options: Any
    ) -> None:
        """Other options go to `pm.sample`."""
        require_continuous(case)
        self.settle(case, predictive, options)
        self.tune = tune
        with _rehearsal():
            self._run(**TINY)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        return self._run(chains=chains, draws=draws, tune=self.tune, seed=seed)

    def _run(self, *, chains: int, draws: int, tune: int, seed: int) -> Run:
        size = {"chains": chains, "tune": tune, "seed": seed}
        # PyMC 6 would choose nutpie if it were not told.
        run = self.sample(draws=draws, nuts_sampler="pymc", **size, **fresh(self.options, seed))
        kernel = lazily(
            lambda: pymc_kernel.of_default_nuts(
                fresh(self.options, seed), self.case, self.model, **size
            )
        )
        return self.finish(run._replace(kernel=kernel), run.draws["posterior"], seed, "NUTS")


class Step(_PyMC):
    """Each run has a new instance of the step class."""

    def __init__(self, method: Any) -> None:
        """`method` is a step class, or its name in PyMC."""
        self.method = getattr(pm, method) if isinstance(method, str) else method

    def prepare(
        self, case: Case, *, tune: int = 1000, predictive: bool = True, **options: Any
    ) -> None:
        """Other options go to the step class."""
        self.settle(case, predictive, options)
        self.tune = tune
        with _rehearsal():
            self._run(**TINY)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        return self._run(chains=chains, draws=draws, tune=self.tune, seed=seed)

    def starts(self, chains: int, seed: int) -> list[dict[str, Array]] | None:
        """None leaves them to PyMC."""
        return None

    def _run(self, *, chains: int, draws: int, tune: int, seed: int) -> Run:
        size = {"chains": chains, "tune": tune, "seed": seed}
        step = self._new_step(seed)
        starts = self.starts(chains, seed)
        run = self.sample(draws=draws, step=step, initvals=starts, nuts_sampler="pymc", **size)
        coupled = pymc_kernel.moves_a_population(step)

        def build() -> Kernel:
            if not coupled:
                return pymc_kernel.of_steps([step], self.case)  # as its last chain left it
            return pymc_kernel.of_population(self._new_step(seed), self.case, self.model, **size)

        run = run._replace(kernel=lazily(build), coupled=coupled)
        return self.finish(run, run.draws["posterior"], seed, self.method.__name__)

    def _new_step(self, seed: int) -> Any:
        return new_step(self.method, self.case, self.model, **fresh(self.options, seed))


class PreconditionedNuts(Step):
    """NUTS that starts inside the posterior with its covariance as the metric, so that the data's
    units and correlations cannot slow it down."""

    set_data = None  # type: ignore[assignment]  # its metric is that of one data set

    def __init__(self) -> None:
        super().__init__(pm.NUTS)

    def prepare(
        self, case: Case, *, tune: int = 300, predictive: bool = True, **options: Any
    ) -> None:
        """Other options go to `pm.NUTS`."""
        require_continuous(case)
        cloud = case.target.unconstrain(case.exact.sample(max(1000, 20 * case.target.dim), 0))
        metric = QuadPotentialFull(np.atleast_2d(np.cov(cloud.T)))
        super().prepare(case, tune=tune, predictive=predictive, potential=metric, **options)

    def starts(self, chains: int, seed: int) -> list[dict[str, Array]]:
        target = self.case.target
        return target.split(target.unconstrain(self.case.exact.sample(chains, seed)))


class Smc(_PyMC):
    """Each chain is an independent population of `draws` particles."""

    def prepare(self, case: Case, *, predictive: bool = True, **options: Any) -> None:
        """Other options go to `pm.sample_smc`."""
        if not has_drawable_prior(case.model()):
            raise NotApplicable(
                "SMC starts from prior draws, and PyMC cannot draw from this prior."
            )
        self.settle(case, predictive, options)
        particles = min(PARTICLES_PER_DIMENSION * len(case.exact.coordinates), MAX_PARTICLES)
        with _rehearsal():
            self.run(chains=1, draws=particles, seed=0)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        start = time.perf_counter()
        options = PLAIN | fresh(self.options, seed)
        with quiet():
            idata = pm.sample_smc(
                draws, chains=chains, random_seed=seed, model=self.model, **options
            )
        seconds = time.perf_counter() - start
        run = Run(idata, sampling_seconds=seconds, log_evidence=_log_evidence(idata, chains))
        return self.finish(run, idata["posterior"], seed, "SMC")


class Advi(_PyMC):
    """A run is one fit of `n` steps. Its draws are cut into chains, which share the fit's error."""

    def __init__(self, method: str) -> None:
        self.method = method

    def prepare(
        self, case: Case, *, n: int = 30_000, predictive: bool = True, **options: Any
    ) -> None:
        """Other options go to `pm.fit`."""
        require_continuous(case)
        self.settle(case, predictive, options)
        self.n = n
        with _rehearsal():
            self._run(**TINY)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        return self._run(chains=chains, draws=draws, tune=self.n, seed=seed)

    def _run(self, *, chains: int, draws: int, tune: int, seed: int) -> Run:
        start = time.perf_counter()
        options = fresh(self.options, seed)
        with self.model, quiet():
            fit = pm.fit(tune, self.method, random_seed=seed, progressbar=False, **options)
            fitted = time.perf_counter()
            posterior = fit.sample(chains * draws, random_seed=seed + 1)["posterior"]
        values = {
            name: posterior[name].values.reshape(chains, draws, *posterior[name].shape[2:])
            for name in posterior.data_vars
        }
        run = Run(
            values,
            warmup_seconds=fitted - start,
            sampling_seconds=time.perf_counter() - fitted,
            coupled=True,
        )
        return self.finish(run, values, seed, self.method)


def _log_evidence(idata: Any, chains: int) -> list[float]:
    """PyMC has an entry for each stage of each chain, and all but the last are NaN."""
    entries = idata["sample_stats"]["log_marginal_likelihood"].values.reshape(chains, -1)
    return [float(np.nansum(np.hstack(list(stages)).astype(float))) for stages in entries]


def predict(case: Case, posterior: Any, seed: int) -> Array:
    """New observations from `pm.sample_posterior_predictive`, one for each draw."""
    return Predictor(case)(posterior, seed)


@contextmanager
def _rehearsal() -> Iterator[None]:
    """A sound sampler may refuse a run this tiny. A real error comes again in the next run."""
    try:
        yield
    except NotApplicable:
        raise
    except Exception:
        return
