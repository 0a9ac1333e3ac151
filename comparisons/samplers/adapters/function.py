"""The user's own `sampler(case, *, chains, draws, seed)`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...cases.case import Case
from ..contract import Run


class Function:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def prepare(self, case: Case, **options: Any) -> None:
        self.sample = partial(self.function, case.for_one_check(), **options)

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        output = self.sample(chains=chains, draws=draws, seed=seed)
        return output if isinstance(output, Run) else Run(output)
