"""Run one of the gallery's samplers."""

from itertools import islice

import numpy as np

from ....analytic.core import arguments
from ...cases.case import Case
from ...common.types import Values
from ..contract import Run, require_continuous
from . import kernels, outputs
from .space import Space

SETTLE = 300  # steps from exact draws to the faulty kernel's own stationary distribution


class Faulty:
    def __init__(self, fault: str, size: float) -> None:
        self.name, self.size = fault.replace("-", "_"), size

    def prepare(self, case: Case, *, size: float | None = None) -> None:
        self.case = case
        self.size = self.size if size is None else arguments.number("size", size)
        if not hasattr(outputs, self.name):
            require_continuous(case)
            dense = not self.name.startswith("stale")  # those faults act through the correlations
            self.space = case.once((Space, dense), lambda: Space(case, dense))

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        rng = np.random.default_rng(seed)
        with np.errstate(all="ignore"):
            if hasattr(outputs, self.name):
                values = getattr(outputs, self.name)(self.case, (chains, draws), rng, self.size)
            else:
                values = self._chains(chains, draws, rng)
        return Run(values, library=f"exactzoo gallery, size {self.size:g}")

    def _chains(self, chains: int, draws: int, rng: np.random.Generator) -> Values:
        start = self.space.place(self.case.exact.sample(chains, rng))
        states = getattr(kernels, self.name)(start, self.space, rng, self.size)
        discarded = 0 if self.name == "warm_up" else SETTLE
        u = np.fromiter(islice(states, discarded, None), (float, start.shape), draws)
        return self.space.draws(u.swapaxes(0, 1))
