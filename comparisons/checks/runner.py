"""Call a sampler with a fresh seed each time, and keep only what each run showed and cost."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...analytic.core import arguments
from ..cases.case import Case
from ..cases.reference import Reference
from ..common.seeds import tie_breaker
from ..diagnosis.intake import take
from ..diagnosis.kept import Kept
from ..diagnosis.observation import Observation
from ..draws.from_memory import as_draws, as_estimates
from ..draws.record import NEW, Draws, Estimates
from ..results.record import Settled, Verdict
from ..samplers.contract import Run
from ..samplers.registry import Sampler
from ..stats.evidence import Past
from ..targets.protocol import Kernel
from .clock import Broken, Clock

COSTS = ("divergences", "gradients", "compile_seconds", "warmup_seconds", "sampling_seconds")
OPENING = 64  # draws by which a run is recognised
MIN_DISTINCT = 5  # runs with fewer values than this can begin alike by chance


class SameDraws(Settled):
    """Two runs began alike, so they cannot be pooled or confirm each other."""

    verdict = Verdict.INCONCLUSIVE


class Runner:
    def __init__(
        self,
        case: Case,
        sampler: Sampler,
        chains: int,
        seed: int,
        clock: Clock,
        progress: Callable[[int], None] | None,
    ) -> None:
        self.case, self.sampler, self.chains, self.progress = case, sampler, chains, progress
        self.clock = clock
        self.runs: list[Run] = []
        self.draws = 0
        self.kept = Kept()
        self.estimates: list[Estimates] = []
        self.unused: dict[str, None] = {}
        #: Of the latest run.
        self.kernel: Kernel | None = None
        self.longest = 0
        self._seeds, self._ties = np.random.default_rng([seed, 1]), tie_breaker(seed)
        self._returned_chains = chains
        self._parts: dict[str, bool] = {}
        self._openings: set[bytes] = set()

    @property
    def predictive(self) -> bool:
        return self._parts.get(NEW, False)

    def prepare(self) -> None:
        start, adapter = time.perf_counter(), self.sampler.adapter
        self.clock.prepare(partial(adapter.prepare, self.case, **self.sampler.options))
        self._compile_seconds = time.perf_counter() - start

    def observe(self, size: int, past: Past) -> Observation:
        """One run, which is asked for about `size` draws."""
        length = max(size // self._returned_chains, 1)
        seed = int(self._seeds.integers(2**31 - 1))
        sample = partial(self.sampler.adapter.run, chains=self.chains, draws=length, seed=seed)
        start = time.perf_counter()
        run = self.clock.run(sample)
        seconds = time.perf_counter() - start
        draws = self._read(run, length)
        self._record(run, draws, seconds)
        reference = Reference.of(self.case, draws.predictions is not None)
        observation, plain = take(reference, draws, self._ties, past)
        self.kept.add(plain)
        self._require_new(reference, draws)
        return observation

    def _read(self, run: Run, length: int) -> Draws:
        try:
            draws = as_draws(self.case.expected, run.draws, run.predictive, run.log_weights)
            estimates = as_estimates(run.log_evidence, run.log_evidence_error)
            for name in COSTS:
                arguments.number(name, 0 if getattr(run, name) is None else getattr(run, name))
            if not (run.kernel is None or callable(run.kernel)):
                raise ValueError(f"kernel must be a callable, but it is {run.kernel!r}")
        except ValueError as error:
            raise Broken(f"The sampler returned unusable draws: {error}.") from error
        if draws.shape == (length, self.chains) and length > self.chains:
            raise Broken(
                f"The sampler was asked for shape (chains, draws) = {(self.chains, length)}, "
                f"and returned {draws.shape}."
            )
        draws = replace(draws, coupled=bool(run.coupled), log_evidence=estimates)
        self._require_same_parts(draws)
        self._returned_chains = max(draws.shape[0], self.chains)
        return draws

    def _require_same_parts(self, draws: Draws) -> None:
        estimates = draws.log_evidence
        parts = {
            NEW: draws.predictions is not None,
            "log_evidence": estimates is not None,
            "log_evidence_error": estimates is not None and estimates.errors is not None,
        }
        for name, present in parts.items():
            if self._parts.setdefault(name, present) != present:
                raise Broken(f"The sampler returned {name} in some runs and not in others.")

    def _record(self, run: Run, draws: Draws, seconds: float) -> None:
        costs = run._replace(
            draws=None,
            predictive=None,
            kernel=None,
            log_weights=None,
            library=run.library or draws.library,
            divergences=draws.divergences if run.divergences is None else run.divergences,
            compile_seconds=(run.compile_seconds or 0)
            + (0 if self.runs else self._compile_seconds),
            sampling_seconds=run.sampling_seconds or seconds,
        )
        self.runs.append(costs)
        self.draws += draws.size
        self.estimates += [draws.log_evidence] if draws.log_evidence else []
        self.unused |= dict.fromkeys(draws.unused)
        self.kernel, self.longest = run.kernel, max(self.longest, draws.shape[1])
        if self.progress:
            self.progress(self.draws)

    def _require_new(self, reference: Reference, draws: Draws) -> None:
        opening = reference.columns({name: x[0, :OPENING] for name, x in draws.named.items()})
        if len(np.unique(opening[:, ~reference.discrete & ~reference.fixed][:, :1])) < MIN_DISTINCT:
            return
        if opening.tobytes() in self._openings:
            raise SameDraws(
                "The sampler gave the same draws for different seeds, so more runs would not help."
            )
        self._openings.add(opening.tobytes())
