"""When to stop: the verdict on fixed draws, and sampling until there is one.

Nothing here reads a clock, so a seed gives the same runs on any machine.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, Self, TypeVar

from scipy import special

from . import confirmation
from .assessment import FALSE_PASS, MOMENTS, Assessment
from .confirmation import Suspect
from .directions import Products
from .evidence import Evidence, Past
from .tests import WILD

SCREEN = 0.02  # how often a right sampler is suspected. That costs draws, and nothing else
MAX_GROWTH = 10  # of the draws, from one look to the next
LONGER = 6  # how much longer chains get when they were too short to judge by
SHORTER = 4  # and how much shorter, to confirm a gross error
STAGES = (1, 1.5, 2.25, 3.5)  # a confirmation is tested at these multiples of its planned runs
POWER = 1.5  # it is planned to clear its threshold by this many standard errors
MIN_LENGTH = 10
HEEDED = 1.25  # a run within this factor of the size that was asked for


class OutOfTime(Exception):
    """Raised in place of a run."""


class Sample(Protocol):
    @property
    def evidence(self) -> Evidence: ...
    @property
    def coupled(self) -> bool:
        """Do the chains of one run depend on each other?"""

    def __add__(self, other: Self) -> Self: ...


S = TypeVar("S", bound=Sample)


@dataclass(frozen=True)
class Outcome(Generic[S]):
    verdict: str
    sample: S
    assessment: Assessment
    alarms: list[str] = field(default_factory=list)
    risk: float = FALSE_PASS / 2
    #: The error that came back in fresh chains, and its size there.
    confirmed: tuple[Suspect, float] | None = None
    #: What a learnt feature of that error was chosen from.
    chosen_from: Products | None = None
    out_of_time: bool = False


def decide(sample: S, rate: float, tolerance: float, risk: float = FALSE_PASS / 2) -> Outcome[S]:
    """One look at the draws."""
    assessment = Assessment(sample.evidence)
    if alarms := assessment.alarms(rate):
        return Outcome("fail", sample, assessment, alarms, risk)
    passes = assessment.trusted and assessment.bound(risk) < tolerance
    return Outcome("pass" if passes else "inconclusive", sample, assessment, [], risk)


def share(k: int) -> float:
    """Of an error rate, for the k-th try. These add up to 1."""
    return 1 / (k * (k + 1))


class Search(Generic[S]):
    """Independent runs until there is a verdict. `draw(n, past)` is asked for n draws, and may
    make any number."""

    def __init__(
        self,
        draw: Callable[[int, Past], S],
        *,
        rate: float,
        tolerance: float,
        first: int,
        largest: int,
        draws: int,
    ) -> None:
        self._draw, self.rate, self.tolerance = draw, rate, tolerance
        #: Half of a small budget is kept for a confirmation.
        self.first = min(first, largest, -(-draws // 2))
        #: Runs that join the pool are no shorter, because short runs cannot show slow mixing.
        self.shortest = self.first
        self.largest, self.draws_left = largest, draws
        self._looks, self._confirmations = itertools.count(1), itertools.count(1)
        self._lengthening = True
        #: The size of the latest run, if the sampler chose it.
        self._own_size: int | None = None
        self._before_lengthening: S | None = None
        #: The effective draws of the latest lengthened run.
        self._gained = 0.0

    def run(self) -> Outcome[S]:
        self.start()
        return self.resume()

    def start(self) -> None:
        self.pool = self._spend(self.first, Past())

    def resume(self) -> Outcome[S]:
        """Look at the pool as it is now, and go on from there."""
        while True:
            outcome, draws_left = self._look(), self.draws_left
            if outcome.verdict != "inconclusive":
                return outcome
            try:
                if not outcome.alarms:
                    self._gather(outcome.assessment)
                elif failure := self._confirm(outcome):
                    return failure
            except OutOfTime:
                # A suspicion stands until it has been tested.
                if not outcome.alarms and self.pool is not outcome.sample:
                    outcome = self._look()
                seen = Assessment(self.pool.evidence)
                return replace(outcome, sample=self.pool, assessment=seen, out_of_time=True)
            if self.draws_left == draws_left:
                return outcome

    def add_run(self, size: int, past: Past | None = None) -> S:
        run = self._spend(size, past or Past(self.pool.evidence.products))
        self.pool = self.pool + run
        return run

    def _spend(self, size: int, past: Past) -> S:
        run = self._draw(size, past)
        made = run.evidence.n
        self.draws_left -= made
        self._own_size = None if size / HEEDED <= made <= size * HEEDED else made
        return run

    def _look(self) -> Outcome[S]:
        """An alarm is only a suspicion, unless it is a wild draw, which rests on no estimate."""
        self._last_look = look = next(self._looks)
        seen, risk = Assessment(self.pool.evidence), FALSE_PASS * share(look)
        if seen.wild < WILD * self.rate * share(look):
            return Outcome("fail", self.pool, seen, ["wild"], risk)
        suspects = seen.suspects(max(SCREEN, self.rate) * share(look))
        if not seen.trusted:
            moving = seen.evidence.frozen is None
            suspects = [name for name in suspects if moving and name in (*MOMENTS, "shared")]
        passes = not suspects and seen.trusted and seen.bound(risk) < self.tolerance
        return Outcome("pass" if passes else "inconclusive", self.pool, seen, suspects, risk)

    def _gather(self, seen: Assessment) -> None:
        """More draws, if the budget has them and they can help."""
        evidence = seen.evidence
        if evidence.blur >= self.tolerance:
            return
        if not seen.trusted and self._lengthening:
            self._lengthen(seen)
        hopeless = evidence.frozen is not None or evidence.weights.uneven
        if self.pool.evidence is not evidence or hopeless:
            return
        needed = seen.draws_needed(self.tolerance, FALSE_PASS * share(self._last_look + 1))
        # Chains that have not mixed gain from numbers, and not from length.
        growth = MAX_GROWTH if seen.trusted else 2
        largest = self.shortest if evidence.unmixed else self.largest
        goal = min(needed, growth * evidence.n)
        while self.pool.evidence.n < goal and self.draws_left >= self.shortest:
            size = min(goal - self.pool.evidence.n, largest, self.draws_left)
            self.add_run(max(size, self.shortest))

    def _lengthen(self, seen: Assessment) -> None:
        """Try longer chains, since short ones understate their own error.

        What the short ones showed is kept. Otherwise a sampler whose chains go wrong now and then
        would be tried until it had a clean run.
        """
        longer = min(LONGER * self.shortest, self.largest, self.draws_left)
        if longer <= self.shortest:
            self._lengthening = False
            return
        short = self.pool
        self._before_lengthening = self._before_lengthening or short
        run = self._spend(longer, Past(seen.evidence.products))
        again = Assessment(run.evidence)
        # Short chains cannot be far slower than long ones are, unless some are of another kind.
        erratic = seen.tau > LONGER * again.tau
        # Chains in separate modes gain nothing, even at their third length.
        stalled = again.slowest[0] < 1.5 * self._gained and self.shortest > self.first
        self._gained = again.slowest[0]
        self._lengthening = not (erratic or stalled) and run.evidence.frozen is None
        if stalled:
            self.pool, self.shortest = self._before_lengthening, self.first
        elif not erratic:
            # A longer run excuses one that was only too short to move, or to fill its weights.
            excused = seen.evidence.frozen is not None or seen.evidence.weights.too_few
            self.pool = run if excused else short + run
            self.shortest = longer

    def _confirm(self, outcome: Outcome[S]) -> Outcome[S] | None:
        """Test the clearest suspect on fresh runs. The false alarm rate rests on this alone."""
        evidence = self.pool.evidence
        suspect = Suspect.of(outcome.assessment, outcome.alarms[0])
        level = (1 - WILD) * self.rate * share(next(self._confirmations)) / len(STAGES)
        threshold = -special.ndtri(level)
        by_run = self.pool.coupled or suspect.test == "shared"
        planned, size = self._plan(suspect, level, by_run)
        stages = [math.ceil(stage * planned) for stage in STAGES]
        frozen_past, fresh = Past(evidence.products, own_draws=False), None
        for count in range(1, stages[-1] + 1):
            if not 0 < size <= self.draws_left:
                return None
            run = self.add_run(size, frozen_past).evidence
            fresh = run if fresh is None else fresh + run
            if count < max(planned / 4, 2):
                continue
            score = suspect.score(fresh, by_run)
            if count in stages and score > threshold:
                found = suspect, suspect.size(fresh)
                return replace(
                    outcome,
                    verdict="fail",
                    sample=self.pool,
                    assessment=Assessment(self.pool.evidence),
                    confirmed=found,
                    chosen_from=evidence.products,
                )
            # Give up on an error that, at this size, could not be confirmed by the last stage.
            plain_score = suspect.size(fresh) / suspect.error(fresh)
            if plain_score * (stages[-1] / count) ** 0.5 < threshold / 1.5:
                return None
        return None

    def _plan(self, suspect: Suspect, level: float, by_run: bool) -> tuple[int, int]:
        """How many runs, and of what size, would confirm an error as large as the one seen."""
        evidence = self.pool.evidence
        replicates = len(evidence.tallies[suspect.test].counts[-1])
        runs = confirmation.least_runs(self.rate, replicates, by_run)
        seen = suspect.size(evidence) / suspect.error(evidence)
        dof = runs - 1 if by_run else runs * replicates - 1
        needed = evidence.n * ((POWER - special.stdtrit(dof, level)) / seen) ** 2
        if evidence.unmixed or suspect.test == "shared":  # which short chains cannot show
            size = self.shortest
        else:
            size = int(min(max(needed / runs, self.shortest / SHORTER), self.largest))
        made = self._own_size or size
        runs = max(runs, min(math.ceil(needed / made), self.draws_left // made))
        size = min(size, self.draws_left // runs)
        chains = len(evidence.tallies["mean"].counts[-1])
        return runs, size if size >= MIN_LENGTH * chains else 0
