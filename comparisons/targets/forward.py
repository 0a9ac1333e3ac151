"""A user's model as a thing to copy, and to simulate from."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
import pymc as pm
from pytensor.graph.traversal import ancestors

from ..common.quiet import quiet
from ..common.types import Array
from .interpreted import INTERPRETED
from .with_pymc import PyMCTarget, evaluating


def snapshot(model: Any) -> Callable[[], pm.Model]:
    """Makes copies of the model as it is now. PyMC's own `copy` refuses one with an `initval`."""
    if not isinstance(model, pm.Model):
        raise ValueError(f"model must be a pm.Model, but it is {type(model).__name__}")
    try:
        return partial(cloudpickle.loads, cloudpickle.dumps(model))
    except Exception as error:
        raise ValueError(f"the model cannot be copied: {error}") from error


def own_target(model: pm.Model) -> PyMCTarget:
    """Over all the free variables, with nothing to compile."""
    with quiet(), evaluating():
        return PyMCTarget(model, [rv.name for rv in model.free_RVs], INTERPRETED)


def is_flat(rv: Any) -> bool:
    return isinstance(rv.owner.op, pm.Flat | pm.HalfFlat)


def unconstrained(model: pm.Model, rv: Any) -> Any:
    """The graph of a free variable's value in unconstrained space."""
    transform = model.rvs_to_transforms[rv]
    return transform.forward(rv, *rv.owner.inputs) if transform else rv


def prior_points(
    target: PyMCTarget, rvs: Sequence[Any], count: int, rng: np.random.Generator
) -> Array:
    """`(point, column)` draws of these variables. A column that has none is NaN."""
    model, x = target.model, np.full((count, target.dim), np.nan)
    flat = [rv for rv in model.free_RVs if is_flat(rv)]
    drawable = [rv for rv in rvs if set(ancestors([rv])).isdisjoint(flat)]
    with suppress(Exception):  # a simulator may be missing, or refuse extreme parents
        outputs = [unconstrained(model, rv).ravel() for rv in drawable]
        drawn = pm.draw(outputs, count, rng, mode=INTERPRETED)
        for rv, values in zip(drawable, drawn, strict=True):
            x[:, target.columns([rv.name])] = values
    return np.where(np.isfinite(x), x, np.nan)
