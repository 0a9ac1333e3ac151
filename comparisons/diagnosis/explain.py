"""Choose what a failure is best described by, in the user's variables."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from ..cases.reference import Reference
from ..common.types import Array
from ..draws.record import NEW
from ..results.record import Finding
from ..stats import features
from ..stats.decision import Assessment
from ..stats.events import Signal
from ..stats.evidence import LEVELS
from ..stats.tally import Tally
from . import wording

MAX_FINDINGS = 5
LEVEL = 0.001  # an effect is reported if it is this significant, allowing for how many there are

#: A finding, and its size in standard errors.
Scored = tuple[float, Finding]


class Effect(NamedTuple):
    """Estimates for several variables, with standard errors."""

    size: Array
    error: Array
    #: Sizes above this add nothing to the score: one wild draw can make an sd as large as it likes.
    cap: float = np.inf

    @property
    def score(self) -> Array:
        return np.abs(np.minimum(self.size, self.cap)) / np.maximum(self.error, 1e-12)

    def significant(self, level: float, usable: Array | bool = True) -> Array:
        order = np.argsort(-self.score)
        needed = -special.ndtri(min(level / 2 / max(len(order), 1), 1))
        return order[((self.score > needed) & usable)[order]][:MAX_FINDINGS]


def mean_and_sd(first: Tally, second: Tally, unit: float) -> tuple[Effect, Effect]:
    """From tallies of x and of (x² − 1) / unit: the mean, and the log of the sd."""
    second, variance = second[: len(first.total)], np.maximum(first.variance, 1e-30)
    # About a shifted mean, x² also carries the noise of x, which the sd does not.
    spread = unit**2 * second.variance - 4 * first.mean**2 * variance
    shifted = np.abs(first.mean) > np.sqrt(variance) / 2
    relative = np.where(shifted, 2, np.maximum(spread / variance**2, 0.5))
    ess = np.where(shifted, np.minimum(first.ess, second.ess), second.ess)
    return Effect(first.mean, first.mcse), Effect(
        np.log(variance) / 2, np.sqrt(relative / ess) / 2, cap=0.5
    )


def findings(reference: Reference, seen: Assessment, alarms: list[str]) -> list[Finding]:
    """The most direct description first. There is always at least one."""
    moments = _moments(reference, seen, LEVEL) if seen.testable else []
    strongest = max((score for score, _ in moments), default=0.0)
    signals = sorted((s.p, k != "wild", k, s) for k, s in seen.signals.items() if k in alarms)
    # A wrong mean or sd sets off the other tests too, so name those only where they are stronger.
    others = [
        _from_signal(reference, seen.evidence.dim, name, signal)
        for p, _, name, signal in signals
        if name not in ("mean", "scale", "overall")
        and min(-special.ndtri(p), 7 if name == "wild" else 30) > strongest
    ]
    if others and others[0].kind == "wild":
        others = others[:1]  # wild draws upset every other test
    plain = [finding for _, finding in moments]
    found = others[:1] + plain + others[1:2] if strongest < 4.5 else plain[:4] + others[:2]
    found = found or [max(_moments(reference, seen, np.inf), key=lambda scored: scored[0])[1]]
    distinct: dict[tuple[str, str], Finding] = {}
    for finding in found:
        distinct.setdefault((finding.variable, finding.kind), finding)
    return list(distinct.values())[:MAX_FINDINGS]


def _moments(reference: Reference, seen: Assessment, level: float) -> list[Scored]:
    """Errors in the user's variables, and then any clearly stronger ones that whitening shows."""
    tallies = seen.evidence.tallies
    usable = reference.marginals.light | (reference.discrete & (reference.sd > 0.1))
    own = [
        (
            effect.score[i],
            wording.moment(reference.labels[i], kind, effect.size[i], effect.error[i]),
        )
        for kind, effect in zip(
            ("mean", "sd"), mean_and_sd(tallies["x"], tallies["x2"], 1), strict=True
        )
        for i in effect.significant(level, usable)
    ]
    # A wrong parameter makes its predictions wrong too, so it comes first.
    own.sort(key=lambda scored: (scored[1].variable.startswith(NEW), -scored[0]))
    joint = sorted(_whitened(reference, seen, level), key=lambda scored: -scored[0])[:2]
    if not own:  # right one at a time, and wrong together
        alone = {label for label, ok in zip(reference.labels, usable, strict=True) if ok}
        joint = [
            (
                score,
                replace(f, kind="dependence")
                if f.kind == "sd" and f.variable in alone and seen.evidence.dim > 1
                else f,
            )
            for score, f in joint
        ]
    strongest = max((score for score, _ in own), default=0.0)
    return own + [scored for scored in joint if scored[0] > 1.5 * strongest]


def _whitened(reference: Reference, seen: Assessment, level: float) -> list[Scored]:
    first, second = seen.evidence.tallies["mean"], seen.evidence.tallies["scale"]
    names, d = reference.coordinates, seen.evidence.dim
    found = [
        (effect.score[i], wording.moment(names[i], kind, effect.size[i], effect.error[i], d > 1))
        for kind, effect in zip(("mean", "sd"), mean_and_sd(first, second, 2**0.5), strict=True)
        for i in effect.significant(level)
    ]
    i, j = (index[d:] for index in features.pair_indices(d))
    scale = np.sqrt(np.maximum(first.variance[i] * first.variance[j], 1e-30))
    pairs = Effect(
        (second.mean[d:] - first.mean[i] * first.mean[j]) / scale, second.mcse[d:] / scale
    )
    return found + [
        (
            pairs.score[k],
            wording.dependence(names[j[k]], names[i[k]], True, pairs.size[k], pairs.error[k]),
        )
        for k in pairs.significant(level)
    ]


def _from_signal(reference: Reference, d: int, test: str, signal: Signal) -> Finding:
    names, (_, at, size, error, other) = reference.coordinates, signal
    if other is not None:
        earlier, later = sorted([at % d, other % d])
        return wording.dependence(names[later], names[earlier], max(at, other) < d, size, error)
    if test == "quantile":
        row, column = divmod(at, len(reference.labels))
        unit = np.sqrt(LEVELS[row] * (1 - LEVELS[row]))
        return wording.quantile(reference.labels[column], LEVELS[row], unit * size, unit * error)
    if test == "wild":
        return wording.wild(names[at], size)
    return wording.measured(
        names[at // features.waves(d) if test == "shape" else at], test, size, error
    )
