"""What samplers of weighted particles share."""

from typing import NamedTuple

import numpy as np

from ..cases.case import Case
from ..common.types import Array
from .contract import NotApplicable, Run


class Particles(NamedTuple):
    """One independent run, in unconstrained space."""

    x: Array
    log_weights: Array
    log_evidence: float
    log_evidence_error: float | None = None


def require_prior_draws(case: Case) -> None:
    """This also compiles the two functions that a nested sampler calls."""
    target = case.target
    try:
        x = target.from_unit_cube(np.full(target.dim, 0.5))
    except ValueError as error:
        raise NotApplicable(f"This sampler starts from the prior, and {error}.") from None
    target.log_likelihood(x)


def as_run(case: Case, runs: list[Particles]) -> Run:
    """Each is a chain, with a weight of 1 in all. Shorter ones are filled out without weight."""
    length = max(len(run.x) for run in runs)
    x = np.array([np.pad(run.x, [(0, length - len(run.x)), (0, 0)], "edge") for run in runs])
    log_weights = np.full(x.shape[:2], -np.inf)
    for row, run in zip(log_weights, runs, strict=True):
        row[: len(run.x)] = run.log_weights - np.logaddexp.reduce(run.log_weights)
    errors = [run.log_evidence_error for run in runs]
    with np.errstate(all="ignore"):  # a particle without weight may lie anywhere
        draws = case.target.constrain(x)
    return Run(
        draws,
        log_weights=log_weights,
        log_evidence=[run.log_evidence for run in runs],
        log_evidence_error=None if None in errors else errors,
    )
