"""From evidence to alarms, and to a bound on the error that the draws still allow."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from ..common.types import Array
from . import features, long_run, pairs, significance
from .events import Signal
from .evidence import LEVELS, Evidence
from .tally import Tally
from .tests import TESTS

MIN_ESS = 100  # with fewer, the ESS is itself too uncertain to carry a pass
MIN_GROSS_ESS = 25  # down to here, means and scales are tested as if the ESS were half as large
MIN_DOF = 4
FALSE_PASS = 0.01
MAX_ANY_DIRECTION = 10  # families up to this size are bounded in every direction


@dataclass(frozen=True)
class Assessment:
    evidence: Evidence

    @cached_property
    def slowest(self) -> tuple[float, int]:
        """The smallest effective sample size, and its coordinate."""
        tallies, d = self.evidence.tallies, self.evidence.dim
        ess, dof = (
            np.append(getattr(tallies["mean"], k), getattr(tallies["scale"], k)[:d])
            for k in ("ess", "dof")
        )
        # The least of many noisy estimates is too low: allow for what chance does to one in d + 1.
        ess *= np.maximum(long_run.chi2_ratio(dof, 1 / (d + 1)), 1)
        across = tallies["slowest"].ess.min()
        if across < ess.min() / 2 or across < min(MIN_ESS, ess.min()):
            return float(across), self.evidence.slowest
        return float(ess.min()), int(ess.argmin()) % d

    @property
    def drifting(self) -> int | None:
        """A coordinate whose memory is as long as the chains, so that its ESS may be anything."""
        dof = self.evidence.tallies["mean"].dof
        return int(dof.argmin()) if dof.min() < MIN_DOF else None

    @property
    def trusted(self) -> bool:
        """Do the error estimates hold?"""
        return self._has(MIN_ESS)

    @property
    def testable(self) -> bool:
        """Do they hold well enough to show a gross error in a mean or a scale?"""
        return self._has(MIN_GROSS_ESS)

    @cached_property
    def signals(self) -> dict[str, Signal]:
        """Every test that applies. The events need no error estimate."""
        evidence = self.evidence
        found = {k: s._replace(p=min(1, s.p * evidence.runs)) for k, s in evidence.events.items()}
        if self.trusted:
            found |= {k: self._family(k, t) for k, t in evidence.tallies.items() if k in TESTS}
            if evidence.products:
                found["dependence"] = self._dependence()
        elif self.testable:
            for name in ("mean", "scale"):
                tally = evidence.tallies[name]
                halved_ess = replace(tally, n_tau=2 * tally.n_tau, wobble=4 * tally.wobble)
                found[name] = self._family(name, halved_ess)
        return found

    @property
    def tails_missing(self) -> bool:
        """Draws look like this if the tails are clipped, but also if they are rarely entered and
        slowly left. Only longer chains can tell which."""
        tails = self.evidence.tallies["tails"]
        return bool(np.any(tails.mean * np.sqrt(tails.n) < special.ndtri(0.01 / self.evidence.dim)))

    def alarms(self, rate: float) -> list[str]:
        """The tests that reject. A correct sampler sets off any of them at most at this rate."""
        return [
            name for name, signal in self.signals.items() if signal.p < rate * TESTS[name].share
        ]

    def bound(self, risk: float = FALSE_PASS / 2) -> float:
        """An error this large in a mean or an sd is ruled out, but for this risk.

        The claim fails only if the bound on the one worst error does, so no multiplicity applies.
        """
        mean, half_variance = self._reach(risk, typical=False)
        sd = 1 - np.sqrt(1 - 2 * half_variance) if half_variance < 0.5 else 2 * half_variance
        # A plainly wrong shape must not pass just because its test had too few degrees of freedom.
        shapes = [self.evidence.tallies[name] for name in ("skew", "tails", "shape")]
        return max(mean, sd, *(np.max(np.abs(t.mean) - 6 / np.sqrt(t.ess)) for t in shapes))

    def draws_needed(self, tolerance: float, risk: float = FALSE_PASS / 2) -> int:
        """About how many draws would bring the bound under `tolerance`, nine times in ten."""
        mean, half_variance = self._reach(risk, typical=True)
        shortfall = max(mean / tolerance, half_variance / (tolerance - tolerance**2 / 2))
        factor = max(shortfall**2, 2 * MIN_ESS / self.slowest[0], 1.3)
        factor = max(factor, 4 * (self.drifting is not None))
        return int(min(self.evidence.n * factor, 1e18))

    def _has(self, ess: float) -> bool:
        enough = min(self.slowest[0], self.evidence.n) >= ess
        return enough and self.evidence.frozen is None and self.drifting is None

    def _reach(self, risk: float, typical: bool) -> tuple[float, float]:
        """Upper limits on a mean's error, in sds, and on half a variance's relative error.

        They cover the whitened coordinates and the user's variables. With `typical`, the observed
        error is replaced by what chance gives a correct sampler.
        """
        tallies, marginals = self.evidence.tallies, self.evidence.marginals

        def limit(name: str, only: Array | None = None) -> float:
            tally = tallies[name]
            error = np.sqrt(np.maximum(tally.variance, 1) / tally.ess)
            seen, k = np.abs(tally.mean), len(error)
            if only is None and k <= MAX_ANY_DIRECTION:
                worst = significance.top_eigenvalue(tally, self.slowest[0]) * np.mean(error**2)
                error = np.full(k, max(error.max(), np.sqrt(worst)))
                chance = np.sqrt(special.chdtri(k, 0.1) * np.mean(1 / tally.ess))
                seen = np.full(k, chance if typical else np.linalg.norm(seen))
            elif typical:
                seen = -special.ndtri(0.05 / k) * error
            dof = np.clip(np.minimum(tally.dof, tally.ess), 30 if typical else 1, 1e6)
            limits = seen - special.stdtrit(dof, risk) * error
            return float(limits.max(where=True if only is None else only, initial=0))

        mean, half_variance = limit("mean"), limit("scale") / 2**0.5
        if marginals:
            mean = max(mean, limit("x", marginals.light))
            half_variance = max(half_variance, limit("x2", marginals.light) / 2)
        return mean, half_variance

    def _family(self, name: str, tally: Tally) -> Signal:
        d, k = self.evidence.dim, len(tally.total)
        if name == "quantile":
            # A chain that sticks in one tail may stick in the other, which it has not yet reached.
            n_tau = np.maximum(tally.n_tau, np.tile(self.evidence.tallies["x2"].n_tau, len(LEVELS)))
            tally = replace(tally, n_tau=n_tau, wobble=n_tau**2 / tally.dof)
            skew = np.repeat((1 - 2 * LEVELS) / np.sqrt(LEVELS * (1 - LEVELS)), k // len(LEVELS))
        else:
            skew = features.skewness(name, d)
        z = significance.scores(tally, skew)
        at = int(np.abs(z).argmax())
        # A sum of squares needs features that are uncorrelated, which these two are not.
        overlapping = name in ("overall", "quantile")
        p = (
            significance.of_largest(z[at], k)
            if overlapping
            else significance.of_family(tally, z, self.slowest[0])
        )
        error = np.sqrt(max(tally.variance[at], 1) / tally.ess[at])
        return Signal(p, at, float(tally.mean[at]), float(error))

    def _dependence(self) -> Signal:
        """The largest product of two coordinates, or of their sizes. Indices from `dim` on stand
        for sizes. The autocorrelation time is borrowed from the squares, with a margin."""
        evidence, d, n = self.evidence, self.evidence.dim, self.evidence.n
        tau = np.maximum(evidence.tallies["scale"].n_tau[:d] / n, 1)
        ess, best = n / (1.5 * tau - 0.5), []
        for group, sums in zip(pairs.groups(d), evidence.products, strict=True):
            own = np.arange(group.start, group.stop)
            index, root = np.append(own, own + d), np.sqrt(np.tile(ess[own], 2), dtype=np.float32)
            for start in range(0, len(index), 256):
                columns = slice(start, start + 256)
                t = np.abs(sums[:, columns]) * np.minimum(root[:, None], root[columns])
                t[np.equal.outer(index % d, index[columns] % d)] = 0
                a, b = np.unravel_index(t.argmax(), t.shape)
                best.append((t[a, b] / n, index[a], index[start + b], sums[a, start + b] / n))
        size, a, b, mean = max(best)
        pair_ess = min(ess[a % d], ess[b % d])
        score = significance.normal_score(np.array(size), 1.0, pair_ess, pair_ess / 3)
        p = significance.of_largest(float(score), sum(len(s) ** 2 / 2 for s in evidence.products))
        return Signal(p, int(a), float(mean), float(pair_ess**-0.5), int(b))
