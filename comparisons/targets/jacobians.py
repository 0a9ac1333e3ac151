"""Measure a transform's Jacobian by differences, and hold its `log_jac_det` to that."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytensor.tensor as pt

from ..common.types import Array
from .with_pymc import PyMCTarget

POINTS = 6
STEP = 1e-4
TOLERANCE = 1e-5  # of the log Jacobian, for each coordinate's square root
MAX_COUPLED = 1000  # coordinates that a transform ties together


class TooLarge(Exception):
    """The argument says why."""


class Fault(NamedTuple):
    size: float
    text: str


def is_shipped(transform: Any) -> bool:
    parts = getattr(transform, "transform_list", [])
    return type(transform).__module__.startswith("pymc.") and all(map(is_shipped, parts))


def fault(target: PyMCTarget, rv: Any) -> Fault | None:
    """A constant in the log Jacobian changes no posterior, and is allowed."""
    model = target.model
    transform, value = model.rvs_to_transforms[rv], model.rvs_to_values[rv]
    stated = pt.as_tensor(transform.log_jac_det(value, *rv.owner.inputs)).sum()
    again = transform.backward(transform.forward(rv, *rv.owner.inputs), *rv.owner.inputs)
    own, *others = model.replace_rvs_by_values([rv, stated, again])
    backward, rest = target.function([own]), target.function(others)

    rng = np.random.default_rng(0)
    x = target.initial + ~target.discrete * rng.uniform(-1, 1, (POINTS, target.dim))
    claimed, returned = rest(x)
    columns = target.columns([rv.name]).reshape(target.shape_of(value))
    coarse, fine = (
        np.array([_log_volumes(lambda y: backward(y)[0], at, columns, step) for at in x])
        for step in (STEP, STEP / 3)
    )
    known = np.isfinite(fine).all(1)
    if known.sum() < 2:
        raise TooLarge("its Jacobian is singular, or cannot be computed")
    slack = TOLERANCE * columns.size**0.5 + 10 * np.abs(coarse - fine)[known].max()
    gap = float(np.ptp((fine - claimed[:, None])[known], axis=0).min())
    if not gap <= slack:
        text = f"The transform and the Jacobian of {rv.name} disagree: "
        return Fault(gap, text + _how(claimed[known], fine[known, 0], gap))
    values = backward(x)[0][known]
    drift = float(np.max(np.abs(returned[known] - values) / (np.abs(values) + values.std())))
    if not drift < 1e-5:
        return Fault(
            drift,
            f"The transform of {rv.name} and its inverse disagree: `forward` does not "
            "undo `backward`",
        )
    return None


def _how(claimed: Array, true: Array, gap: float) -> str:
    for times, slip in ((0, "is left out"), (2, "is counted twice"), (-1, "has the wrong sign")):
        if np.ptp(claimed - times * true) < gap / 1000:
            return f"the Jacobian {slip}"
    return f"`log_jac_det` strays from the measured one by {gap:.3g}"


def _log_volumes(
    backward: Callable[[Array], Array], x: Array, columns: Array, step: float
) -> Array:
    """With more outputs than inputs, a density may be stated on their surface, or on the first of
    them that are free. This gives both."""
    blocks = _blocks(backward, x, columns, step)
    if not np.isfinite(blocks).all():
        return np.full(2, np.nan)
    surface = np.log(np.abs(np.diagonal(np.linalg.qr(blocks, mode="r"), axis1=1, axis2=2))).sum()
    size = blocks.shape[2]
    free = _first_free(blocks[0]) if blocks.shape[1] > size else list(range(size))
    return np.array(
        [surface, np.linalg.slogdet(blocks[:, free])[1].sum() if len(free) == size else np.nan]
    )


def _blocks(backward: Callable[[Array], Array], x: Array, columns: Array, step: float) -> Array:
    """`(batch, output, input)`, with as many leading axes in the batch as are independent."""

    def slopes(directions: Array) -> Array:
        ahead, behind = backward(x + step * directions), backward(x - step * directions)
        return (ahead - behind).reshape(len(directions), -1) / (2 * step)

    mixed = np.zeros((1, len(x)))
    mixed[0, columns] = np.random.default_rng(0).uniform(-1, 1, columns.shape)
    wanted = slopes(mixed)[0]
    for axes in reversed(range(columns.ndim + 1)):
        groups = columns.reshape(np.prod(columns.shape[:axes], dtype=int), -1)
        if groups.shape[1] > MAX_COUPLED:
            break
        if len(wanted) % len(groups):
            continue
        directions = np.zeros((groups.shape[1], len(x)))
        directions[np.arange(groups.shape[1]), groups] = 1
        blocks = slopes(directions).T.reshape(len(groups), -1, groups.shape[1])
        found = (blocks @ mixed[0, groups, None]).ravel()
        if axes == 0 or np.allclose(found, wanted, rtol=1e-3, atol=1e-5 * np.abs(wanted).max()):
            return blocks
    raise TooLarge(f"it ties together over {MAX_COUPLED:,} coordinates")


def _first_free(jacobian: Array) -> list[int]:
    """The rows that do not follow from earlier ones."""
    rows, rest = [], jacobian.copy()
    for i, row in enumerate(rest):
        if np.linalg.norm(row) > 1e-5 * np.linalg.norm(jacobian[i]) + 1e-10:
            rows.append(i)
            rest[i + 1 :] -= np.outer(rest[i + 1 :] @ row, row) / (row @ row)
    return rows
