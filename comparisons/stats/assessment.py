"""From evidence to alarms, and to a bound on the error that the draws still allow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ..common.types import Array
from . import significance
from .evidence import Evidence
from .tally import Tally
from .tests import TESTS, WILD

MIN_ESS = 100  # with fewer, the ESS is itself too uncertain to carry a pass
MIN_HIDDEN_ESS = 25  # a direction that is slower than this spoils the other error estimates
MOMENTS = ("mean", "scale")
FALSE_PASS = 0.01
TOGETHER = 4  # a bound holds in every direction among this many coordinates: the first ones
TYPICAL_DOF = 30  # further draws will have at least these degrees of freedom
SHAPE_NOISE = 6  # standard errors, which chance gives to one shape feature in 500 million


class Signal(NamedTuple):
    p: float
    #: The normal score of each feature.
    scores: Array

    @property
    def at(self) -> int:
        return int(np.abs(self.scores).argmax())


@dataclass(frozen=True)
class Assessment:
    evidence: Evidence

    @property
    def slowest(self) -> tuple[float, int]:
        """The smallest effective sample size, and its coordinate."""
        across = float(self.evidence.tallies["slowest"].ess.min())
        if self._hidden or across < min(MIN_ESS, self._slowest_coordinate[0]):
            return across, self.evidence.slowest
        return self._slowest_coordinate

    @property
    def tau(self) -> float:
        """The longest autocorrelation time. That of a chain which never moves is its length."""
        lengths = self.evidence.tallies["mean"].by_chain[1]
        stuck = 0 if self.evidence.frozen is None else lengths.min()
        return float(max(self.evidence.n / self.slowest[0], stuck))

    @cached_property
    def _slowest_coordinate(self) -> tuple[float, int]:
        tallies, d = self.evidence.tallies, self.evidence.dim
        both = tallies["mean"], tallies["scale"]
        ess = np.concatenate([tally.ess[:d] for tally in both])
        dof = np.concatenate([tally.dof[:d] for tally in both]).clip(1, 1e6)
        ess *= _luck(dof, d)
        return float(ess.min()), int(ess.argmin()) % d

    @property
    def _hidden(self) -> bool:
        """Is some direction far slower than any coordinate shows?"""
        return bool(self.evidence.tallies["slowest"].ess.min() < self._slowest_coordinate[0] / 2)

    @property
    def trusted(self) -> bool:
        """Do the error estimates hold?"""
        return self._has(MIN_ESS)

    @property
    def testable(self) -> bool:
        """Do they hold well enough to show a gross error in a mean or a scale? Slow coordinates
        pay for their slowness in their own tests, and a slow direction across them does not."""
        return self._has(MIN_HIDDEN_ESS if self._hidden else 0)

    @property
    def readable(self) -> bool:
        """No test applies to very uneven weights, or to rounding that could not be allowed for."""
        return self.evidence.blur < np.inf and not self.evidence.weights.uneven

    @cached_property
    def signals(self) -> dict[str, Signal]:
        """Every test, whether or not its error estimate holds."""
        evidence, found = self.evidence, {}
        for name, tally in evidence.tallies.items():
            if name in TESTS and self.readable:
                scores = significance.scores(tally, TESTS[name].skewness(evidence.dim))
                found[name] = Signal(TESTS[name].reference(scores, tally), scores)
        return found

    @property
    def wild(self) -> float:
        """The p-value of the draw that is furthest out. It holds for any stationary chains."""
        if not self.readable:
            return 1.0
        return significance.bonferroni(self.evidence.wild.size, self.evidence.n * self.evidence.dim)

    def suspects(self, rate: float) -> list[str]:
        """The tests that reject, the clearest first."""
        found = [
            name for name, signal in self.signals.items() if signal.p < rate * TESTS[name].share
        ]
        return sorted(found, key=lambda name: self.signals[name].p / TESTS[name].share)

    def alarms(self, rate: float) -> list[str]:
        """The tests that reject and can be believed. A correct sampler sets off any of them at
        most at this rate."""
        believed = {"shared", *(MOMENTS if self.testable else ()), *(TESTS if self.trusted else ())}
        wild = ["wild"] if self.wild < rate * WILD else []
        return wild + [name for name in self.suspects(rate) if name in believed]

    def bound(self, risk: float = FALSE_PASS / 2) -> float:
        """An error this large in a mean or an sd is ruled out, but for this risk.

        The claim fails only if the bound on the one worst error does, so no multiplicity applies.
        """
        mean, half_variance = self._limits(risk, typical=False)
        sd = 1 - np.sqrt(1 - 2 * half_variance) if half_variance < 0.5 else 2 * half_variance
        # A plainly wrong shape must not pass just because its test had too few degrees of freedom.
        shapes = [self.evidence.tallies[name] for name in ("skew", "tails", "shape")]
        shape = max(np.max(np.abs(t.mean) - SHAPE_NOISE * _errors(t)) for t in shapes)
        return float(max(mean, sd, shape)) + self.evidence.blur

    def draws_needed(self, tolerance: float, risk: float = FALSE_PASS / 2) -> int:
        """About how many draws would bring the bound under `tolerance`, nine times in ten."""
        tolerance = max(tolerance - self.evidence.blur, tolerance / 10)
        allowed = np.array([tolerance, tolerance - tolerance**2 / 2])
        shortfall = np.max(self._limits(risk, typical=True) / allowed)
        factor = max(shortfall**2, 2 * MIN_ESS / self.slowest[0], 1.3)
        return int(min(self.evidence.n * factor, 1e18))

    def _has(self, ess: float) -> bool:
        moving_and_even = self.evidence.frozen is None and not self.evidence.weights.uneven
        return min(self.slowest[0], self.evidence.n) >= ess and moving_and_even

    def _limits(self, risk: float, typical: bool) -> Array:
        """Upper limits on a mean's error, in sds, and on half a variance's relative error.

        With `typical`, what was seen is replaced by what chance gives a correct sampler.
        """
        evidence = self.evidence
        tallies, light = evidence.tallies, evidence.marginals.light

        def limit(tally: Tally, only: Array | bool = True, joint: float | None = None) -> float:
            """`joint` is an error in some direction among the features, and stands for them all."""
            errors, k = _errors(tally), len(tally)
            seen = np.abs(tally.mean) if joint is None else joint
            dof = np.minimum(tally.dof, tally.ess).clip(1, 1e6)
            if typical:
                chance = (
                    -special.ndtri(0.05 / k) if joint is None else special.chdtri(k, 0.1) ** 0.5
                )
                errors = errors / _luck(dof, k) ** 0.5
                seen, dof = chance * errors, np.maximum(dof, TYPICAL_DOF)
            return np.max(seen - special.stdtrit(dof, risk) * errors, where=only, initial=0)

        first = slice(min(evidence.dim, TOGETHER))
        shift = float(np.linalg.norm(tallies["mean"].mean[first]))
        variances = np.linalg.eigvalsh(evidence.products.second_moments[0][first, first], "U")
        stretch = np.abs(variances - 1).max() / 2**0.5
        mean = max(
            limit(tallies["mean"]),
            limit(tallies["mean"][first], joint=shift),
            limit(tallies["slowest"]),
        )
        scale = max(limit(tallies["scale"]), limit(tallies["scale"][first], joint=stretch))
        own_mean, own_square = limit(tallies["x"], light), limit(tallies["x2"], light)
        return np.array([max(mean, own_mean), max(scale / 2**0.5, own_square / 2)])


def _luck(dof: Array, count: int) -> Array:
    """The largest of `count` noisy variances is too large, by about this factor."""
    return np.maximum(special.chdtri(dof, 1 / (count + 1)) / dof, 1)


def _errors(tally: Tally) -> Array:
    """A sample variance is too small just when the chains have missed the tails."""
    return np.sqrt(np.maximum(tally.variance, 1) / tally.ess)
