"""Faults in weights and in the evidence. Each function makes one run of about n particles."""

import heapq

import numpy as np
from numpy.random import Generator
from scipy import special

from ....analytic.core import arguments
from ...cases.case import Case
from ...common.types import Array
from ...targets.protocol import Target
from ..contract import Run
from ..particles import Particles, as_run, require_prior_draws

DEPTH = 4  # nested sampling goes on until the live points hold e⁻⁴ of the prior


def forgotten_weight(target: Target, n: int, rng: Generator, size: float) -> Particles:
    """Importance sampling from the prior. The share `size` of each log weight is lost."""
    x, log_likelihood = _from_the_prior(target, n, rng)
    log_evidence = special.logsumexp(log_likelihood) - np.log(n)
    return Particles(x, (1 - size) * log_likelihood, log_evidence)  # fault


def shrinkage(target: Target, n: int, rng: Generator, size: float) -> Particles:
    """Each dead point is taken to shrink the prior volume 1 + `size` times as much as it does."""
    x, log_likelihood, live = _nested(target, n, rng)
    return _weighed(x, log_likelihood, (1 + size) / live)  # fault


def understated_error(target: Target, n: int, rng: Generator, size: float) -> Particles:
    """The error that is claimed for the log evidence is 1 + `size` times too small."""
    x, log_likelihood, live = _nested(target, n, rng)
    run = _weighed(x, log_likelihood, 1 / live)
    assert run.log_evidence_error is not None
    return run._replace(log_evidence_error=run.log_evidence_error / (1 + size))  # fault


def _from_the_prior(target: Target, n: int, rng: Generator) -> tuple[Array, Array]:
    x = target.from_unit_cube(rng.random((n, target.dim)))
    return x, target.log_likelihood(x)


def _nested(target: Target, n: int, rng: Generator) -> tuple[Array, Array, Array]:
    """The dead points, their log likelihoods, and how many were alive as each one died.

    The worst live point gives way to the next draw from the prior that is better.
    """
    count = max(n // (DEPTH + 1), 2)
    x, heights = _from_the_prior(target, int(count * np.exp(DEPTH)), rng)
    alive, dead = [(height, i) for i, height in enumerate(heights[:count].tolist())], []
    heapq.heapify(alive)
    for i, height in enumerate(heights[count:].tolist(), count):
        if height > alive[0][0]:
            dead.append(heapq.heapreplace(alive, (height, i))[1])
    order = dead + [i for _, i in sorted(alive)]
    return x[order], heights[order], np.append(np.full(len(dead), count), np.arange(count, 0, -1))


def _weighed(x: Array, log_likelihood: Array, shrinkages: Array) -> Particles:
    """A weight is the likelihood times the prior volume that its death took away."""
    log_left = shrinkages - shrinkages.cumsum()
    log_weights = log_likelihood + log_left + np.log(-np.expm1(-shrinkages))
    log_evidence = special.logsumexp(log_weights)
    # An error in one shrinkage scales all the later weights, and changes its own the other way.
    mass = np.exp(log_weights - log_evidence)
    effects = shrinkages * (1 - mass.cumsum()) - mass
    return Particles(x, log_weights, log_evidence, float(np.linalg.norm(effects)))


class Weighted:
    def __init__(self, fault: str, size: float) -> None:
        self.make, self.size = globals()[fault.replace("-", "_")], size

    def prepare(self, case: Case, *, size: float | None = None) -> None:
        require_prior_draws(case)
        self.case = case
        self.size = self.size if size is None else arguments.number("size", size)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        rng = np.random.default_rng(seed)
        runs = [self.make(self.case.target, draws, rng, self.size) for _ in range(chains)]
        return as_run(self.case, runs)._replace(library=f"exactzoo gallery, size {self.size:g}")
