"""Try a suspect: apply it to exact draws, and compare their features with the user's."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from ...common.types import Array
from .records import SHARE, Suspect
from .scene import Means, Scene

CLEAR = 6  # standard errors: with less, almost any suspect that leans the right way would fit
#: No suspect is exact, so a share of the error counts as one more standard error: this much for
#: the draws to match it, and this much for them to come close.
MATCH, CLOSE = 0.03, 0.07
FLAT = 1e-3  # variances below this are all alike
LEFT_OVER = 1 / 3  # the most of the clear errors that may go unexplained
FITTED = 6.6  # the χ² that a fitted size must gain to be preferred: the 1% point
RIVAL = 9  # a suspect within this χ² of the best is not ruled out: three standard errors
POOL_VALUES, MAX_POOL = 400_000, 16_000  # exact draws: their noise is a few percent of an effect
SCREEN = 8  # a pool this many times smaller turns most suspects away
MIN_ESS = 30  # weights that leave fewer draws predict nothing
PROBE, MAX_STEP, MAX_STEPS = 0.1, 0.7, 10  # of the search for a size, mostly on a log scale
SETTLED = 0.02  # a size that moves by less than this share has been found


class Fit(NamedTuple):
    suspect: Suspect
    size: float
    #: The features' means that it predicts.
    value: Array
    matches: bool

    @property
    def shown(self) -> str:
        return self.suspect.shown.format(size=self.size, factor=np.exp(self.size))


class Prediction(NamedTuple):
    """A suspect's feature means, the features' variances, and the means' squared errors."""

    value: Array
    variance: Array
    noise: Array


class Pool:
    """Exact draws. A suspect's effect is taken as a difference from them, so noise cancels."""

    def __init__(self, scene: Scene, n: int) -> None:
        self.scene, self.n = scene, n
        self.parameters = scene.exact.sample(n, 0)
        self.features = scene.features(self.parameters)

    def predict(self, suspect: Suspect, size: float) -> Prediction:
        features, weights = self.features, np.ones(self.n, np.float32)
        if suspect.move:
            try:
                features = self.scene.features(suspect.move(self.parameters, size))
            except ValueError:  # it asks for parameters or arguments that the model refuses
                features = np.full_like(features, np.nan)
        if suspect.weigh:
            weights[:] = self.n * special.softmax(suspect.weigh(self.parameters, size))
            if self.n**2 / (weights @ weights) < MIN_ESS:
                weights[:] = np.nan
        mean = weights @ features / self.n
        centred = features - mean
        # The pool's own means are pure noise, which a slip that is small leaves in place.
        apart = weights[:, None] * centred
        paired = apart - self.features
        noises = np.array([np.einsum("nk,nk->k", x, x) for x in (apart, paired)]) / self.n**2
        value = np.where(noises[1] < noises[0], mean - self.features.mean(0), mean)
        return Prediction(value, weights @ (centred * centred) / self.n, noises.min(0))


def fitting(scene: Scene, suspects: Iterable[Suspect]) -> list[Fit]:
    """The suspects that explain the draws: the best, and any that it does not rule out."""
    seen = scene.means
    if not np.abs(seen.scores).max() > CLEAR:
        return []
    n = int(np.clip(POOL_VALUES // len(scene.reference.labels), 1000, MAX_POOL))
    small, large = Pool(scene, n // SCREEN), Pool(scene, n)
    fits = []
    for suspect in suspects:
        size = _size(suspect, seen, small, PROBE)
        if not np.abs(_scores(seen, small.predict(suspect, size), CLOSE)).max() < CLEAR:
            continue
        size = _size(suspect, seen, large, size)
        if suspect.sizes and suspect.sizes != SHARE and size in suspect.sizes:
            continue  # the draws want a size that it cannot have
        predicted = large.predict(suspect, size)
        close = scene.agrees(_scores(seen, predicted, CLOSE)) and _as_wide(scene, predicted)
        if close and _accounts_for(seen, predicted):
            matches = scene.agrees(_scores(seen, predicted, MATCH))
            fits.append(Fit(suspect, size, predicted.value, matches))
    return _ranked(scene, seen, fits) if len(fits) > 1 else fits


def _ranked(scene: Scene, seen: Means, fits: list[Fit]) -> list[Fit]:
    """Each meets the nearest on the one contrast that separates them, since features overlap."""
    allowed = _allowed(seen, seen.variance)
    nearest = min(fits, key=lambda fit: np.sum((seen.value - fit.value) ** 2 / allowed))

    def behind(fit: Fit) -> float:
        contrast = (fit.value - nearest.value) / allowed
        if not contrast.any():
            return 0.0
        contrast /= np.linalg.norm(contrast)
        along = Means.of(scene.observed @ contrast.astype(np.float32)[:, None])
        variance = along.variance[0] / along.ess[0] + contrast**2 @ _allowed(seen, np.zeros(1))
        theirs, ours = (contrast @ (seen.value - f.value) for f in (fit, nearest))
        return (theirs**2 - ours**2) / variance

    gaps = np.array([behind(fit) for fit in fits])
    order = np.argsort(gaps + [FITTED * bool(fit.suspect.sizes) for fit in fits], kind="stable")
    return [fits[k] for k in order if gaps[k] < gaps[order[0]] + RIVAL]


def _allowed(seen: Means, variance: Array, share: float = MATCH) -> Array:
    """The squared error that each feature is allowed."""
    error = np.maximum(np.abs(seen.value), min(np.abs(seen.value).max(), 1))
    return variance / seen.ess + (share * error) ** 2


def _scores(seen: Means, predicted: Prediction, share: float) -> Array:
    # A few wild draws must not buy room for themselves by inflating the variance.
    variance = np.clip(seen.variance, predicted.variance, 4 * predicted.variance)
    allowed = _allowed(seen, variance, share) + predicted.noise
    return (seen.value - predicted.value) / np.sqrt(allowed)


def _as_wide(scene: Scene, predicted: Prediction) -> bool:
    """Beside a large shift, a wrong width is a small share of the features' means."""
    seen, linear = scene.means, np.isin(scene.block, ("mean", "own"))
    gap = np.abs(np.log(np.maximum(seen.variance, FLAT) / np.maximum(predicted.variance, FLAT)))
    noise = np.sqrt(1 / seen.ess + predicted.noise / np.maximum(predicted.variance, FLAT))
    return bool(np.all((gap < 2 * CLOSE + CLEAR * noise)[linear]))


def _accounts_for(seen: Means, predicted: Prediction) -> bool:
    clear = np.abs(seen.scores) > CLEAR
    left = ((seen.value - predicted.value) ** 2 + predicted.noise) / seen.value**2
    return np.average(left[clear], weights=seen.scores[clear] ** 2) < LEFT_OVER**2


def _size(suspect: Suspect, seen: Means, pool: Pool, start: float) -> float:
    """Weighted least squares, by secant steps from size 0, where every feature's mean is 0."""
    if not suspect.sizes:
        return 0.0
    weights = 1 / _allowed(seen, seen.variance)
    size, last_size, last_value = start, 0.0, np.zeros_like(seen.value)
    for _ in range(MAX_STEPS):
        value = pool.predict(suspect, size).value
        slope = (value - last_value) / (size - last_size)
        step = (weights * slope) @ (seen.value - value) / (weights @ slope**2)
        if not np.isfinite(step):  # too far: the suspect has no distribution there
            size = (size + last_size) / 2
            continue
        last_size, last_value = size, value
        size = float(np.clip(size + np.clip(step, -MAX_STEP, MAX_STEP), *suspect.sizes))
        if abs(size - last_size) <= SETTLED * min(abs(size), 1):
            break
    return size
