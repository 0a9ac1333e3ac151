"""The control: independent draws from the exact posterior."""

import numpy as np

from ..zoo import Case
from .run import Run


def draws(case: Case, *, chains: int, draws: int, seed: int) -> Run:
    rng = np.random.default_rng(seed)
    values = case.exact.sample((chains, draws), rng)
    new = case.predictive.given(values).sample(rng) if case.predictive else None
    return Run(values, new, library="exactzoo")
