"""Hold a model against itself: its simulators, gradients and Jacobians against its densities."""

import numpy as np

from ...common.quiet import quiet
from ...common.types import Array
from ...targets import jacobians, simulator
from ...targets.with_pymc import PyMCTarget
from . import gradients, simulators, survey, transforms
from .survey import Survey

RATE = 1e-7  # of false alarms, where this is a part of another check


def compare(
    target: PyMCTarget,
    found: Survey,
    rate: float,
    seed: int,
    shipped: bool = True,
    typical: Array | None = None,
) -> None:
    """Without `shipped`, PyMC's own plain distributions and transforms are taken on trust.

    `typical` are further points to look at, such as posterior draws.
    """
    model, rng = target.model, np.random.default_rng([seed, 6])
    transformed = [
        rv
        for rv in model.free_RVs
        if (transform := model.rvs_to_transforms[rv])
        and (shipped or not jacobians.is_shipped(transform))
    ]
    simulated = [rv for rv in model.basic_RVs if shipped or not simulator.is_shipped(rv)]
    with quiet():
        points = survey.points(target, rng)
        points = (
            points
            if typical is None
            else np.vstack([typical[:1], points[:1], typical[1:], points[1:]])
        )
        transforms.compare(target, transformed, found)
        gradients.compare(target, points, found, rng)
        simulators.compare(target, simulated, points, found, rate, rng)


def own_parts(target: PyMCTarget, seed: int, typical: Array | None = None) -> Survey:
    """Of what the model's author wrote."""
    found = Survey()
    compare(target, found, RATE, seed, shipped=False, typical=typical)
    return found
