"""When to stop: the verdict on fixed draws, and sampling until there is one."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Protocol, Self, TypeVar

from .decision import FALSE_PASS, Assessment
from .evidence import Evidence

DIRECT = 0.1  # the share of the false alarm rate for failures that get no confirmation
SCREEN = 0.4  # the rest is screened at its power 0.4, and confirmed at its power 0.6
MAX_GROWTH = 10  # from one look to the next
LONGER = 6  # how much longer chains get when they were too short to judge by


class Sample(Protocol):
    @property
    def evidence(self) -> Evidence: ...
    def __add__(self, other: Self) -> Self: ...


S = TypeVar("S", bound=Sample)


@dataclass(frozen=True)
class Outcome(Generic[S]):
    verdict: str
    sample: S
    assessment: Assessment
    alarms: list[str] = field(default_factory=list)
    risk: float = FALSE_PASS / 2


def decide(sample: S, rate: float, tolerance: float, risk: float = FALSE_PASS / 2) -> Outcome[S]:
    """One look at the draws."""
    assessment = Assessment(sample.evidence)
    if alarms := assessment.alarms(rate):
        return Outcome("fail", sample, assessment, alarms, risk)
    passes = assessment.trusted and assessment.bound(risk) < tolerance
    return Outcome("pass" if passes else "inconclusive", sample, assessment, [], risk)


def stages(rate: float) -> tuple[float, float]:
    """The false alarm rates of screening, over all looks, and of one confirmation."""
    two_stage = (1 - DIRECT) * rate
    return two_stage**SCREEN, two_stage ** (1 - SCREEN)


class Rounds(Generic[S]):
    """Independent runs of a sampler, within a budget. `draw(n)` makes one run of about n draws."""

    def __init__(
        self, draw: Callable[[int], S], *, first: int, largest: int, draws: int, seconds: float
    ) -> None:
        self._draw, self.largest = draw, largest
        #: Runs are never shorter than this, because short runs cannot show slow mixing.
        self.shortest = min(first, largest, draws)
        self._draws_left, self._deadline = draws, time.monotonic() + seconds
        self._seconds_per_draw = 1e-12

    def affordable(self) -> int:
        # A run that overshoots is an error, so leave room for the machine to get much busier.
        in_time = 0.35 * (self._deadline - time.monotonic()) / self._seconds_per_draw
        n = int(min(self._draws_left, in_time))
        return n if n >= self.shortest else 0

    def take(self, n: int) -> S:
        """About n fresh draws, or what the budget allows; at least one run."""
        total = None
        while total is None or (n > 0 and self.affordable()):
            size = max(min(n, self.largest, self.affordable()), self.shortest)
            start = time.monotonic()
            run = self._draw(size)
            self._seconds_per_draw = (time.monotonic() - start) / run.evidence.n
            self._draws_left -= run.evidence.n
            n -= max(size, run.evidence.n)
            total = run if total is None else total + run
        return total


def run(rounds: Rounds[S], rate: float, tolerance: float) -> Outcome[S]:
    """Sample until the verdict is pass or fail, or until the budget is spent.

    Look k gets the share 1/(k(k + 1)) of each error rate, and those shares add up to 1. An alarm
    is only a suspicion until the same test rejects on fresh draws, so false alarms multiply.
    """
    screen, confirm = stages(rate)
    pool = rounds.take(rounds.shortest)
    for look in itertools.count(1):
        share = 1 / (look * (look + 1))
        outcome = decide(pool, screen * share, tolerance, FALSE_PASS * share)
        seen, n = outcome.assessment, pool.evidence.n
        if outcome.verdict == "pass":
            break
        if outcome.verdict == "fail":
            certain = seen.alarms(DIRECT * rate * share)
            # A rare wild draw need not recur, and its test rests on no estimate.
            if "wild" in certain or (certain and not rounds.affordable()):
                break
            if not rounds.affordable():
                return Outcome("inconclusive", pool, seen, outcome.alarms, outcome.risk)
            fresh = rounds.take(LONGER * n if seen.tails_missing else n)
            again, level = Assessment(fresh.evidence), confirm / len(outcome.alarms)
            confirmed = [
                k for k in outcome.alarms if k in again.signals and again.signals[k].p < level
            ]
            pool = pool + fresh
            if confirmed:
                return Outcome("fail", pool, Assessment(pool.evidence), outcome.alarms)
        elif not rounds.affordable():
            break
        elif seen.trusted:
            needed = seen.draws_needed(tolerance, FALSE_PASS / ((look + 1) * (look + 2)))
            pool = pool + rounds.take(min(needed, MAX_GROWTH * n) - n)
        else:
            # Start again with longer chains: short ones understate their own error.
            stuck = pool.evidence.frozen is not None and look > 1
            longer = min(LONGER * rounds.shortest, rounds.largest, rounds.affordable())
            if stuck or longer <= rounds.shortest:
                break
            rounds.shortest = longer
            pool = rounds.take(longer)
    return outcome
