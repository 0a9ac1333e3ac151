"""Run one of the gallery's samplers."""

from itertools import islice

import numpy as np

from ....analytic import arguments
from ...zoo import Case
from ..run import Run, require_continuous
from . import kernels, outputs
from .space import Space

SETTLE = 300  # steps from exact draws to the faulty kernel's own stationary distribution


def sample(
    fault: str,
    default: float,
    case: Case,
    *,
    chains: int,
    draws: int,
    seed: int,
    size: float | None = None,
) -> Run:
    size = default if size is None else arguments.number("size", size)
    name, rng, library = (
        fault.replace("-", "_"),
        np.random.default_rng(seed),
        f"exactzoo gallery, size {size:g}",
    )
    with np.errstate(all="ignore"):
        if hasattr(outputs, name):
            return Run(getattr(outputs, name)(case, (chains, draws), rng, size), library=library)
        require_continuous(case)
        dense = not name.startswith("stale")  # those faults act through the correlations
        space = case.once((Space, dense), lambda: Space(case, dense))
        chain = getattr(kernels, name)(
            space.place(case.exact.sample(chains, rng)), space, rng, size
        )
        discarded = 0 if name == "warm_up" else SETTLE
        u = np.fromiter(
            islice(chain, discarded, discarded + draws), (float, (chains, space.dim)), draws
        )
        return Run(space.draws(u.swapaxes(0, 1)), library=library)
