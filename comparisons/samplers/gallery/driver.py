"""Run one of the gallery's samplers."""

from functools import partial
from itertools import islice

import numpy as np
from numpy.random import Generator

from ....analytic.core import arguments
from ...cases.case import Case
from ...common.types import Array
from ...targets.protocol import Target
from ..contract import Run, require_continuous
from ..transitions import ensembles
from . import kernels, outputs
from .space import Space

SETTLE = 300  # steps from exact draws to the faulty kernel's own stationary distribution


class Faulty:
    def __init__(self, fault: str, size: float) -> None:
        self.name, self.size = fault.replace("-", "_"), size
        self.coupled = self.name == "hastings"

    def prepare(self, case: Case, *, size: float | None = None) -> None:
        self.case = case
        self.size = self.size if size is None else arguments.number("size", size)
        if hasattr(outputs, self.name):
            return
        require_continuous(case)
        dense = not self.name.startswith("stale")  # those faults act through the correlations
        self.space = case.once((Space, dense), lambda: Space(case, dense))
        with np.errstate(all="ignore"):  # one step compiles all that this sampler asks for
            self._chains(self.space.walkers, 1, 0, np.random.default_rng(0))

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        rng = np.random.default_rng(seed)
        with np.errstate(all="ignore"):
            if hasattr(outputs, self.name):
                run = Run(getattr(outputs, self.name)(self.case, (chains, draws), rng, self.size))
            else:
                run = self._chains(chains, draws, 0 if self.name == "warm_up" else SETTLE, rng)
        return run._replace(library=f"exactzoo gallery, size {self.size:g}")

    def _chains(self, chains: int, draws: int, discarded: int, rng: Generator) -> Run:
        exact = self.space.place(self.case.exact.sample(chains, rng))
        start = kernels.start(self.name, exact, self.space, self.size)
        variance = np.ones_like(start)
        states = self._states(start, rng, variance)
        u = np.fromiter(islice(states, discarded, None), (float, start.shape), draws)
        kernel = partial(self._kernel, chains, variance[-1])
        return Run(self.space.draws(u.swapaxes(0, 1)), kernel=kernel, coupled=self.coupled)

    def _kernel(
        self, chains: int, variance: Array, x: Array, target: Target, rng: Generator
    ) -> Array:
        """The first step of new chains, which remember nothing. An adaptive proposal thus has the
        run's last `variance` for every row, in every call."""
        u = self.space.from_x(x)
        moved = u.copy()
        with np.errstate(all="ignore"):
            for rows in ensembles(len(u), chains if self.coupled else len(u)):
                variances = np.tile(variance, (len(u[rows]), 1))
                moved[rows] = next(self._states(u[rows], rng, variances))
        stayed = (moved == u).all(1, keepdims=True)  # the way back would round them
        return np.where(stayed, x, self.space.to_x(moved))

    def _states(self, u: Array, rng: Generator, variance: Array) -> kernels.Chain:
        tuning = [variance] if self.name == "adaptation" else []
        return getattr(kernels, self.name)(u, self.space, rng, self.size, *tuning)
