"""Bug, or just slow? After a failure, run the sampler's own kernel from exact draws.

A valid kernel leaves them exact, however slowly it mixes. The chains' end points are independent,
so their tests need no estimate of Monte Carlo error.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..common.types import Array
from ..diagnosis.observation import Observation
from ..diagnosis.possible import Impossible
from ..results.record import Conclusion, Settled
from ..stats.assessment import Assessment
from ..stats.confirmation import Suspect
from ..stats.evidence import Past
from ..stats.sequential import Outcome
from .clock import OutOfTime
from .exact_starts import MAX_STEPS, MOVED, Chains, memory
from .runner import Runner

STANDARD_ERRORS = 10  # the chains are so many that the sampler's error would be this far out
RISK = 0.001  # of ruling out an error that is there
SIGHTINGS = 7  # a kernel that made such rare draws would miss this many once in 1,000
MIN_CHAINS = 400  # fewer would hide what is remembered of the start in noise
FADING = 0.25  # at twice the steps that leave this much remembered, a fault has had its effect
EXPLORED = 0.5  # of the variance within the sampler's own chains, in every coordinate
LOOKS = MAX_STEPS.bit_length()

NO_KERNEL = (
    "That may be a bias or a failure to converge. To find out, use check_kernel, or return the "
    "sampler's transition as Run(draws, kernel=step)."
)
BIAS = (
    "The cause is bias: its kernel moves exact draws off the posterior too. The transition is "
    "wrong, or approximate by design, and more draws will not help."
)
CONVERGENCE = (
    "The cause is convergence: from exact starts, its kernel shows no such error in {steps:,} "
    "steps. Look at mixing, warm-up, adaptation, or the code around the kernel."
)
TOO_SLOW = "its kernel moves too little in {steps:,} steps for a fault to show."
UNDECIDED = "Whether that is a bias or a failure to converge is open: {why}"
TOO_FEW = "its kernel could not be judged within {limit}. Raise that, or use check_kernel."


class Failure(NamedTuple):
    """What the kernel must show, or rule out: an error of some size, or some share of bad draws."""

    suspect: Suspect | None = None
    size: float = 1.0
    rarity: float = 1.0
    past: Past = Past(own_draws=False)

    @classmethod
    def of(cls, outcome: Outcome[Observation]) -> "Failure":
        evidence = outcome.sample.evidence
        if outcome.confirmed is None:
            return cls(rarity=max(evidence.wild.draws, 1) / evidence.n)
        return cls(*outcome.confirmed, past=Past(outcome.chosen_from, own_draws=False))

    @property
    def chains(self) -> float:
        return max((STANDARD_ERRORS / self.size) ** 2, SIGHTINGS / self.rarity, MIN_CHAINS)


def with_cause(
    failed: Conclusion, runner: Runner, failure: Failure, settings: dict[str, Any], seed: int
) -> Conclusion:
    if failure.suspect and failure.suspect.test == "shared":
        return failed  # that is a fault between chains, and neither of the two causes
    try:
        cause, text = _cause(runner, failure, settings, seed)
    except Impossible:
        cause, text = "bias", BIAS
    except OutOfTime:
        cause, text = None, UNDECIDED.format(why=TOO_FEW.format(limit="max_seconds"))
    except Settled as error:
        cause, text = None, UNDECIDED.format(why=f"its kernel could not be run. {error}")
    return replace(failed, cause=cause, message=f"{failed.message} {text}")


def _cause(
    runner: Runner, failure: Failure, settings: dict[str, Any], seed: int
) -> tuple[str | None, str]:
    if runner.kernel is None:
        return None, NO_KERNEL
    work = settings["max_draws"]  # in steps, over all the chains
    undecided = None, UNDECIDED.format(why=TOO_FEW.format(limit="max_draws"))
    if failure.chains > work:
        return undecided
    chains = Chains(runner.case, runner.kernel, seed, runner.clock, runner.predictive)
    x = chains.start(max(int(failure.chains), chains.least))
    first, remembered, done = chains.whiten(x), 1.0, 0
    far_enough = EXPLORED * _explored(runner)
    level = settings["false_alarm_rate"] / (2 * LOOKS)
    for steps in (2**look for look in range(LOOKS)):
        if steps * len(x) > work:
            return undecided
        x, done = chains.advance(x, steps - done), steps
        seen = Assessment(chains.observe(x, failure.past).evidence)
        if seen.alarms(level) or _comes_back(failure, seen, level):
            return "bias", BIAS
        # What is still remembered may be a slow part, such as the choice of a mode, in which a
        # fault has yet to show. Such chains run as long, and as far, as the sampler's did.
        last = chains.whiten(x)
        as_far = np.all(np.mean((last - first) ** 2, axis=0) / 2 >= far_enough)
        finished = remembered < FADING or (steps >= min(runner.longest, MAX_STEPS) and as_far)
        remembered = memory(first, last)
        if finished and _ruled_out(failure, seen, shown=1 - min(remembered, MOVED)):
            return "convergence", CONVERGENCE.format(steps=steps)
    return None, UNDECIDED.format(why=TOO_SLOW.format(steps=MAX_STEPS))


def _explored(runner: Runner) -> Array:
    """Each coordinate's variance within the sampler's chains, and at most the posterior's."""
    if not runner.kept:
        return np.ones(1)
    z = runner.case.exact.whiten(runner.kept.draws.parameters, 0)
    return np.fmin(np.clip(z, -1e6, 1e6).var(1).mean(0), 1)


def _comes_back(failure: Failure, seen: Assessment, level: float) -> bool:
    """The one test that the sampler's failure points to has more power than all the others."""
    if failure.suspect is None:
        return False
    return failure.suspect.score(seen.evidence, coupled=False) > -special.ndtri(level)


def _ruled_out(failure: Failure, seen: Assessment, shown: float) -> bool:
    if failure.suspect is None:
        return True  # so many chains would have shown such a draw
    size, error = failure.suspect.size(seen.evidence), failure.suspect.error(seen.evidence)
    return bool(size - special.ndtri(RISK) * error < shown * failure.size)
