"""The control: independent draws from the exact posterior."""

import numpy as np

from ...cases.case import Case
from ...cases.reference import Reference
from ..contract import Run


class Exact:
    def prepare(self, case: Case) -> None:
        self.reference = Reference.of(case, case.predictive is not None)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        rng = np.random.default_rng(seed)
        return Run(self.reference.sample((chains, draws), rng), library="exactzoo")
