"""Does an error come back, with the same sign, in fresh and independent chains?

Chains from a stationary start are replicates of mean 0, however slowly each one mixes. So a t test
across them holds where no estimate from within a chain does.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ..common.types import Array
from .assessment import Assessment
from .evidence import Evidence

MIN_RUNS = 4
MIN_COUPLED_RUNS = 8  # where runs are the replicates. With fewer, Student's t asks for a huge error
#: The chance that a right chain errs to one given side. For the square of a chain that never
#: moves it is 0.683. Past this, rare and extreme chains carry the mass.
SAME_SIDE = 0.69
#: Allowed for in chains that have not mixed, each of which is like a single, skewed draw.
UNMIXED_SKEW = 1.5
RUNS_DIFFER = 0.05  # at this level, the chains of a run count as one replicate


class Suspect(NamedTuple):
    """One combination of a test's features, signed so that the error which was seen is positive."""

    test: str
    weights: Array

    @classmethod
    def of(cls, seen: Assessment, test: str) -> "Suspect":
        weights = seen.signals[test].scores ** 3  # favours a lone error, and keeps a spread one
        return cls(test, weights / max(np.linalg.norm(weights), 1e-300))

    def size(self, evidence: Evidence) -> float:
        return float(evidence.tallies[self.test].mean @ self.weights)

    def error(self, evidence: Evidence) -> float:
        """Its standard error under a right sampler, as the chains show it within themselves."""
        return float(np.sqrt(self.weights**2 @ (1 / evidence.tallies[self.test].ess)))

    def score(self, fresh: Evidence, coupled: bool) -> float:
        """The normal score of a one-sided t test across the chains, or across whole runs."""
        tally, floor = fresh.tallies[self.test], self.error(fresh)
        runs = [
            sums @ self.weights / counts.mean()
            for sums, counts in zip(tally.sums, tally.counts, strict=True)
        ]
        run_means = np.array([run.mean() for run in runs])
        if coupled:
            return _t_test(run_means, floor)
        by_chain = _t_test(np.concatenate(runs), floor, UNMIXED_SKEW if fresh.unmixed else 0)
        return min(by_chain, _t_test(run_means, floor)) if _differ(runs) else by_chain


def least_runs(rate: float, chains: int, coupled: bool) -> int:
    """Fewer chains than these would all err to one side too often, whatever t they gave."""
    least_chains = math.log(rate) / math.log(SAME_SIDE)
    return MIN_COUPLED_RUNS if coupled else max(math.ceil(least_chains / chains), MIN_RUNS)


def _t_test(replicates: Array, floor: float, skew: float = 0) -> float:
    n = len(replicates)
    t = replicates.mean() / max(replicates.std(ddof=1) / n**0.5, floor)
    t /= 1 + skew * abs(t) / (3 * n**0.5)  # the first Edgeworth term, on the side where it hurts
    return float(-special.ndtri(special.stdtr(n - 1, -t)))


def _differ(runs: list[Array]) -> bool:
    """By an analysis of variance."""
    chains = np.concatenate(runs)
    within = sum(len(run) * run.var() for run in runs)
    between = len(chains) * chains.var() - within
    dof = len(runs) - 1, len(chains) - len(runs)
    return min(dof) > 0 and bool(
        between / dof[0] > stats.f.isf(RUNS_DIFFER, *dof) * within / dof[1]
    )
