"""Mark a user's PyMC model by its log density, with no sampling."""

import time
from typing import Any

import numpy as np

from ..cases.case import Case
from ..cases.zoo import as_case
from ..common.quiet import quiet
from ..common.types import Array, Values
from ..diagnosis import model_slips
from ..results.record import Conclusion, Finding, Verdict
from ..results.result import Result
from ..targets.densities import PRECISION, Densities, Parts, strays, varies
from . import frame

POINTS = 8  # at each distance
DISTANCES = [3, 10, 30, 1e2, 1e3, 1e4, 1e6]  # in posterior sds, in unconstrained space
MAX_LOGIT = 18  # beyond this a constrained value is too near its bound to be told from it
OPENINGS = {
    "prior": "The prior differs, and the likelihood is right",
    "likelihood": "The likelihood differs, and the prior is right",
    "prior and likelihood": "Both the prior and the likelihood differ",
}


def check_model(case: Case | str, model: Any) -> Result:
    """Pass if the model's log density differs from the exact one by a constant.

    It is compared at exact draws and far beyond them, and so is its support. The case's variables
    may be free variables of the model, or `pm.Deterministic`s of others.
    """
    start, case = time.perf_counter(), as_case(case)
    with quiet():
        found = _compare(case, Densities(model, case.exact.shapes))
    passed = "The log density is the exact one plus a constant, near the posterior and far out."
    conclusion = Conclusion(
        verdict=Verdict.FAIL if found else Verdict.PASS,
        message=f"{found[0].text}." if found else passed,
        findings=found,
    )
    return frame.result(conclusion, start, case=case.name, sampler="your model")


def _compare(case: Case, theirs: Densities) -> list[Finding]:
    if extra := theirs.extra_variables():
        text = f"The model has unknowns that the case does not: {', '.join(extra)}"
        return [
            Finding(extra[0], "prior", 0, 0, 0, f"{text}. It should have only {theirs.expected}")
        ]
    if slip := model_slips.broadcast(theirs, case):
        return [_finding(case, "likelihood", f"The likelihood differs: {slip}")]
    ours = case.once(Densities, lambda: Densities(case.model(), case.exact.shapes))
    points = _points(case, ours)
    exact, own, given = case.exact.logpdf(points), ours.at(points), theirs.at(points)
    usable = np.isfinite(exact) & np.isfinite(own.total) & ours.steady(points, own)
    # Where even the case's own model strays from the formula, rounding error has taken over.
    usable &= ~strays(own.total - exact, exact, PRECISION / 100)
    reached = np.isfinite(given.total)
    # Far out, a density may underflow to zero without the support being any narrower.
    missed = usable & ~reached & (given.outside | (exact > exact[usable].max() - 500))
    if missed.any():
        text = f"the model rules out {_first(points, missed)}, which is possible"
        return [_finding(case, "support", f"The support is too narrow: {text}")]
    wider = theirs.probe()
    allowed = np.isinf(case.exact.logpdf(wider)) & _clearly_outside(case, wider)
    if allowed.any():
        text = f"the model allows {_first(wider, allowed)}, which is impossible"
        return [_finding(case, "support", f"The support is too wide: {text}")]

    keep = usable & reached & theirs.steady(points, given)
    if not keep[:POINTS].any():
        raise ValueError("the model's density is lost in rounding error near the posterior")
    points = {name: x[keep] for name, x in points.items()}
    own, given = (Parts(*(part[keep] for part in parts)) for parts in (own, given))
    if not (kind := _differing_part(own, given, exact[keep])):
        return []
    cause = model_slips.missing_observed(theirs) or model_slips.wrong_argument(
        case, points, given.total
    )
    gap = float(np.std((given.total - exact[keep])[:POINTS]))
    return [_finding(case, kind, f"{OPENINGS[kind]}: {cause}" if cause else OPENINGS[kind], gap)]


def _differing_part(own: Parts, given: Parts, exact: Array) -> str | None:
    """None if the total is right, however it is split. A potential may belong to either part."""
    prior = own.prior + own.potential
    splits = []
    for a, b in ((given.potential, 0), (0, given.potential)):
        gap = given.prior + a - prior
        wrong = varies(gap, prior), varies(given.likelihood + b - own.likelihood, own.likelihood)
        splits.append((wrong, np.abs(gap - gap[0])))
    wrong, gap = min(splits, key=lambda split: sum(split[0]))
    total = given.total - exact
    # A vague prior is lost in the total's slack. It differs unless the likelihood makes up for it.
    if wrong == (True, False) and abs(total[gap.argmax()] - total[0]) > gap.max() / 2:
        return "prior"
    if not varies(total, exact):
        return None
    return {(True, False): "prior", (False, True): "likelihood"}.get(wrong, "prior and likelihood")


def _points(case: Case, ours: Densities) -> Values:
    """Exact draws, and then exact draws pushed away from their centre, both ways."""
    rng, target = np.random.default_rng(0), ours.target
    near = target.unconstrain(case.exact.sample(max(POINTS, min(3000 // target.dim, 500)), rng))
    centre = np.median(near, axis=0)
    offsets = target.unconstrain(case.exact.sample(POINTS * len(DISTANCES), rng)) - centre
    offsets *= np.repeat(DISTANCES, POINTS)[:, None]
    offsets = np.concatenate([offsets, -offsets])
    # Bounded variables go out less far, and a matrix less still. The others are also tried alone.
    bounded, matrix = target.transformed, max(map(len, case.exact.shapes.values())) > 1
    limit = MAX_LOGIT / (6 if matrix else 1) * rng.uniform(0.7, 1, (len(offsets), 1))
    far = centre + np.where(bounded, np.clip(offsets, -limit, limit), offsets)
    alone = np.where(bounded, centre, far) if 0 < bounded.sum() < target.dim else far[:0]
    points = target.constrain(np.concatenate([near, far, alone]))
    for name in case.discrete:
        below, last = case.exact.quantile([0, 1])[name]  # SciPy's 0 quantile is one below the first
        points[name] = np.resize(np.arange(last, below, -1), len(points[name]))
    return points


def _clearly_outside(case: Case, draws: Values) -> Array:
    """Outside the support, and not merely rounded onto its edge."""
    outside = []
    for name, x in draws.items():
        inside = case.exact.support(name).contains(x) | (x == 0)
        outside.append(~np.broadcast_to(inside, x.shape).reshape(len(x), -1).all(1))
    return np.logical_or.reduce(outside)


def _first(points: Values, mask: Array) -> str:
    with np.printoptions(precision=4, threshold=6, legacy="1.25"):
        parts = [f"{name} = {np.array(x[mask][0])}" for name, x in points.items()]
    return ", ".join(parts).replace("\n", "")


def _finding(case: Case, kind: str, text: str, size: float = 0.0) -> Finding:
    return Finding(", ".join(case.exact.shapes), kind, size, size, size, text)
