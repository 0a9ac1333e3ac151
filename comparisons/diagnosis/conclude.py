"""From the outcome of the tests to a `Conclusion`."""

from functools import partial

import numpy as np

from ..cases.reference import Reference
from ..common.types import Array
from ..results.record import Conclusion, Finding, Verdict
from ..stats.assessment import MIN_ESS
from ..stats.sequential import Outcome
from ..stats.weights import MAX_TAIL, MIN_EFFECTIVE, Spread
from . import explain
from .observation import Observation
from .pictures import sketch
from .table import table

CONFIRMING = 4  # times the draws so far: about what it takes to test a suspicion
OUT_OF_TIME = "The check ran out of time, so this rests on the runs that had finished."
LAGGING = 4  # times fewer effective draws than the usual variable has


def conclude(outcome: Outcome[Observation], tolerance: float, shown: float = 1) -> Conclusion:
    """The draws show the share `shown` of any error."""
    sample, seen = outcome.sample, outcome.assessment
    bound = seen.bound(outcome.risk) / shown
    spread = sample.evidence.weights
    found, needed = [], None
    if outcome.verdict == "fail":
        found = explain.findings(sample.reference, seen, outcome.alarms)
        message = f"{found[0].text}.{_laggard(outcome, found[0])}"
    elif outcome.verdict == "pass":
        message = _bounded(sample.reference, bound)
    else:
        needed, message = _undecided(outcome, tolerance * shown)
    if outcome.out_of_time:
        message += f" {OUT_OF_TIME}"
    return Conclusion(
        verdict=Verdict(outcome.verdict),
        message=message,
        findings=found,
        bound=bound if seen.trusted and bound < np.inf else None,
        draws_needed=needed,
        variables=table(sample),
        weights={"particles": spread.particles, "effective": spread.effective}
        if spread.runs
        else {},
        sketch=partial(sketch, sample, found),
    )


def _bounded(reference: Reference, bound: float) -> str:
    """What a pass has shown, and what it has not."""
    limits = f"mean is off by more than {bound:.2g} sd, and no sd by more than {100 * bound:.2g}%"
    light, discrete = reference.marginals.light, reference.discrete
    reasons = {"tails too heavy": ~light & ~discrete & ~reference.fixed, "discrete": discrete}
    left_out = [
        f"{_listed(reference, which)} ({why})" for why, which in reasons.items() if which.any()
    ]
    if not left_out:
        return f"No {limits}. Tails and shapes were tested, but are not bounded."
    return (
        f"After whitening, no {limits}. That does not bound tails and shapes, or the means and "
        f"sds of {' and '.join(left_out)} on their own scale."
    )


def _listed(reference: Reference, which: Array) -> str:
    names = (label.partition("[")[0] for label in np.array(reference.labels)[which])
    return ", ".join(dict.fromkeys(names))


def _laggard(outcome: Outcome[Observation], first: Finding) -> str:
    """A variable that mixes far more slowly than the rest is often the source of their errors,
    while its own error is too uncertain to come first."""
    seen = outcome.assessment
    ess, coordinate = seen.slowest
    name = outcome.sample.reference.coordinates[coordinate]
    lags = ess < np.median(seen.evidence.tallies["mean"].ess) / LAGGING
    if not lags or name == first.variable or first.kind == "wild":
        return ""
    return f" {name} mixes far more slowly than the rest."


def _uneven(weights: Spread) -> str:
    worth = f"{weights.particles:,} particles are worth {weights.effective:,.0f} equal ones"
    why = f"{worth}, and a run needs {MIN_EFFECTIVE}"
    if not weights.too_few:
        why = (
            f"the largest have a Pareto k of {weights.tail:.2f}, and above {MAX_TAIL} they have "
            "no variance, which is what a proposal with too light tails gives"
        )
    return f"The weights are too uneven to judge: {why}."


def _undecided(outcome: Outcome[Observation], tolerance: float) -> tuple[int | None, str]:
    seen, reference = outcome.assessment, outcome.sample.reference
    evidence = seen.evidence
    rounding = outcome.sample.rounding
    if rounding and rounding.blur >= tolerance and not outcome.alarms:
        hidden = f"could hide an error as large as the tolerance in {rounding.variable}"
        return (
            None,
            f"The draws have only {rounding.description}, which {hidden}. Save more digits.",
        )
    if evidence.weights.uneven:
        return None, _uneven(evidence.weights)
    if evidence.frozen is not None:
        name = reference.labels[evidence.frozen]
        return None, f"{name} never moves, or almost never, in at least one chain."
    needed = seen.draws_needed(tolerance, outcome.risk)
    ess, coordinate = seen.slowest
    slowest = f"{reference.coordinates[coordinate]} has about {ess:,.0f} effective draws"
    if evidence.unmixed:
        slowest = f"the chains have not mixed, so {slowest}"
    if outcome.alarms:
        suspect = explain.findings(reference, seen, outcome.alarms)[0].text
        why = f"Suspected, but the budget ran out before fresh chains confirmed it: {suspect}."
        needed = CONFIRMING * evidence.n
    elif not seen.trusted:
        why = f"No pass can rest on under {MIN_ESS} effective draws, and {slowest}."
    else:
        why = (
            f"Nothing is off, but an error of {seen.bound(outcome.risk):.2g} is not ruled out, "
            f"and the tolerance is {tolerance:.2g}; {slowest}."
        )
    needed = int(float(f"{needed:.2g}"))
    return (
        needed,
        f"{why} {'About' if seen.trusted else 'At least'} {needed:,} draws would decide it.",
    )
