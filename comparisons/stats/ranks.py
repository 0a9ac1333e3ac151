"""Simulation-based calibration (Talts et al. 2018), with a verdict and a bound.

The parameters that made a data set are one exact draw from its posterior. So their rank among a
right sampler's draws is uniform, and its normal score is N(0, 1), independently for each data set.
"""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ..common.types import Array
from . import tally

#: Shares of the false alarm rate.
SHARES = {"mean": 0.3, "sd": 0.4, "lean": 0.15, "shape": 0.15}
WAVES = np.arange(3, 7)  # cos(kπu): the first two are nearly the mean and the sd
#: What correlation is left after thinning can widen the scores' variance by this, over the draws
#: that are kept. It is about 0.6 for an autoregression.
LEFTOVER = 1.5
BLUNTING = 5  # ranks among n draws show at least n / (n + 5) of an error


class Scores(NamedTuple):
    """Of one data set, for each test quantity. Stacked, they are `(data set, quantity)`."""

    z: Array
    #: How many draws the rank was among.
    kept: Array
    #: Where the posterior lies, by a measure that treats the truth as one more draw.
    centre: Array


class Alarm(NamedTuple):
    p: float
    kind: str
    quantity: int
    #: The feature's mean, with the sign of the sampler's error, and its standard error.
    size: float
    error: float


def score(truth: Array, draws: Array, rng: np.random.Generator, ess: Array) -> Scores:
    """`draws` is `(draw, quantity)`. Each quantity is thinned to its `ess`, and ties are broken."""
    kept = np.arange(len(draws))[:, None] % np.ceil(len(draws) / ess.clip(1)) == 0
    below, tied = ((draws < truth) & kept).sum(0), ((draws == truth) & kept).sum(0)
    count = kept.sum(0)
    u = (below + rng.random(len(truth)) * (tied + 1)) / (count + 1)
    centre = (np.arcsinh(draws).sum(0, where=kept) + np.arcsinh(truth)) / (count + 1)
    return Scores(special.ndtri(u), count, np.nan_to_num(centre))


def effective_sizes(chains: Array, still: float) -> Array:
    """For `(chain, draw, quantity)`: the lesser of a rank's and of its distance from the middle.

    A quantity that never moves goes by those that do, and by `still` if none does.
    """
    n = chains.shape[0] * chains.shape[1]
    u = (stats.rankdata(chains.reshape(n, -1), axis=0) - 0.5) / n - 0.5
    features = np.hstack([u * 12**0.5, (np.abs(u) - 0.25) * 48**0.5])
    ess = tally.of(features.reshape(*chains.shape[:2], -1)).ess.reshape(2, -1).min(0).clip(1, n)
    moves = np.ptp(u, axis=0) > 0
    return np.where(moves, ess, np.median(ess[moves]) if moves.any() else still)


class Ranks:
    """All the data sets so far."""

    def __init__(self, each: list[Scores]) -> None:
        self.z, self.kept, centre = map(np.array, zip(*each, strict=True))
        self.count = len(self.z)
        self._slack = np.mean(LEFTOVER / self.kept, axis=0)
        # An error towards the prior, or away from it, has opposite signs in different data sets.
        self._lean = self.z * np.where(centre > np.median(centre, axis=0), 1, -1)

    def alarms(self, rate: float) -> list[Alarm]:
        """The clearest of each kind that rejects, the clearest first."""
        n, root = self.count, self.count**0.5
        variance = np.mean(self.z**2, axis=0)
        too_wide = special.chdtr(n, n * variance * (1 + self._slack))
        too_narrow = special.chdtrc(n, n * variance / (1 + self._slack))
        waves = np.cos(np.pi * WAVES * special.ndtr(self.z)[..., None]).mean(0) * 2**0.5
        ripple = np.abs(waves).max(1)

        def of_mean(z: Array) -> tuple[Array, Array, float]:
            scores = z.mean(0) * root / np.sqrt(1 + self._slack)
            return 2 * special.ndtr(-np.abs(scores)), -z.mean(0), 1 / root

        tests = {
            "mean": of_mean(self.z),
            "lean": of_mean(self._lean),
            "sd": (2 * np.minimum(too_wide, too_narrow), -np.log(variance) / 2, 0.5**0.5 / root),
            # A cosine of a uniform angle has tails no heavier than a Gaussian's.
            "shape": (
                2 * len(WAVES) * np.exp(-n * (ripple - self._slack).clip(0) ** 2 / 2),
                ripple,
                1 / root,
            ),
        }
        found = []
        for kind, (p, sizes, error) in tests.items():
            i = int(np.lexsort([-np.abs(sizes), p])[0])
            found.append(Alarm(p[i] * len(p) / SHARES[kind], kind, i, float(sizes[i]), error))
        return sorted(alarm for alarm in found if alarm.p < rate)

    def bound(self, risk: float) -> float:
        """On the average error of a mean, in sds, and of an sd, as a fraction."""
        n = self.count
        margin = -special.ndtri(risk) / n**0.5
        mean = np.maximum(np.abs(self.z.mean(0)), np.abs(self._lean.mean(0))) + margin
        squares = np.sum(self.z**2, axis=0)
        narrow = 1 - np.sqrt(special.chdtri(n, 1 - risk) / squares)
        wide = np.sqrt(special.chdtri(n, risk) * (1 + self._slack) / squares) - 1
        shown = np.mean(self.kept / (self.kept + BLUNTING), axis=0)
        return float(np.max(np.maximum.reduce([mean, narrow, wide]) / shown))
