"""Mark a user's PyMC model by its log density, with no sampling."""

import time
from dataclasses import replace
from typing import Any

from ..cases.case import Case
from ..cases.zoo import CaseLike, as_case
from ..common.quiet import quiet
from ..diagnosis.consistency import own_parts
from ..diagnosis.marking.comparison import Comparison, Marked
from ..results.record import Conclusion, Verdict
from ..results.result import Result
from ..targets.densities import Densities, Misfit, shapes_of
from ..targets.forward import own_target, snapshot
from ..targets.matching import MAX_MATCHINGS, matchings
from . import frame

PASSED = "The log density is the exact one plus a constant, near the posterior and far out."
TYPICAL = 6  # posterior draws at which the gradient is checked


def check_model(case: CaseLike, model: Any) -> Result:
    """Pass if the model's log density differs from the exact one by a constant, and its gradient,
    Jacobians and simulators match that density.

    It is compared at exact draws and far beyond them, and so is its support. The case's variables
    may be free in the model, or `pm.Deterministic`s, and may go by other names. Further unknowns
    are integrated out.
    """
    start, case = time.perf_counter(), as_case(case)
    with quiet():
        marked = _best(case, snapshot(model)())
        conclusion = _concluded(case, marked)
    if taken := str(marked.densities.matching):
        conclusion = replace(conclusion, message=f"{conclusion.message} This takes {taken}.")
    return frame.result(conclusion, start, case=case.name, sampler="your model")


def _best(case: Case, model: Any) -> Marked:
    """The matching under which the model is right, or else the nearest to that."""
    shapes = shapes_of(model)
    comparison, possible = Comparison.of(case), matchings(case.exact.shapes, shapes)
    wanted = " and ".join(
        f"{name!r} with shape {shape}" for name, shape in case.exact.shapes.items()
    )
    held = ", ".join(f"{name!r} {shape}" for name, shape in shapes.items()) or "no free variable"
    why, tried = "", []
    for matching in possible:
        try:
            tried.append(comparison.mark(Densities(model, matching)))
        except Misfit as misfit:
            why = f": {misfit}"
            continue
        if tried[-1].right:
            return tried[-1]
    # Under another name, a variable that is unlike the case's may be another quantity altogether.
    meant = [each for each in tried if not (each.densities.matching.renames and each.unlike)]
    if not meant or len(possible) == MAX_MATCHINGS:
        nearest = min(tried, key=lambda each: each.distance, default=None)
        why = f". Taking {nearest.densities.matching}: {nearest.summary}" if nearest else why
        raise ValueError(f"the model must have {wanted}, but it has {held}{why}")
    return min(meant, key=lambda each: each.distance)


def _concluded(case: Case, marked: Marked) -> Conclusion:
    if marked.doubt:
        return Conclusion(verdict=Verdict.INCONCLUSIVE, message=f"{marked.doubt}.")
    theirs = marked.densities
    found, unchecked = marked.explained(), []
    if not found:
        typical = theirs.locate(case.exact.sample(TYPICAL, 0))[0]
        survey = own_parts(own_target(theirs.model), 0, typical)
        found, unchecked = survey.findings, [*survey.undecided, *survey.absent]
    if found:
        opening = "The log density is right. " * marked.right
        return Conclusion(
            verdict=Verdict.FAIL, message=f"{opening}{found[0].text}.", findings=found
        )
    message = PASSED
    if theirs.extras:
        message += f" That is with {', '.join(theirs.extras)} integrated out."
    if unchecked:
        message += f" Not checked: {'; '.join(unchecked)}."
    return Conclusion(verdict=Verdict.PASS, message=message, unchecked=unchecked)
