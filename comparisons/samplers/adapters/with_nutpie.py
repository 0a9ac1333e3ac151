"""nutpie, through `nutpie.sample`. It exposes no transition, so its runs have no kernel."""

import time
from typing import Any

import nutpie

from ...cases.case import Case
from ...common.quiet import quiet
from ..contract import Run, require_continuous, split_time
from ..state import fresh

PLAIN = {"cores": 1, "progress_bar": False}


class Nuts:
    def prepare(self, case: Case, *, tune: int = 400, **options: Any) -> None:
        """Other options go to `nutpie.sample`."""
        require_continuous(case)
        self.tune = tune
        self.options = options
        with quiet():
            self.model = nutpie.compile_pymc_model(case.model())
        self.run(chains=1, draws=2, seed=0)  # the function for its starts compiles on first use

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        start = time.perf_counter()
        options = PLAIN | fresh(self.options, seed)
        with quiet():
            idata = nutpie.sample(
                self.model, draws=draws, tune=self.tune, chains=chains, seed=seed, **options
            )
        run = split_time(idata, self.tune, time.perf_counter() - start)
        return run._replace(library=f"nutpie {nutpie.__version__} NUTS")
