"""Compare a model's log density and support with a case's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...cases.case import Case
from ...cases.solving.extras import integrated
from ...common.types import Array, Values
from ...results.record import Finding
from ...targets.densities import PRECISION, Densities, Parts, strays, varies
from . import slips

POINTS = 8  # at each distance
DISTANCES = [3, 10, 30, 1e2, 1e3, 1e4, 1e6]  # in posterior sds, in unconstrained space
MAX_LOGIT = 18  # beyond this a constrained value is too near its bound to be told from it
UNDERFLOW = 500  # this far below its peak, a density may be zero with the support no narrower
OPENINGS = {
    "prior": "The prior differs, and the likelihood is right",
    "likelihood": "The likelihood differs, and the prior is right",
    "prior and likelihood": "Both the prior and the likelihood differ",
}


@dataclass(frozen=True)
class Marked:
    """The outcome under one matching of the variables."""

    densities: Densities
    #: Of the finding. None if nothing differs.
    kind: str | None = None
    summary: str = ""
    #: The sd of the difference in log density, over exact draws.
    gap: float = 0.0
    #: Looks for the slip behind it, which takes longer.
    cause: Callable[[], str | None] = lambda: None
    #: Why there is no verdict, if there is none.
    doubt: str | None = None

    @property
    def right(self) -> bool:
        return self.kind is None and self.doubt is None

    @property
    def unlike(self) -> bool:
        return self.kind in ("support", "prior and likelihood") and self.cause() is None

    @property
    def distance(self) -> tuple[bool, int, bool, float]:
        """A matching that could not be judged may be the right one, so it comes first."""
        return self.doubt is None, len(self.densities.extras), self.kind == "support", self.gap

    def explained(self) -> list[Finding]:
        if self.kind is None:
            return []
        text = f"{self.summary}: {cause}" if (cause := self.cause()) else self.summary
        size = self.gap if self.gap < np.inf else 0.0
        return [Finding(", ".join(self.densities.matching.ours), self.kind, size, size, size, text)]


class Comparison:
    """The case's side: points at which its density is known well, near and far."""

    def __init__(self, case: Case) -> None:
        self.case = case
        ours = Densities(case.model(), case.exact.shapes)
        points = _points(case, ours)
        exact, own = case.exact.logpdf(points), ours.at(points)
        usable = np.isfinite(exact) & np.isfinite(own.total) & ours.steady(points, own)
        # Where even the case's own model strays from the formula, rounding error has taken over.
        usable &= ~strays(own.total - exact, exact, PRECISION / 100)
        self.points, self.exact = _rows(points, usable), exact[usable]
        self.own = Parts(*(part[usable] for part in own))

    @classmethod
    def of(cls, case: Case) -> "Comparison":
        return case.once(cls, lambda: cls(case))

    def mark(self, theirs: Densities) -> Marked:
        if slip := slips.broadcast(theirs, self.case):
            return Marked(theirs, "likelihood", f"The likelihood differs: {slip}", np.inf)
        if theirs.extras:
            return self._with_extras(theirs)
        given = theirs.at(self.points)
        if wrong := self._support(
            theirs, np.ones(len(self.exact), bool), given.total, given.outside
        ):
            return wrong
        keep = np.isfinite(given.total) & theirs.steady(self.points, given)
        if not keep[:POINTS].any():
            raise ValueError("the model's density is lost in rounding error near the posterior")
        own, given = (Parts(*(part[keep] for part in parts)) for parts in (self.own, given))
        if not (kind := _differing_part(own, given, self.exact[keep])):
            return Marked(theirs)
        gap = float(np.std((given.total - self.exact[keep])[:POINTS]))
        return Marked(theirs, kind, OPENINGS[kind], gap, self._cause(theirs, keep, given.total))

    def _with_extras(self, theirs: Densities) -> Marked:
        """Each point takes an integral, so there are few: exact draws, and some far out."""
        depth = self.exact.max() - self.exact
        far = [np.abs(np.log1p(depth) - level).argmin() for level in np.linspace(1.5, 7, POINTS)]
        chosen = np.isin(np.arange(len(depth)), [*range(POINTS), *far])
        total, error = integrated(theirs, _rows(self.points, chosen))
        extras = ", ".join(theirs.extras)
        if np.isnan(total[:POINTS]).any():
            return Marked(
                theirs,
                doubt=(
                    "The model has unknowns that the case does not, and they could not be "
                    f"integrated out: {extras}"
                ),
            )
        chosen[chosen] = known = ~np.isnan(total)
        total, error = total[known], error[known]
        if wrong := self._support(theirs, chosen, total, np.zeros(len(total), bool)):
            return wrong
        chosen[chosen] = reached = np.isfinite(total)
        difference = total[reached] - self.exact[chosen]
        beyond_error = np.sign(difference - difference[0]) * (
            np.abs(difference - difference[0]) - 2 * error.max()
        ).clip(0)
        if not varies(beyond_error, self.exact[chosen]):
            return Marked(theirs)
        summary = (
            f"The model has unknowns that the case does not: {extras}. With them integrated "
            "out, the posterior differs"
        )
        gap = float(np.std(difference[:POINTS]))
        return Marked(theirs, "prior", summary, gap, self._cause(theirs, chosen, total[reached]))

    def _support(
        self, theirs: Densities, chosen: Array, total: Array, outside: Array
    ) -> Marked | None:
        """`total` and `outside` are at the `chosen` points."""
        points, exact = _rows(self.points, chosen), self.exact[chosen]
        unreachable = outside & theirs.out_of_range(points)
        missed = ~np.isfinite(total) & (unreachable | (exact > exact.max() - UNDERFLOW))
        if missed.any():
            swapped = cache(
                lambda: slips.swapped(
                    theirs, _rows(self.points, slice(2 * POINTS)), self.exact[: 2 * POINTS]
                )
            )
            if missed[:POINTS].all() and (impossible := slips.impossible_data(theirs, points)):
                return Marked(theirs, "likelihood", impossible, np.inf, swapped)
            text = f"the model rules out {_first(points, missed)}, which is possible"
            return Marked(theirs, "support", f"The support is too narrow: {text}", cause=swapped)
        wider = theirs.probe()
        allowed = np.isinf(self.case.exact.logpdf(wider)) & _clearly_outside(self.case, wider)
        if allowed.any():
            text = f"the model allows {_first(wider, allowed)}, which is impossible"
            return Marked(theirs, "support", f"The support is too wide: {text}")
        return None

    def _cause(self, theirs: Densities, chosen: Array, total: Array) -> Callable[[], str | None]:
        points = _rows(self.points, chosen)
        return cache(
            lambda: (
                slips.missing_observed(theirs)
                or slips.ignored(theirs)
                or slips.usual_argument(self.case, points, total)
                or slips.swapped(theirs, points, self.exact[chosen])
                or slips.other_argument(self.case, points, total)
            )
        )


def _rows(points: Values, which: Array | slice) -> Values:
    return {name: x[which] for name, x in points.items()}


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
    parts = [
        f"{name} = {np.array2string(x[mask][0], precision=4, threshold=6)}"
        for name, x in points.items()
    ]
    return ", ".join(parts).replace("\n", "")
