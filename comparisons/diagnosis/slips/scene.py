"""The user's draws, and the features by which they are compared with a suspect's."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ...cases.case import Case
from ...cases.reference import Reference
from ...common.types import Array, Values
from ...draws.record import NEW, Draws
from ...results.record import Finding
from ...stats import tally

MAX_VALUES = 2_000_000  # longer chains are thinned, for speed
FOCUS = 8  # coordinates whose shapes and pairs are examined one by one; the rest are pooled
FAR = 5  # exact draws hardly go further, so beyond this scores can be compressed without bias
MIN_CHAIN_ESS = 4  # a chain with fewer effective draws may still be on its way
APART = 10  # chains disagree if that makes their error this many times larger, in variance
LEVEL = 0.005  # the chance that each comparison turns away a suspect that is right


class Means(NamedTuple):
    """Of each feature. Under the exact posterior, all are 0."""

    value: Array
    variance: Array
    ess: Array

    @classmethod
    def of(cls, features: Array) -> "Means":
        found = tally.of(features)
        return cls(found.mean, found.variance, found.ess)

    @property
    def scores(self) -> Array:
        return self.value / np.sqrt(np.maximum(self.variance, 1) / self.ess)


class Scene:
    def __init__(self, case: Case, draws: Draws, findings: list[Finding]) -> None:
        self.case, self.exact, self.particles = case, case.exact, draws.particles
        self.reference = Reference.of(case, draws.predictions is not None)
        step = -(-draws.size * len(self.reference.labels) // MAX_VALUES)
        kept = np.s_[::step] if draws.shape[1] < step else np.s_[:, ::step]
        self.draws = {name: x[kept] for name, x in draws.named.items()}
        self.z = self._whiten(self.draws)
        self.named = [name for f in findings for name in (f.variable, f.other) if name]
        self._focus = self.focus(self.reference.coordinates[: self.z.shape[-1]])
        blocks = self._blocks(self.draws, self.z)
        #: Which block each feature is in.
        self.block = np.repeat(list(blocks), [x.shape[-1] for x in blocks.values()])
        self.observed = np.concatenate(list(blocks.values()), axis=-1)

    def focus(self, labels: list[str]) -> list[int]:
        """Those that the findings name, and then the first of the rest."""
        named = [labels.index(name) for name in self.named if name in labels]
        return list(dict.fromkeys([*named, *range(len(labels))]))[:FOCUS]

    def features(self, x: Values) -> Array:
        x = self.predicted(x)
        return np.concatenate(list(self._blocks(x, self._whiten(x)).values()), axis=-1)

    def predicted(self, x: Values) -> Values:
        """With predictions, if the user's draws have them. Every call uses the same noise."""
        if NEW in x or not self.reference.predictive:
            return x
        return x | {NEW: self.reference.predictive.given(x).sample(np.random.default_rng(1))}

    def agrees(self, scores: Array) -> bool:
        """Whether these could be standard normal: one by one, and block by block."""
        # The blocks that are left out hold features that correlate, so their sums are not χ².
        blocks = [scores[self.block == name] for name in ("mean", "scale", "pairs", "shape")]
        sums_agree = all(t @ t <= special.chdtri(len(t), LEVEL) for t in blocks if len(t))
        return sums_agree and np.abs(scores).max() < -special.ndtri(LEVEL / 2 / len(scores))

    @cached_property
    def means(self) -> Means:
        return Means.of(self.observed)

    @property
    def ess(self) -> float:
        """That of a typical coordinate's square."""
        return float(np.median(self.means.ess[self.block == "scale"]))

    @property
    def settled(self) -> bool:
        """Does every chain show one and the same distribution? A suspect describes only that."""
        chains, length, _ = self.z.shape
        if self.particles or length == 1:
            return True
        moments = np.isin(self.block, ("mean", "scale"))
        features, ess = self.observed[..., moments], self.means.ess[moments]
        within = Means.of(features - features.mean(1, keepdims=True))
        return bool(np.median(ess) > MIN_CHAIN_ESS * chains and np.all(within.ess < APART * ess))

    @cached_property
    def pilot(self) -> Values:
        """Enough exact draws to place a boundary, or to estimate a covariance."""
        return self.exact.sample(min(20_000, MAX_VALUES // len(self.reference.labels)), 2)

    def _whiten(self, x: Values) -> Array:
        return _compressed(self.reference.whiten(x, np.random.default_rng(0)))

    def _blocks(self, x: Values, z: Array) -> dict[str, Array]:
        """Functions of mean 0 and variance about 1: mostly Hermite polynomials of the scores."""
        reference, d, near = self.reference, z.shape[-1], z[..., self._focus]
        own = (reference.columns(x) - reference.mean) / reference.sd
        own = _compressed(own[..., reference.marginals.light], far=10 * FAR)
        i, j = np.triu_indices(len(self._focus), 1)
        squares = z * z
        scale = (squares - 1) / 2**0.5
        shapes = [z * (squares - 3) / 6**0.5, (squares * (squares - 6) + 3) / 24**0.5]
        # Waves see the middle of a distribution, where polynomials see its tails.
        waves = [np.sin(3 * near) * 2**0.5, (np.cos(3 * near) - float(np.exp(-4.5))) * 2**0.5]
        pooled = [f.sum(-1) / d**0.5 for f in (z, scale, *shapes)]
        pooled.append((pooled[1] ** 2 - 1) / (2 + 12 / d) ** 0.5)  # how much the radius varies
        pooled.append((z[..., 1:] * z[..., :-1]).sum(-1) / d**0.5)
        return {
            "mean": z,
            "scale": scale,
            "pairs": near[..., i] * near[..., j],
            "shape": np.concatenate([*(f[..., self._focus] for f in shapes), *waves], axis=-1),
            "pooled": np.stack(pooled, axis=-1)[..., : len(pooled) * (d > 1)],
            "own": own,
            "own scale": (own * own - 1) / 2**0.5,
        }


def _compressed(z: Array, far: float = FAR) -> Array:
    """Logarithmic beyond `far`, so that powers stay finite and sizes can still be told apart."""
    z = np.clip(z, -1e30, 1e30).astype(np.float32)
    out = np.abs(z) > far
    z[out] = np.copysign(far + np.log1p(np.abs(z[out]) - far), z[out])
    return z
