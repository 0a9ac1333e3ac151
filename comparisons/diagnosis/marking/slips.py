"""Name the usual mistakes behind a model that differs."""

import itertools
from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.op import RandomVariable
from scipy import optimize

from ...cases.case import Case
from ...cases.families import FAMILIES
from ...common.types import Array, Values
from ...targets.densities import Densities, varies

TRIALS = 16  # points at which an observation must be impossible
DEFAULT_SD = "which is PyMC's default. If it has `sd=`, PyMC ignores that: write `sigma=`"


def missing_observed(theirs: Densities) -> str | None:
    if not theirs.model.observed_RVs and not theirs.model.potentials:
        culprit = f" on {theirs.idle[0]!r}" if theirs.idle else ""
        return f"no variable is tied to the data, so `observed=` is missing{culprit}"
    return None


def broadcast(theirs: Densities, case: Case) -> str | None:
    rows = next((len(value) for value in case.arguments.values() if np.ndim(value)), 0)
    for name, shape in theirs.term_shapes().items():
        if shape == (rows, rows) and rows > 1:
            return (
                f"{name!r} has {rows} x {rows} terms for {rows} observations, so an (n, 1) array "
                "was broadcast against an (n,) one"
            )
    return None


def ignored(theirs: Densities) -> str | None:
    """A parameter that has nothing to do with the data."""
    model = theirs.model
    informed = set(ancestors([*model.observed_RVs, *model.potentials]))
    for name in theirs.matching.names:
        if informed.isdisjoint(
            set(ancestors([model[name]], blockers=theirs.free)) & set(theirs.free)
        ):
            return f"the likelihood does not depend on {name}, so the data cannot inform it"
    return None


def impossible_data(theirs: Densities, points: Values) -> str | None:
    """An observation with no density at any of these points, or a prior with none."""
    model, x = theirs.model, theirs.locate(points)[0][:TRIALS]
    for rv in model.observed_RVs:
        terms, data = theirs.target.function(
            [*model.logp([rv], sum=False), model.rvs_to_values[rv]]
        )(x)
        never = ~np.isfinite(terms).any(0)
        if never.any():
            first = np.unravel_index(never.argmax(), never.shape)
            shown = data[0][first] if data.shape[1 : never.ndim + 1] == never.shape else data[0]
            count = (
                f"{never.sum():,} of its {never.size:,} observations, such as"
                if never.size > 1
                else "its observation"
            )
            return (
                "The data are impossible under the model: whatever the parameters, "
                f"{rv.name} gives "
                f"no probability to {count} {np.array2string(shown, threshold=6)}"
            )
    return None


def swapped(theirs: Densities, points: Values, exact: Array) -> str | None:
    """Would the model be right with two arguments of one distribution the other way round?"""
    model = theirs.model
    x, outside = theirs.locate(points)
    rvs = [*theirs.free, *model.observed_RVs]
    for rv in rvs if not theirs.extras and not outside.any() else []:
        op = rv.owner.op
        given = list(op.dist_params(rv.owner)) if isinstance(op, RandomVariable) else []
        rest = [theirs.term(each) for each in rvs if each is not rv]
        rest += [model.logp(model.potentials)] if model.potentials else []
        for i, j in itertools.combinations(range(len(given)), 2):
            turned = given.copy()
            turned[i], turned[j] = given[j], given[i]
            with suppress(Exception):  # the other order may make no sense at all
                term = pm.logp(op(*turned), rv, warn_rvs=False).sum()
                (total,) = theirs.target.function(
                    [sum(rest, *model.replace_rvs_by_values([term]))]
                )(x)
                total = total - theirs.target.derived.log_volume(x)
                if np.isfinite(total).all() and not varies(total - exact, exact):
                    return (
                        f"arguments {i + 1} and {j + 1} of {rv.name} are swapped. Passing "
                        "them by name avoids that"
                    )
    return None


def usual_argument(case: Case, points: Values, logp: Array) -> str | None:
    """One of the family's usual mistakes, under which the model would be exactly right."""
    if case.family is None:
        return None
    family = FAMILIES[case.family]
    suspects = [
        (f"{slip}. PyMC's `sigma` is a standard deviation", wrong)
        for slip, wrong in family.slips(case.arguments)
    ]
    scales = [key for key in family.scales if case.arguments.get(key) is not None]
    for count in range(1, len(scales) + 1):
        for keys in itertools.combinations(scales, count):
            slip = f"the model behaves as if {' and '.join(keys)} were 1, {DEFAULT_SD}"
            suspects.append((slip, case.arguments | dict.fromkeys(keys, 1.0)))
    for a, b in itertools.combinations(_numbers(case), 2):
        turned = {a: case.arguments[b], b: case.arguments[a]}
        suspects.append((f"{a} and {b} are swapped", case.arguments | turned))
    fitting = [
        slip for slip, wrong in suspects if not varies(_gaps(case, wrong, points, logp), logp)
    ]
    return "; or else ".join(fitting[:2]) or None


def other_argument(case: Case, points: Values, logp: Array) -> str | None:
    """Look for any value of one argument under which the model would be exactly right."""

    def residuals(trial: Array, key: str) -> Array:
        gap = _gaps(case, case.arguments | {key: float(trial[0])}, points, logp)
        return (gap - gap[0]) / (1 + np.abs(logp - logp[0]))

    for key in _numbers(case):
        value = case.arguments[key]
        fit = optimize.least_squares(
            residuals, float(value), args=[key], x_scale="jac", gtol=None, max_nfev=30
        )
        found = float(fit.x[0])
        moved = not np.isclose(found, value, rtol=1e-4, atol=0)
        if moved and not varies(_gaps(case, case.arguments | {key: found}, points, logp), logp):
            return f"the model behaves as if {key} were {found:.4g}, and it should be {value:.4g}"
    return None


def _numbers(case: Case) -> list[str]:
    """The family's arguments that are single numbers."""
    if case.family is None:
        return []
    cosmetic = FAMILIES[case.family].cosmetic
    return [
        k
        for k, x in case.arguments.items()
        if x is not None and not np.ndim(x) and k not in cosmetic
    ]


def _gaps(case: Case, arguments: dict[str, Any], points: Values, logp: Array) -> Array:
    try:
        return FAMILIES[str(case.family)].solve(**arguments).logpdf(points) - logp
    except ValueError:
        return np.arange(len(logp)) * 1e100
