"""Mark a user's PyMC model by its log density, with no sampling."""

import time
from typing import Any

import numpy as np

from ...analytic.arguments import Array
from ...analytic.posterior import Draws
from ..result import Finding, Result, Verdict
from ..samplers.with_pymc import quiet
from ..zoo import Case, as_case
from . import conclude, slips
from .densities import PRECISION, Densities, Parts, strays, varies

POINTS = 8  # at each distance
DISTANCES = [3, 10, 30, 1e2, 1e3, 1e4, 1e6]  # in posterior sds, in unconstrained space
MAX_LOGIT = 18  # beyond this a constrained value is too near its bound to be told from it


def check_model(case: Case | str, model: Any) -> Result:
    """Pass if the model's log density differs from the exact one by a constant.

    It is compared at exact draws and far beyond them, and so is its support. The case's variables
    may be free variables of the model, or `pm.Deterministic`s of others.
    """
    start, case = time.perf_counter(), as_case(case)
    with quiet():
        theirs = Densities(model, case)
        found = theirs.extra_variables() or _compare(case, theirs)
    passed = "The log density is the exact one plus a constant, near the posterior and far out."
    return Result(
        case=case.name,
        sampler="your model",
        verdict=Verdict.FAIL if found else Verdict.PASS,
        message=f"{found[0].text}." if found else passed,
        findings=found,
        versions=conclude.versions(),
        seconds=time.perf_counter() - start,
    )


def _compare(case: Case, theirs: Densities) -> list[Finding]:
    if slip := slips.broadcast(theirs, case):
        return [_finding(case, "likelihood", f"The likelihood differs: {slip}")]
    ours = case.once(Densities, lambda: Densities(case.model(), case))
    points = _points(case, ours)
    exact, own, given = case.exact.logpdf(points), ours.at(points), theirs.at(points)
    usable = np.isfinite(exact) & np.isfinite(own.total) & ours.steady(points, own)
    # Where even the case's own model strays from the formula, rounding error has taken over.
    usable &= ~strays(own.total - exact, exact, PRECISION / 100)
    reached = np.isfinite(given.total)
    # Far out, a density may underflow to zero without the support being any narrower.
    missed = usable & ~reached & (given.outside | (exact > exact[usable].max() - 500))
    if missed.any():
        where = _first(points, missed)
        return [
            _finding(
                case,
                "support",
                f"The support is too narrow: the model rules out {where}, which is possible",
            )
        ]

    wider = theirs.probe()
    allowed = np.isinf(case.exact.logpdf(wider)) & _clearly_outside(case, wider)
    if allowed.any():
        where = _first(wider, allowed)
        return [
            _finding(
                case,
                "support",
                f"The support is too wide: the model allows {where}, which is impossible",
            )
        ]

    keep = usable & reached & theirs.steady(points, given)
    if not keep[:POINTS].any():
        raise ValueError("the model's density is lost in rounding error near the posterior")
    points = {name: x[keep] for name, x in points.items()}
    own, given = (Parts(*(part[keep] for part in parts)) for parts in (own, given))
    prior, likelihood = _differing_parts(own, given)
    # A vague prior hides under the likelihood's rounding, so where the likelihood is the same to
    # the last digit, the prior is judged on its own scale.
    exactly = not varies(given.likelihood - own.likelihood, own.likelihood, 1e-12)
    vague = exactly and varies(
        given.prior + given.potential - own.prior - own.potential, own.prior + own.potential
    )
    if not vague and not varies(given.total - exact[keep], exact[keep]):
        return []

    kind = "prior and likelihood" if prior == likelihood else "prior" if prior else "likelihood"
    kind = "prior" if vague else kind
    opening = {
        "prior": "The prior differs, and the likelihood is right",
        "likelihood": "The likelihood differs, and the prior is right",
    }
    cause = slips.missing_observed(theirs) or slips.wrong_argument(case, points, given.total)
    gap = float(np.std((given.total - exact[keep])[:POINTS]))
    text = opening.get(kind, "Both the prior and the likelihood differ") + (
        f": {cause}" if cause else ""
    )
    return [_finding(case, kind, text, gap)]


def _differing_parts(own: Parts, given: Parts) -> tuple[bool, bool]:
    """Whether the prior and the likelihood differ. A potential may belong to either."""
    prior = own.prior + own.potential
    return min(
        (
            (
                varies(given.prior + a - prior, prior),
                varies(given.likelihood + b - own.likelihood, own.likelihood),
            )
            for a, b in ((given.potential, 0), (0, given.potential))
        ),
        key=sum,
    )


def _points(case: Case, ours: Densities) -> Draws:
    """Exact draws, and then exact draws pushed away from their centre, both ways."""
    rng, target = np.random.default_rng(0), ours.target
    x = target.unconstrain(case.exact.sample(POINTS * (len(DISTANCES) + 1), rng))
    centre = np.median(x, axis=0)
    far = centre + (x - centre) * np.repeat([1, *DISTANCES], POINTS)[:, None]
    far = np.concatenate([far, 2 * centre - far[POINTS:]])
    # Bounded variables go out less far; the others are also tried alone.
    bounded = target.transformed
    limit = (
        MAX_LOGIT / 6 if any(len(shape) > 1 for shape in case.exact.shapes.values()) else MAX_LOGIT
    )
    far[:, bounded] = centre[bounded] + np.clip(far - centre, -limit, limit)[
        :, bounded
    ] * rng.uniform(0.7, 1, (len(far), 1))
    alone = np.where(bounded, centre, far)[POINTS:] if 0 < bounded.sum() < target.dim else far[:0]
    points = target.constrain(np.concatenate([x[:POINTS], far[POINTS:], alone]))
    for name in case.discrete:
        low, high = case.exact.quantile([0, 1])[name]
        points[name] = np.resize(
            [high, low + 1, *rng.integers(low + 1, high + 1, 20)], len(points[name])
        )
    return points


def _clearly_outside(case: Case, draws: Draws) -> Array:
    """Outside the support, and not merely rounded onto its edge."""
    outside = []
    for name, x in draws.items():
        inside = case.exact.support(name).contains(x) | (x == 0)
        outside.append(~np.broadcast_to(inside, x.shape).reshape(len(x), -1).all(1))
    return np.logical_or.reduce(outside)


def _first(points: Draws, mask: Array) -> str:
    with np.printoptions(precision=4, threshold=6, legacy="1.25"):
        return ", ".join(f"{name} = {np.array(x[mask][0])}" for name, x in points.items()).replace(
            "\n", ""
        )


def _finding(case: Case, kind: str, text: str, size: float = 0.0) -> Finding:
    return Finding(", ".join(case.exact.shapes), kind, size, size, size, text)
