"""The gradient of each term of the log density, against differences of that term."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytensor
from pymc.pytensorf import rewrite_pregrad
from pytensor.gradient import DisconnectedGrad, GradClip, GradScale, ZeroGrad
from pytensor.graph.traversal import ancestors

from ...common.types import Array
from ...targets.interpreted import interpret
from ...targets.with_pymc import PyMCTarget
from .survey import Survey, Undecided, exact_finding

ALTERING = (DisconnectedGrad, ZeroGrad, GradClip, GradScale)
STEPS = 4.0 ** -np.arange(1, 17)
USUAL = 7  # the step that is tried first, and nearly always agrees
TOLERANCE = 1e-4  # PyTensor sums series for some gradients, to about 1e-6
HOPELESS = -1e4  # for each element: no sampler goes where a term is lower, and floats give out


def compare(target: PyMCTarget, points: Array, survey: Survey, rng: np.random.Generator) -> None:
    model = target.model
    for term in (*model.basic_RVs, *model.potentials):
        if not set(ancestors([term])).isdisjoint(_continuous(model)):
            with survey.comparing("gradient", term.name):
                _compare_term(target, term, points, survey, rng)


def _continuous(model: Any) -> list[Any]:
    return [rv for rv in model.free_RVs if model.rvs_to_values[rv] in model.continuous_value_vars]


def _compare_term(
    target: PyMCTarget, term: Any, points: Array, survey: Survey, rng: np.random.Generator
) -> None:
    model = target.model
    (elements,) = model.logp([term], sum=False)
    used = set(ancestors([elements]))
    rvs = [rv for rv in _continuous(model) if model.rvs_to_values[rv] in used]
    values = [model.rvs_to_values[rv] for rv in rvs]
    # Samplers simplify first. In PyMC 5 that may drop an operation that is there to alter a
    # gradient.
    altered = any(isinstance(each.owner and each.owner.op, ALTERING) for each in used)
    total = elements.sum() if altered else rewrite_pregrad(elements.sum())
    slopes = pytensor.grad(total, values, disconnected_inputs="ignore")
    density, gradient = (interpret(model.value_vars, each) for each in ([elements], slopes))

    def logp(x: Array) -> Array:
        return density(**target.split(x[None])[0])[0]

    def fault(x: Array, which: int) -> tuple[float, float] | None:
        direction = np.zeros(target.dim)
        columns = target.columns([rvs[which].name])
        direction[columns] = rng.normal(size=len(columns))
        parts = gradient(**target.split(x[None])[0])[which].ravel() * direction[columns]
        return _disagreement(lambda h: float(np.sum(logp(x + h * direction))), parts)

    usable = [x for x in points if HOPELESS < np.mean(logp(x)) < np.inf]
    usable = usable or [x for x in points if np.isfinite(np.sum(logp(x)))]
    if rvs and not usable:
        raise Undecided("its density is zero at every point tried")
    for which, rv in enumerate(rvs):
        for x in usable:
            # One point may lie on a kink, so a fault must also show beside it.
            beside = x + 1e-3 * rng.normal(size=(2, target.dim)) * ~target.discrete
            if (found := fault(x, which)) and all(fault(each, which) for each in beside):
                claimed, true = found
                text = (
                    f"The gradient and the density of {term.name} disagree: along {rv.name}, the "
                    f"gradient gives a slope of {claimed:.5g}, and the density has {true:.5g}"
                )
                size = (claimed - true) / max(abs(claimed), abs(true))
                survey.findings.append(exact_finding(term.name, "gradient", size, text, rv.name))
                break


def _disagreement(along: Callable[[float], float], parts: Array) -> tuple[float, float] | None:
    """The two slopes, if differences settle on a value and no step agrees with the gradient."""

    def slope(h: float) -> float:
        return (along(h) - along(-h)) / (2 * h)

    claimed, slack = float(parts.sum()), TOLERANCE * np.linalg.norm(parts)
    if np.isfinite(claimed) and abs(slope(STEPS[USUAL]) - claimed) <= slack:
        return None
    slopes = np.array([slope(h) for h in STEPS])
    if np.isfinite(claimed) and np.any(np.abs(slopes - claimed) <= slack):
        return None
    errors = np.abs(np.diff(slopes)) + 1e-14 * (1 + abs(along(0))) / STEPS[1:]
    # A step that changes nothing is below the density's precision, unless no step does.
    errors[np.isnan(errors) | ((slopes[1:] == 0) & slopes.any())] = np.inf
    true, error = float(slopes[1:][errors.argmin()]), errors.min()
    clear = (
        abs(claimed - true) > 30 * error if np.isfinite(claimed) else error < 1e-3 * (1 + abs(true))
    )
    return (claimed, true) if clear else None
