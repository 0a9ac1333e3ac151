"""One fit for each simulated data set, reduced to the ranks of the parameters that made it."""

from functools import partial

import numpy as np
from scipy import special

from ..cases.simulated import Experiment, Undrawable
from ..cases.solving.refusal import Unsolvable
from ..common.types import Array
from ..diagnosis.possible import Impossible
from ..draws.from_memory import as_draws
from ..draws.record import Draws, Expected
from ..results.record import Finding, Settled, Verdict
from ..samplers.contract import NotApplicable, Run
from ..samplers.registry import Sampler
from ..stats import ranks
from .clock import Broken, Clock, OutOfTime

DRAWS_PER_EFFECTIVE = 3  # at first, as suits NUTS
MAX_LENGTH = 20_000  # of a chain
MAX_GROWTH = 8
PATIENCE = 5000  # chains get this long before length is given up on


class TooVague(Settled):
    verdict = Verdict.INCONCLUSIVE


class Fits:
    """`wanted` is the effective sample size that each fit should have."""

    def __init__(
        self,
        experiment: Experiment,
        sampler: Sampler,
        chains: int,
        wanted: float,
        seed: int,
        clock: Clock,
    ) -> None:
        self.experiment, self._sampler, self._clock = experiment, sampler, clock
        self._chains, self._wanted = chains, wanted
        self._length = max(round(DRAWS_PER_EFFECTIVE * wanted / chains), 32)
        self._rng = np.random.default_rng([seed, 7])
        self.scores: list[ranks.Scores] = []
        self.draws = 0
        self.divergences: int | None = None
        self.library: str | None = None
        self._prepared = False
        #: The first fit at the present length, and the effective draws at the length before.
        self._since, self._before = 0, 0.0

    def add(self) -> None:
        try:
            truth = self.experiment.advance()
        except Undrawable as why:
            message = f"The prior is too vague to simulate from: {why}. Narrow it, and try again."
            raise TooVague(message) from None
        draws = self._read(self._run())
        rows = {name: x.reshape(draws.size, *x.shape[2:]) for name, x in draws.parameters.items()}
        found = self.experiment.quantities(
            {k: np.concatenate([truth[k][None], x]) for k, x in rows.items()}
        )
        own, sampled = found[0], found[1:]
        if draws.log_weights is not None:
            sampled = self._resampled(sampled, draws.log_weights)
        self._require_possible(sampled)
        if draws.log_weights is None:
            still = draws.size if self.experiment.own.discrete.all() else 1
            ess = ranks.effective_sizes(sampled.reshape(*draws.shape, -1), still)
        else:
            ess = np.full(len(own), len(sampled))
        self.scores.append(ranks.score(own, sampled, self._rng, ess))

    def lengthen(self) -> None:
        """If the fits at this length had too few effective draws, and longer ones have helped."""
        recent = [each.kept for each in self.scores[self._since :]]
        kept = float(np.median(recent, axis=0).min())
        stalled = self._length > PATIENCE and kept < 1.5 * self._before
        if kept < 0.7 * self._wanted and not stalled:
            growth = np.clip(1.3 * self._wanted / kept, 2, MAX_GROWTH)
            self._length = min(round(growth * self._length), MAX_LENGTH)
            self._since, self._before = len(self.scores), kept

    def _run(self) -> Run:
        adapter, experiment = self._sampler.adapter, self.experiment
        seed = int(self._rng.integers(2**31 - 1))
        try:
            if not self._prepared:
                self._clock.prepare(self._prepare)
            elif set_data := getattr(adapter, "set_data", None):
                set_data(experiment.data)
            else:
                self._clock.run(self._prepare)
            self._prepared = True
            return self._clock.run(
                partial(adapter.run, chains=self._chains, draws=self._length, seed=seed)
            )
        except OutOfTime:
            raise
        except Broken as error:
            if isinstance(error.__cause__, Unsolvable):
                raise NotApplicable(
                    "This sampler needs the exact posterior, and there is none."
                ) from None
            raise Broken(f"On simulated data set {len(self.scores) + 1:,}: {error}") from error

    def _prepare(self) -> None:
        self._sampler.adapter.prepare(self.experiment.case(), **self._sampler.options)

    def _read(self, run: Run) -> Draws:
        try:
            draws = as_draws(
                Expected(self.experiment.own.shapes, None), run.draws, None, run.log_weights
            )
        except ValueError as error:
            raise Broken(f"The sampler returned unusable draws: {error}.") from error
        self.draws += draws.size
        self.library = run.library or draws.library
        diverged = draws.divergences if run.divergences is None else run.divergences
        if diverged is not None:
            self.divergences = (self.divergences or 0) + int(diverged)
        return draws

    def _resampled(self, rows: Array, log_weights: Array) -> Array:
        """So few that hardly any particle is taken twice."""
        weights = special.softmax(log_weights.ravel())
        count = max(int(0.25 / np.square(weights).sum()), 1)
        return rows[self._rng.choice(len(rows), count, p=weights)]

    def _require_possible(self, rows: Array) -> None:
        elements = ~np.isfinite(rows[:, :-2])
        bad = elements.any(1) | np.isnan(rows[:, -1])
        if bad.any():
            name = self.experiment.labels[elements.any(0).argmax()] if elements.any() else "A draw"
            kind, fault = (
                ("not finite", "is not finite")
                if elements.any()
                else ("support", "is outside the support")
            )
            text = (
                f"{name} {fault} in {bad.sum():,} of {len(bad):,} draws, on simulated data "
                f"set {len(self.scores) + 1:,}"
            )
            share = float(bad.mean())
            raise Impossible(Finding(name, kind, share, share, share, text))
