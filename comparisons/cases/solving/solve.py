"""From a `pm.Model` to its `Case`."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

from ....analytic.core.cubature import panels
from ....analytic.core.cubature.integrand import Unresolved
from ....analytic.core.cubature.integrate import integrate
from ...common.quiet import quiet
from ...targets import jacobians, variables
from ...targets.forward import own_target, snapshot
from ...targets.with_pymc import PyMCTarget, evaluating
from ..case import Case
from .conditional import Conditional
from .curvature import SMALL_BLOCK
from .guesses import Guesses
from .marginal import Marginal
from .posterior import Solved
from .refusal import Unsolvable
from .unknowns import MAX_SCALARS, Unknowns

MAX_WORK = 8e9  # for one grid, in the units of `Marginal.cost`: a few minutes
MAX_EVALUATIONS = 1e7  # for one grid, however cheap they are
SCAN_WORK = 1e7  # for the search for modes, and again for each audit of the grid
SCAN_POINTS = (128, 16_384)


def solve(model: Any, name: str | None = None) -> Case:
    """Raises `Unsolvable`, which is a `ValueError`."""
    return _case(snapshot(model), name or model.name or "your model")


def _case(copy: Callable[[], pm.Model], name: str) -> Case:
    model = copy()
    if not model.free_RVs:
        raise ValueError("the model has no free variables, so it has no posterior")
    variables.unwrap_circles(model)
    with quiet(), evaluating():
        exact = _solved(own_target(model))
    return Case(name, exact, copy, rebuild=partial(_case, copy, name))


def _solved(target: PyMCTarget) -> Solved:
    unknowns = Unknowns(target)
    _require_true_jacobians(target)
    try:
        return _integrated(unknowns)
    except Unsolvable:
        # A small block that the scalars all but fix is easier to put on the grid with them.
        if unknowns.block and (~target.discrete).sum() <= MAX_SCALARS and len(unknowns.scalars):
            with suppress(Unsolvable):
                return _integrated(Unknowns(target, gaussian=False))
        raise


def _require_true_jacobians(target: PyMCTarget) -> None:
    """With a wrong one, samplers would agree with an answer that is not the model's."""
    for rv in target.model.free_RVs:
        transform = target.model.rvs_to_transforms[rv]
        if transform and not jacobians.is_shipped(transform) and jacobians.fault(target, rv):
            raise Unsolvable(
                "a transform does not match its Jacobian, as check_consistency shows", [rv.name]
            )


def _integrated(unknowns: Unknowns) -> Solved:
    guesses = Guesses(unknowns)
    trials = guesses.typical(8 if len(unknowns.block_columns) <= SMALL_BLOCK else 3)
    marginal = Conditional(unknowns, trials) if unknowns.block else Marginal(unknowns)
    budget = min(MAX_WORK / marginal.cost, MAX_EVALUATIONS)
    if marginal.states * (3 * panels.ORDER) ** marginal.dim > budget:
        reason = (
            "its quadrature would take too long, as the model is too large or has too many states"
        )
        raise Unsolvable(reason, [rv.name for rv in unknowns.model.free_RVs])
    count = int(np.clip(SCAN_WORK / marginal.cost, *SCAN_POINTS))
    try:
        solved = Solved(marginal, integrate(marginal, guesses.spread(count), budget))
    except Unresolved as doubt:
        raise _refusal(doubt, marginal) from None
    if rounded := solved.on_their_bounds():
        raise Unsolvable("much of the mass is nearer to a bound than floats can tell", rounded)
    return solved


def _refusal(doubt: Unresolved, marginal: Marginal) -> Unsolvable:
    unknowns = marginal.unknowns
    if isinstance(marginal, Conditional) and len(flat := marginal.unidentified()):
        reason = (
            "the density is flat in some direction, to within rounding, so the posterior is "
            "improper or too ill-conditioned"
        )
        return Unsolvable(reason, unknowns.owners(flat))
    blamed = unknowns.owners(unknowns.scalar_columns[list(doubt.axes)])
    everything = unknowns.scalars or unknowns.model.free_RVs
    return Unsolvable(str(doubt), blamed or [rv.name for rv in everything])
