"""nutpie, through `nutpie.sample`. It exposes no transition, so its runs have no kernel."""

import time
from typing import Any

import numpy as np
import nutpie
import pyarrow

from ...cases.case import Case
from ...common.quiet import quiet
from ...common.types import Array, Shape, Values
from ..contract import Run, require_continuous
from ..state import fresh

PLAIN = {"cores": 1, "progress_bar": False}


class Nuts:
    def prepare(self, case: Case, *, tune: int = 400, **options: Any) -> None:
        """Other options go to `nutpie.sample`."""
        require_continuous(case)
        self.shapes = case.exact.shapes
        self.tune = tune
        self.options = options
        with quiet():
            self.model = nutpie.compile_pymc_model(case.model())
        self.run(chains=1, draws=2, seed=0)  # the function for its starts compiles on first use

    def set_data(self, data: Values) -> None:
        self.model = self.model.with_data(**data)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        """From the raw trace: building ArviZ's container takes longer than a short run does."""
        start = time.perf_counter()
        options = (
            PLAIN | fresh(self.options, seed) | {"return_raw_trace": True, "save_warmup": True}
        )
        with quiet():
            trace = nutpie.sample(
                self.model, draws=draws, tune=self.tune, chains=chains, seed=seed, **options
            )
        values, stats = trace.get_arrow_trace()
        steps, kept = _column(stats, "n_steps"), ~_column(stats, "tuning")[0]
        posterior = {
            name: _column(values, name, shape)[:, kept] for name, shape in self.shapes.items()
        }
        seconds, gradients = time.perf_counter() - start, int(steps[:, kept].sum())
        sampling = seconds * gradients / max(steps.sum(), 1)
        return Run(
            posterior,
            library=f"nutpie {nutpie.__version__} NUTS",
            divergences=int(_column(stats, "diverging")[:, kept].sum()),
            gradients=gradients,
            warmup_seconds=seconds - sampling,
            sampling_seconds=sampling,
        )


def _column(chains: list[Any], name: str, shape: Shape = ()) -> Array:
    """`(chain, draw, *shape)`, from one Arrow batch for each chain."""
    columns = [pyarrow.array(batch.column(name)) for batch in chains]
    flat = [each.flatten() if hasattr(each, "flatten") else each for each in columns]
    return np.stack([each.to_numpy(zero_copy_only=False).reshape(-1, *shape) for each in flat])
