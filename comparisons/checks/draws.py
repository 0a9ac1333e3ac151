"""Check draws that already exist."""

import time
from typing import Any

import numpy as np

from ..result import Result, Verdict
from ..stats.sequential import decide
from ..zoo import NEW, Case, as_case
from . import conclude
from .named_draws import divergences, library, named_draws
from .observation import Impossible, observe
from .reference import Reference
from .rounding import excuse


def check_draws(
    case: Case | str,
    draws: Any,
    *,
    predictive: Any = None,
    false_alarm_rate: float = 1e-3,
    tolerance: float = 0.25,
    seed: int = 0,
) -> Result:
    """Compare draws with the case's exact posterior.

    `draws` is a dict of `(chain, draw, ...)` arrays, or what ArviZ holds. `predictive` is
    `(chain, draw, new input)`, each row made from the matching draw. `seed` only breaks the ties
    of discrete variables.
    """
    start, case, seed = time.perf_counter(), as_case(case), conclude.chosen_seed(seed)
    settings = conclude.limits(false_alarm_rate, tolerance)
    named = named_draws(case, draws, predictive)
    chains, length = next(iter(named.values())).shape[:2]
    try:
        reference, rng = Reference.of(case, NEW in named), tie_breaker(seed)
        outcome = decide(observe(reference, named, rng), false_alarm_rate, tolerance)
        fields = conclude.conclude(outcome, tolerance)
        if outcome.alarms and (
            precision := excuse(reference, named, outcome.alarms, false_alarm_rate, rng)
        ):
            text = (
                f"The draws have only {precision}, and exact draws fail the same tests "
                "when rounded so. Save more digits."
            )
            fields |= {"verdict": Verdict.INCONCLUSIVE, "message": text, "findings": []}
    except Impossible as error:
        fields = conclude.impossible(error)
    return Result(
        case=case.name,
        sampler="draws",
        draws=chains * length,
        divergences=divergences(draws),
        library=library(draws),
        seed=seed,
        settings=settings | {"chains": chains},
        versions=conclude.versions(),
        seconds=time.perf_counter() - start,
        **fields,
    )


def tie_breaker(seed: int) -> np.random.Generator:
    """A stream of its own: the draws may well come from `default_rng(seed)`."""
    return np.random.default_rng([seed, 0x7A005EED, 0x71E5])
