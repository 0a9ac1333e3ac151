"""Estimates of the log evidence, one from each independent run, against the exact value.

With errors of variance s², an estimate that is unbiased for log Z has the mean error 0, and one
that is unbiased for Z has about −s²/2. Anything between the two is right.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from ..common.types import Array
from . import confirmation
from .assessment import FALSE_PASS
from .sequential import SCREEN, share

SHARE = 0.1  # of the false alarm rate, where there are estimates. The draws have the rest
ROUNDING = 1e-4  # nats. A model's constants may be held in single precision
LOOSEST = 5  # times the tolerance: the bias that a pass rules out, however noisy the runs are
UNDERSTATED = 2  # a pass rules out an error that is this many times the claim
TAIL = 0.025  # on each side of a 95% interval


@dataclass(frozen=True)
class Errors:
    #: Each run's estimate less the exact value, in nats.
    made: Array
    #: The standard error that each run claims.
    claimed: Array | None

    def __len__(self) -> int:
        return len(self.made)

    def first(self, runs: int) -> "Errors":
        return Errors(self.made[:runs], None if self.claimed is None else self.claimed[:runs])

    @property
    def mean(self) -> float:
        return float(self.made.mean())

    @cached_property
    def sd(self) -> float:
        return float(self.made.std(ddof=1))

    @property
    def typical_claim(self) -> float | None:
        return None if self.claimed is None else float(np.sqrt(np.mean(self.claimed**2)))

    def of_log(self, risk: float = TAIL) -> Array:
        """Limits on the mean error, each but for this risk. It should be at most 0."""
        return self._limits(self.mean, self.sd**2 / len(self), risk)

    def of_z(self, risk: float = TAIL) -> Array:
        """The same for the log of the mean of Z's estimates, which should be at least 0."""
        runs, variance = len(self), self.sd**2
        of_variance = variance**2 / (2 * (runs - 1))
        return self._limits(self.mean + variance / 2, variance / runs + of_variance, risk)

    def bound(self, risk: float) -> float:
        """A bias this large, of either sign, is ruled out but for this risk."""
        return float(max(self.of_log(risk)[1], -self.of_z(risk)[0], ROUNDING))

    def sd_limits(self, risk: float = TAIL) -> Array:
        """Over the sd that was seen, if the errors are normal."""
        dof = len(self) - 1
        return np.sqrt(dof / special.chdtri(dof, [risk, 1 - risk]))

    @cached_property
    def scores(self) -> Array:
        """Each run's distance from the others, over the error that it claims."""
        assert self.claimed is not None
        return (self.made - np.median(self.made)) / np.maximum(self.claimed, ROUNDING)

    def alarms(self, rate: float) -> list[str]:
        """A wrong "bias", an understated "error", or both. Each has half of the rate."""
        too_high, too_low = self.of_log(rate / 4)[0], -self.of_z(rate / 4)[1]
        found = ["bias"] if max(too_high, too_low) > ROUNDING else []
        if self.claimed is not None:
            # A mean distance is at most the sd, whatever the errors' distribution.
            distances, runs = np.abs(self.scores), len(self)
            margin = -special.stdtrit(runs - 1, rate / 2) * distances.std(ddof=1) / runs**0.5
            found += ["error"] if distances.mean() - margin > 1 else []
        return found

    def far_from_their_claims(self, rate: float) -> bool:
        """Are all the runs off to one side, by many times the error that they claim? That needs few
        runs: Chebyshev's inequality gives each a p-value, and Fisher's method joins them."""
        if self.claimed is None or np.ptp(np.sign(self.made)):
            return False
        sd = UNDERSTATED * np.maximum(self.claimed, ROUNDING)
        distances = np.maximum((np.abs(self.made) - sd**2 / 2) / sd, 1)
        return bool(special.chdtrc(2 * len(self), 4 * np.log(distances).sum()) < rate)

    def allowed(self, tolerance: float) -> float:
        """The bias that a pass must rule out: about as much as one run's noise."""
        return float(np.clip(self.sd, tolerance, LOOSEST * tolerance))

    def passes(self, tolerance: float, risk: float) -> bool:
        if self.claimed is not None:
            ratio = self.scores.std(ddof=1) * self.sd_limits(risk)[1]
            if ratio > UNDERSTATED:
                return False
        return self.bound(risk) < self.allowed(tolerance)

    def _limits(self, estimate: float, variance: float, risk: float) -> Array:
        return estimate + special.stdtrit(len(self) - 1, [risk, 1 - risk]) * variance**0.5


@dataclass(frozen=True)
class Outcome:
    verdict: str
    errors: Errors
    #: For a failure, its alarms. Otherwise what is suspected.
    alarms: list[str] = field(default_factory=list)
    #: The bias that is ruled out, in nats.
    bound: float | None = None
    out_of_time: bool = False


def decide(errors: Errors, rate: float, tolerance: float) -> Outcome:
    """Looks at the first 4 runs, the first 8, and so on. Any can fail, and the last can pass."""
    sizes = list(itertools.takewhile(lambda runs: runs <= len(errors), looks()))
    if not sizes:
        return Outcome("inconclusive", errors)
    # Fewer runs than this could all miss a rare, large estimate too often.
    least = confirmation.least_runs(rate, 1, coupled=False)
    for look, runs in enumerate(sizes, 1):
        seen, risk = errors.first(runs), FALSE_PASS * share(look)
        level = rate * share(look) / 2
        if seen.far_from_their_claims(level):
            return Outcome("fail", errors, ["bias"])
        if runs >= least and (alarms := seen.alarms(level)):
            return Outcome("fail", errors, alarms)
    suspects = errors.alarms(max(SCREEN, rate))
    passes = not suspects and seen.passes(tolerance, risk)
    return Outcome("pass" if passes else "inconclusive", errors, suspects, seen.bound(risk))


def looks() -> Iterator[int]:
    """4, 8, 16, and then about half as many again each time."""
    yield from (4, 8)
    for doubling in itertools.count(4):
        yield from (1 << doubling, 3 << (doubling - 1))
