"""Add runs until there is a verdict on a sampler's estimates of the log evidence."""

from dataclasses import replace

import numpy as np

from ..diagnosis.observation import Observation
from ..diagnosis.possible import Impossible
from ..diagnosis.wording import EVIDENCE
from ..results.record import Finding
from ..stats import log_evidence, sequential
from ..stats.log_evidence import Errors, Outcome
from ..stats.sequential import SHORTER, OutOfTime, Search
from .runner import Runner

PLANNED = 48  # runs: the first look at which any error can be confirmed


def judge(
    runner: Runner, search: Search[Observation], rate: float, draws: sequential.Outcome[Observation]
) -> Outcome:
    """The draws of the further runs join the search's pool.

    None are made if the `draws` have failed already, or have weights too uneven to judge. Estimates
    from such weights are mostly too low, and now and then far too high.
    """
    if draws.sample.evidence.weights.uneven:
        return Outcome("inconclusive", _errors(runner))
    while True:
        outcome = log_evidence.decide(_errors(runner), rate, search.tolerance)
        decided = outcome.verdict != "inconclusive" or draws.verdict == "fail"
        # A small budget goes further in short runs.
        size = int(np.clip(search.draws_left / PLANNED, search.first / SHORTER, search.shortest))
        if decided or search.draws_left < size:
            return outcome
        try:
            search.add_run(max(size, 1))
        except OutOfTime:
            return replace(outcome, out_of_time=True)


def _errors(runner: Runner) -> Errors:
    values, claimed = zip(*runner.estimates, strict=True)
    made = np.concatenate(values) - runner.case.exact.log_evidence
    if not np.isfinite(made).all():
        bad = made[~np.isfinite(made)]
        text = f"The {EVIDENCE} must be finite, and is {bad[0]:g} in {len(bad)} of {len(made)} runs"
        size = len(bad) / len(made)
        raise Impossible(Finding(EVIDENCE, "evidence", size, size, size, text))
    return Errors(made, None if claimed[0] is None else np.concatenate(claimed))
