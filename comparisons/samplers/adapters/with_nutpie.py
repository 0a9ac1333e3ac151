"""nutpie, through `nutpie.sample`."""

import time
from typing import Any

import nutpie

from ...cases.case import Case
from ...common.quiet import quiet
from ..contract import Run, require_continuous, split_time


class Nuts:
    def prepare(self, case: Case, *, tune: int = 400, **options: Any) -> None:
        require_continuous(case)
        self.tune, self.options = tune, {"cores": 1, "progress_bar": False} | options
        with quiet():
            self.model = case.once("nutpie", lambda: nutpie.compile_pymc_model(case.model()))

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        start = time.perf_counter()
        with quiet():
            idata = nutpie.sample(
                self.model, draws=draws, tune=self.tune, chains=chains, seed=seed, **self.options
            )
        run = split_time(idata, self.tune, time.perf_counter() - start)
        return run._replace(library=f"nutpie {nutpie.__version__} NUTS")
