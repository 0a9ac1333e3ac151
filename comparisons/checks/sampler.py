"""Run a sampler until there is a verdict on it."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ...analytic import arguments
from ...analytic.posterior import Draws
from ..result import Result, Verdict, plain
from ..samplers import resolve
from ..samplers.run import NotApplicable, Run, Sampler
from ..stats import sequential
from ..zoo import NEW, Case, as_case
from . import conclude
from .draws import tie_breaker
from .efficiency import efficiency, total
from .named_draws import divergences, library, named_draws
from .observation import Impossible, Observation, observe
from .reference import Reference
from .watchdog import Broken, guarded

COSTS = ("divergences", "gradients", "compile_seconds", "warmup_seconds", "sampling_seconds")
FIRST_LENGTH = 1000
MAX_RUN_DRAWS = 1 << 19
MAX_RUN_VALUES = 1 << 24


class SameDraws(Exception):
    """Two runs began alike, so they cannot be pooled or confirm each other."""


def check_sampler(
    case: Case | str,
    sampler: Any = "pymc-nuts",
    *,
    seed: int | None = None,
    false_alarm_rate: float = 1e-5,
    tolerance: float = 0.05,
    chains: int | None = None,
    max_draws: int | None = None,
    max_seconds: float = 300,
    replicates: int = 0,
    progress: Callable[[int], None] | None = None,
    **options: Any,
) -> Result:
    """Sample until the verdict is pass or fail, or until the budget is spent.

    `sampler` is a name, "module:function", a PyMC step class, or a callable
    `sampler(case, *, chains, draws, seed)` that returns draws. It is called several times, with
    fresh seeds, and gets `options` as keywords. `max_draws` is 5000 / tolerance² by default.
    `replicates` adds runs after a pass, which sharpen the ESS that the sampler is seen to achieve.
    `progress` is called with the number of draws so far.
    """
    start, case, seed = time.perf_counter(), as_case(case), conclude.chosen_seed(seed)
    settings = conclude.limits(false_alarm_rate, tolerance) | budget(
        tolerance, max_draws, max_seconds
    )
    chosen = resolve(sampler, options)
    chains = chosen.chains(case) if chains is None else arguments.count("chains", chains)
    if settings["max_draws"] < chains:
        raise ValueError(
            f"max_draws is {max_draws}, which is less than one for each of {chains} chains"
        )
    replicates = int(arguments.whole_numbers("replicates", replicates, 0))
    runner = Runner(case, chosen, chains, seed, start + max_seconds, progress)
    width = sum(int(np.prod(shape)) for shape in case.exact.shapes.values())
    largest = max(min(MAX_RUN_DRAWS, MAX_RUN_VALUES // width), chains * FIRST_LENGTH)
    rounds = sequential.Rounds(
        runner,
        first=chains * FIRST_LENGTH,
        largest=largest,
        draws=int(settings["max_draws"]),
        seconds=max_seconds,
    )
    try:
        outcome = sequential.run(rounds, false_alarm_rate, tolerance)
        fields = conclude.conclude(outcome, tolerance)
        sample = outcome.sample
        for _ in range(replicates if outcome.verdict == "pass" else 0):
            sample = sample + rounds.take(0) if rounds.affordable() else sample
        fields["efficiency"] = efficiency(sample, runner.runs)
    except Impossible as error:
        fields = conclude.impossible(error)
    except SameDraws:
        text = "The sampler gave the same draws for different seeds, so more runs would not help."
        fields = {"verdict": Verdict.INCONCLUSIVE, "message": text}
    except NotApplicable as error:
        fields = {"verdict": Verdict.NOT_APPLICABLE, "message": str(error)}
    except Broken as error:
        fields = {"verdict": Verdict.ERROR, "message": str(error)}
    diverged = total(runner.runs, "divergences")
    return Result(
        case=case.name,
        sampler=chosen.name,
        draws=sum(run.size for run in runner.runs),
        divergences=None if diverged is None else int(diverged),
        library=runner.runs[-1].library if runner.runs else None,
        seed=seed,
        settings=settings | {"chains": chains, "replicates": replicates},
        options=plain(chosen.options),
        versions=conclude.versions(chosen.packages),
        seconds=time.perf_counter() - start,
        **fields,
    )


def budget(tolerance: float, max_draws: int | None, max_seconds: float) -> dict[str, float]:
    draws = (
        round(5000 / tolerance**2) if max_draws is None else arguments.count("max_draws", max_draws)
    )
    return {"max_draws": draws, "max_seconds": arguments.positive("max_seconds", max_seconds)}


class Runner:
    """Calls the sampler with a fresh seed each time, and keeps only what each run cost."""

    def __init__(
        self,
        case: Case,
        sampler: Sampler,
        chains: int,
        seed: int,
        deadline: float,
        progress: Callable[[int], None] | None,
    ) -> None:
        self.case, self.sampler, self.chains = case, sampler, chains
        self.deadline, self.progress = deadline, progress
        self.seeds, self.ties = np.random.default_rng([seed, 1]), tie_breaker(seed)
        self.runs: list[Run] = []
        self._returned_chains, self._openings = chains, set[bytes]()
        self._reference: Reference | None = None

    def __call__(self, size: int) -> Observation:
        length, seed = max(size // self._returned_chains, 1), int(self.seeds.integers(2**31 - 1))

        def sample() -> Any:
            options = self.sampler.options
            return self.sampler.function(
                self.case, chains=self.chains, draws=length, seed=seed, **options
            )

        start = time.perf_counter()
        output = guarded("sampler", sample, self.deadline - start)
        run = output if isinstance(output, Run) else Run(output)
        seconds = time.perf_counter() - start
        draws = self._read(run, length)
        self.runs.append(
            run._replace(
                draws=None,
                predictive=None,
                size=self._returned_chains * length,
                library=run.library or library(run.draws),
                divergences=divergences(run.draws) if run.divergences is None else run.divergences,
                sampling_seconds=run.sampling_seconds or seconds,
            )
        )
        if self.progress:
            self.progress(sum(run.size for run in self.runs))
        self._reference = self._reference or Reference.of(self.case, NEW in draws)
        if list(draws) != list(self._reference.shapes):
            raise Broken(f"The sampler returned {NEW} in some runs and not in others.")
        observation = observe(self._reference, draws, self.ties)
        opening = self._reference.columns({name: x[0, :64] for name, x in draws.items()})
        if len(np.unique(opening[:, ~self._reference.discrete][:, :1])) > 4:
            if opening.tobytes() in self._openings:
                raise SameDraws
            self._openings.add(opening.tobytes())
        return observation

    def _read(self, run: Run, length: int) -> Draws:
        try:
            draws = named_draws(self.case, run.draws, run.predictive)
            divergences(run.draws)
            for name in COSTS:
                arguments.number(name, 0 if getattr(run, name) is None else getattr(run, name))
        except ValueError as error:
            raise Broken(f"The sampler returned unusable draws: {error}.") from error
        shape = next(iter(draws.values())).shape[:2]
        if shape[1] != length or shape[0] < self.chains:
            asked = (self.chains, length)
            raise Broken(
                f"The sampler was asked for shape (chains, draws) = {asked}, and returned {shape}."
            )
        self._returned_chains = shape[0]
        return draws
