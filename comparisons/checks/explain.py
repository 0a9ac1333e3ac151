"""Say what a failure is, in the user's variables."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from ...analytic.arguments import Array
from ..result import Finding
from ..stats import features
from ..stats.decision import Assessment
from ..stats.events import Signal
from ..stats.evidence import LEVELS
from ..stats.tally import Tally
from ..zoo import NEW
from .reference import Reference

MAX_FINDINGS = 5
Z95 = 1.96

CAUSES = {
    "mean": "a missing Jacobian, stale state between coordinates, a lost mode, or another prior",
    "sd": "a wrong acceptance ratio or Hastings factor, an approximation, or a variance passed as an sd",
    "dependence": "stale Gibbs conditionals, or variables drawn apart from each other",
    "quantile": "a wrong transform, or wrong weights between modes",
    "skew": "a missing Jacobian, or a Gaussian approximation",
    "tails": "clipped or rejected extreme values, or a step size too large for the tails",
    "shape": "rounded or recycled draws, or wrong weights between modes",
    "wild": "warm-up left in, a chain that never reached the posterior, or a numerical blow-up",
    "chains": "chains held in different modes, or state that differs between chains",
    "shared": "one seed or one random draw used for several chains",
    "support": "a missing bound or transform, or draws left on the unconstrained scale",
    "not finite": "an overflow, or a rejected proposal that was kept",
}
PREDICTIVE_CAUSES = {
    "mean": "a predictive drawn from the prior, or at other inputs",
    "sd": "a predictive without its noise, or one drawn from the prior",
    "dependence": "a predictive drawn from its marginals, or paired with other draws",
}


class Effect(NamedTuple):
    """Estimates for several variables, with standard errors."""

    size: Array
    error: Array

    @property
    def score(self) -> Array:
        return np.abs(self.size) / np.maximum(self.error, 1e-300)


def mean_and_sd(first: Tally, second: Tally, unit: float) -> tuple[Effect, Effect]:
    """From tallies of x and of (x² − 1) / unit: the mean, and the log of the sd."""
    k = len(first.total)
    variance = np.maximum(first.variance, 1e-30)
    # About a shifted mean, x² also carries the noise of x, which the sd does not.
    spread = unit**2 * second.variance[:k] - 4 * first.mean**2 * variance
    shifted = np.abs(first.mean) > np.sqrt(variance) / 2
    relative = np.where(shifted, 2, np.maximum(spread / variance**2, 0.5))
    ess = np.where(shifted, np.minimum(first.ess, second.ess[:k]), second.ess[:k])
    return Effect(first.mean, first.mcse), Effect(np.log(variance) / 2, np.sqrt(relative / ess) / 2)


def findings(reference: Reference, seen: Assessment, alarms: list[str]) -> list[Finding]:
    """The most direct description first. There is always at least one."""
    moments = _moments(reference, seen, 0.001) if seen.trusted else []
    strongest = max((score for score, _ in moments), default=0.0)
    signals = sorted(
        ((k, seen.signals[k]) for k in alarms if k in seen.signals), key=lambda s: s[1].p
    )
    # A wrong mean or sd sets off the other tests too: name those only where they are stronger.
    others = [
        _from_signal(reference, seen, name, signal)
        for name, signal in signals
        if name not in ("mean", "scale", "overall")
        and (-special.ndtri(signal.p + 1e-300) > strongest or name in ("wild", "chains"))
    ]
    found = [finding for _, finding in moments][: MAX_FINDINGS - len(others[:2])]
    found = others[:1] + found + others[1:2] if strongest < 4.5 else found + others[:2]
    if not any(f.kind != "wild" for f in found[1:]) or found[0].kind != "wild":
        found = [f for f in found if f.kind != "wild" or strongest < 8]
    return found or [f for _, f in sorted(_moments(reference, seen, None), key=lambda m: -m[0])[:1]]


def message(found: list[Finding], means_right: bool = False) -> str:
    first = found[0]
    causes = CAUSES | (PREDICTIVE_CAUSES if first.variable.startswith(NEW) else {})
    right = ["the means are right"] if means_right and first.kind == "sd" else []
    return "; ".join([first.text, *right, f"typical of {causes[first.kind]}"]) + "."


def _moments(
    reference: Reference, seen: Assessment, level: float | None
) -> list[tuple[float, Finding]]:
    """Errors that are significant at this level, in the user's variables. Where those are right
    one at a time, errors in the whitened coordinates, which mean a wrong dependence."""
    tallies, d = seen.evidence.tallies, seen.evidence.dim

    def significant(effect: Effect, usable: Array | bool = True) -> list[int]:
        needed = -special.ndtri(level / 2 / len(effect.size)) if level else -1
        order = np.argsort(-effect.score)
        return [int(i) for i in order[((effect.score > needed) & usable)[order]][:MAX_FINDINGS]]

    own, white = (
        mean_and_sd(tallies["x"], tallies["x2"], 1),
        mean_and_sd(tallies["mean"], tallies["scale"], 2**0.5),
    )
    usable = reference.marginals.light | (reference.discrete & (reference.sd > 0.1))
    marginal = [
        (effect.score[i], _describe(reference.labels[i], kind, effect, i))
        for kind, effect in zip(("mean", "sd"), own, strict=True)
        for i in significant(effect, usable)
    ]
    marginal.sort(key=lambda item: (item[1].variable.startswith(NEW), -item[0]))
    judged = dict(zip(reference.labels, usable, strict=True))
    joint = [
        (
            effect.score[i],
            _describe(name, kind, effect, i, given=d > 1, alone=not marginal and judged[name]),
        )
        for kind, effect in zip(("mean", "sd"), white, strict=True)
        for i in significant(effect)
        for name in [reference.coordinates[i]]
    ]
    i, j = (index[d:] for index in features.pair_indices(d))
    if len(i):
        sd, mean = np.sqrt(np.maximum(tallies["mean"].variance, 1e-30)), tallies["mean"].mean
        products = tallies["scale"].mean[d:] - mean[i] * mean[j]
        pairs = Effect(products / sd[i] / sd[j], tallies["scale"].mcse[d:] / sd[i] / sd[j])
        for at in significant(pairs):
            signal = Signal(0, i[at], pairs.size[at], pairs.error[at], j[at])
            joint.append((pairs.score[at], _from_signal(reference, seen, "dependence", signal)))
    joint.sort(key=lambda item: -item[0])
    strongest = max((score for score, _ in marginal), default=0.0)
    return marginal + [item for item in joint[:2] if item[0] > 1.5 * strongest]


def _describe(
    name: str, kind: str, effect: Effect, i: int, given: bool = False, alone: bool = False
) -> Finding:
    low, size, high = effect.size[i] + Z95 * effect.error[i] * np.array([-1, 0, 1])
    if kind == "sd":
        low, size, high = np.expm1(np.minimum([low, size, high], 50))
    near, far = (low, high) if size > 0 else (-high, -low)
    if kind == "mean":
        side = "high" if size > 0 else "low"
        what = f"has a mean {_short(abs(size))} sd too {side} ({_short(near)} to {_short(far)})"
    else:
        side = "wide" if size > 0 else "narrow"
        what = f"is {_short(100 * abs(size))}% too {side} ({_short(100 * near)} to {_short(100 * far)}%)"
    subject = f"{name}, given the other variables," if given else name
    kind = "dependence" if given and alone and kind == "sd" else kind
    return Finding(name, kind, float(size), float(low), float(high), f"{subject} {what}")


def _from_signal(reference: Reference, seen: Assessment, test: str, signal: Signal) -> Finding:
    d, at, size, error = seen.evidence.dim, signal.coordinate, signal.size, signal.error
    if test == "quantile":
        row, at = divmod(at, len(reference.labels))
        name, level = reference.labels[at], LEVELS[row]
        size, error = np.sqrt(level * (1 - level)) * np.array([size, error])
        what = f"has {level + size:.2%} of its draws below its exact {level:.0%} quantile, off by"
    else:
        name = reference.coordinates[at // features.waves(d) if test == "shape" else at % d]
        what = next(_wording(reference, d, test, signal))
    low, high = size - Z95 * error, size + Z95 * error
    interval = f" ({_short(low)} to {_short(high)})" if error else " exact sds"
    text = f"{name} {what} {_short(size)}{interval}"
    return Finding(name, test, float(size), float(low), float(high), text)


def _wording(reference: Reference, d: int, test: str, signal: Signal) -> Iterator[str]:
    if signal.other is not None:
        linear = max(signal.coordinate, signal.other) < d
        how = "they correlate" if linear else "the size of one correlates with the other"
        yield f"has the wrong dependence on {reference.coordinates[signal.other % d]}: after whitening, {how} by"
    yield {
        "skew": f"leans too far {'right' if signal.size > 0 else 'left'}: its skew score is",
        "tails": f"has tails that are too {'heavy' if signal.size > 0 else 'light'}: its tail score is",
        "shape": "has the wrong shape at a fine scale: its density ripples by a fraction",
        "wild": "has a wild draw, at",
        "chains": "differs between chains that each mix well: in exact sds, they spread by",
        "shared": "shows shared randomness: at the same step, different chains correlate by",
    }[test]


def _short(x: float) -> str:
    return f"{x:,.0f}" if abs(x) >= 10 else f"{x:.2g}"
