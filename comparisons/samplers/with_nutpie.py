"""nutpie, through `nutpie.sample`."""

import time
from typing import Any

import nutpie

from ..zoo import Case
from .run import Run, require_continuous, split_time
from .with_pymc import quiet


def nuts(case: Case, *, chains: int, draws: int, seed: int, tune: int = 400, **options: Any) -> Run:
    require_continuous(case)
    start = time.perf_counter()
    with quiet():
        compiled = case.once("nutpie", lambda: nutpie.compile_pymc_model(case.model()))
        ready = time.perf_counter()
        options = {"cores": 1, "progress_bar": False} | options
        idata = nutpie.sample(compiled, draws=draws, tune=tune, chains=chains, seed=seed, **options)
    run = split_time(idata, tune, time.perf_counter() - ready)
    return run._replace(compile_seconds=ready - start, library=f"nutpie {nutpie.__version__} NUTS")
