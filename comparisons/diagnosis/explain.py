"""Choose what a failure is best described by, in the user's variables."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from ..cases.reference import Reference
from ..common.types import Array
from ..results.record import Finding
from ..stats import features
from ..stats.assessment import Assessment
from ..stats.tally import Tally
from ..stats.tests import TESTS
from . import wording

MAX_FINDINGS = 5
LEVEL = 0.001  # an effect is reported if it is this significant, allowing for how many there are
CLEAR = 4.5  # standard errors. An error in a mean or an sd that is less clear does not lead
LARGER = 1.5  # a whitened error is told too if it is this much larger than any in a variable
FAR_LARGER = 3  # and it leads from here on. Below, it is mostly that same error, seen askew
MAX_LOG_SD = 0.5  # an sd scores no more past this: one wild draw can make it as large as it likes
WILD_SCORE = 7  # nor does a wild draw score more than this: a gross error has those too


class Scored(NamedTuple):
    #: In exact sds for a mean, as a log ratio for an sd, and as a correlation for a dependence.
    magnitude: float
    #: In standard errors.
    score: float
    finding: Finding


class Effect(NamedTuple):
    """Estimates for several variables, with standard errors, and 95% intervals in those units."""

    size: Array
    error: Array
    stretch: Array
    cap: float = np.inf

    @property
    def score(self) -> Array:
        return np.abs(np.minimum(self.size, self.cap)) / np.maximum(self.error, 1e-12)

    def interval(self, i: int) -> Array:
        """The estimate, and its two ends."""
        return self.size[i] + self.error[i] * self.stretch[i] * np.array([0, -1, 1])

    def significant(self, level: float, usable: Array | bool = True) -> Array:
        """The largest first."""
        order = np.argsort(-np.abs(self.size))
        needed = -special.ndtri(min(level / 2 / max(len(order), 1), 1))
        return order[((self.score > needed) & usable)[order]][:MAX_FINDINGS]

    def scored(self, i: int, finding: Finding) -> Scored:
        return Scored(abs(self.size[i]), self.score[i], finding)


def mean_and_sd(first: Tally, second: Tally, unit: float) -> tuple[Effect, Effect]:
    """From tallies of x and of (x² − 1) / unit: the mean, and the log of the sd."""
    second, variance = second[: len(first)], np.maximum(first.variance, 1e-30)
    # About a shifted mean, x² also carries the noise of x, which the sd does not.
    spread = unit**2 * second.variance - 4 * first.mean**2 * variance
    shifted = np.abs(first.mean) > np.sqrt(variance) / 2
    relative = np.where(shifted, 2, np.maximum(spread / variance**2, 0.5))
    ess = np.where(shifted, np.minimum(first.ess, second.ess), second.ess)
    mean = Effect(first.mean, first.mcse, first.stretch)
    return mean, Effect(
        np.log(variance) / 2, np.sqrt(relative / ess) / 2, second.stretch, MAX_LOG_SD
    )


def findings(reference: Reference, seen: Assessment, alarms: list[str]) -> list[Finding]:
    """The largest error first. There is always at least one."""
    moments = _moments(reference, seen, LEVEL)
    plain = [scored.finding for scored in moments]
    clearest = max((scored.score for scored in moments), default=0.0)
    if "wild" in alarms and clearest < WILD_SCORE:  # wild draws upset every other test
        wild = seen.evidence.wild
        return [wording.wild(reference.coordinates[wild.coordinate], wild.size), *plain][
            :MAX_FINDINGS
        ]
    # A wrong mean or sd sets off the other tests too, so name those only where they are clearer.
    told = [
        _from_test(reference, seen, name)
        for name in alarms
        if name in TESTS and TESTS[name].wording
    ]
    others = [s.finding for s in sorted(told, key=lambda s: -s.score) if s.score > clearest]
    found = others[:1] + plain + others[1:2] if clearest < CLEAR else plain[:4] + others[:2]
    found = found or [max(_moments(reference, seen, np.inf), key=lambda s: s.score).finding]
    # Among few runs, an interval can be so wide that it holds 0.
    found = found[:1] + [each for each in found[1:] if not each.low < 0 < each.high]
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in found:
        distinct.setdefault((finding.variable, finding.kind), finding)
    return list(distinct.values())[:MAX_FINDINGS]


def _moments(reference: Reference, seen: Assessment, level: float) -> list[Scored]:
    """Errors in the user's variables, and any clearly larger ones that whitening shows."""
    tallies = seen.evidence.tallies
    usable = reference.marginals.light | (reference.discrete & (reference.sd > 0.1))
    effects = zip(("mean", "sd"), mean_and_sd(tallies["x"], tallies["x2"], 1), strict=True)
    own = [
        effect.scored(i, wording.moment(reference.labels[i], kind, effect.interval(i)))
        for kind, effect in effects
        for i in effect.significant(level, usable)
    ]
    joint = _largest_first(_whitened(reference, seen, level))[:2]
    if not own and seen.evidence.dim > 1:  # right one at a time, and wrong together
        alone = {label for label, ok in zip(reference.labels, usable, strict=True) if ok}
        for i, (_, _, finding) in enumerate(joint):
            if finding.kind == "sd" and finding.variable in alone:
                joint[i] = joint[i]._replace(finding=replace(finding, kind="dependence"))
    largest = max((scored.magnitude for scored in own), default=0.0)
    leading = [s for s in joint if s.magnitude > FAR_LARGER * largest]
    following = [s for s in joint if LARGER * largest < s.magnitude <= FAR_LARGER * largest]
    return leading + _largest_first(own) + following


def _largest_first(found: list[Scored]) -> list[Scored]:
    return sorted(found, key=lambda scored: -scored.magnitude)


def _whitened(reference: Reference, seen: Assessment, level: float) -> list[Scored]:
    first, second = seen.evidence.tallies["mean"], seen.evidence.tallies["scale"]
    names, d = reference.coordinates, seen.evidence.dim
    alone = [
        effect.scored(i, wording.moment(names[i], kind, effect.interval(i), given=d > 1))
        for kind, effect in zip(("mean", "sd"), mean_and_sd(first, second, 2**0.5), strict=True)
        for i in effect.significant(level)
    ]
    i, j = (index[d:] for index in features.pair_indices(d))
    sds = np.sqrt(np.maximum(first.variance[i] * first.variance[j], 1e-30))
    covariances = second.mean[d:] - first.mean[i] * first.mean[j]
    pairs = Effect(np.clip(covariances / sds, -1, 1), second.mcse[d:] / sds, second.stretch[d:])
    return alone + [
        pairs.scored(k, wording.measured("dependence", names[j[k]], pairs.interval(k), names[i[k]]))
        for k in pairs.significant(level)
    ]


def _from_test(reference: Reference, seen: Assessment, name: str) -> Scored:
    evidence, names = seen.evidence, reference.coordinates
    tally, at = evidence.tallies[name], seen.signals[name].at
    effect = Effect(tally.mean, np.sqrt(np.maximum(tally.variance, 1) / tally.ess), tally.stretch)
    interval = effect.interval(at)
    if name == "shared":
        where = int(evidence.shared.argmax())
        correlation = evidence.shared[where] / evidence.n
        finding = wording.measured(name, names[where], interval / interval[0] * correlation)
    elif name == "direction":
        earlier, later = sorted(evidence.products.worst_direction.place)
        finding = wording.measured(name, names[later], interval, names[earlier])
    elif name == "dependence":
        pair = evidence.products.worst_pair
        earlier, later = sorted(pair.place)
        bounded = np.clip(pair.sign * interval, -1, 1)
        finding = wording.measured(name, names[later], bounded, names[earlier], any(pair.of_size))
    else:
        finding = wording.measured(name, names[at * evidence.dim // len(tally)], interval)
    return Scored(abs(interval[0]), abs(seen.signals[name].scores[at]), finding)
