"""Invert a smooth map numerically, for each row of a batch. Only some columns of x are free."""

from collections.abc import Callable

import numpy as np
from scipy import differentiate

from ..common.types import Array

Map = Callable[[Array], Array]

STEP = 2e-3  # truncation and rounding errors are both near 1e-12 here
BATCH_VALUES = 1 << 20  # SciPy steps every column of a batch at once


def jacobian(f: Map, x: Array, columns: Array) -> Array:
    """`(row, output, column)`, from five-point differences."""

    def for_rows(rows: Array) -> Array:
        steps = STEP * (1 + np.abs(rows[:, columns]) / 100)

        def shifted(by: Array) -> Array:
            """All rows move `by` the same `(column, ...)` numbers of steps."""
            moves = by.reshape(len(columns), -1).T
            points = np.tile(rows, (len(moves), 1, 1))
            points[..., columns] += moves[:, None] * steps
            outputs = f(points.reshape(-1, x.shape[1])).reshape(len(moves), -1)
            return outputs.T.reshape(-1, *by.shape[1:])

        origin = np.zeros(len(columns))
        per_step = differentiate.jacobian(shifted, origin, order=4, maxiter=1, initial_step=1).df
        return per_step.reshape(len(rows), -1, len(columns)) / steps[:, None]

    batch = max(BATCH_VALUES // (len(columns) * x.shape[1]), 1)
    slopes = np.concatenate([for_rows(x[i : i + batch]) for i in range(0, len(x), batch)])
    return np.nan_to_num(slopes, posinf=0, neginf=0)


def solve(f: Map, x: Array, columns: Array, wanted: Array) -> Array:
    """x with f(x) = wanted, by damped Gauss-Newton from the given x. NaN where there is none."""
    x, todo, gap = x.copy(), np.arange(len(x)), wanted - f(x)
    enough = 1e-9 * (np.abs(wanted) + 1e-3 * np.median(np.abs(wanted), axis=0))
    for _ in range(60):
        todo = todo[np.any(np.abs(gap[todo]) > 1e-15 * np.abs(wanted[todo]), axis=1)]
        if len(todo) == 0:
            break
        step = (np.linalg.pinv(jacobian(f, x[todo], columns)) @ gap[todo, :, None])[..., 0]
        trying, before = todo, (gap[todo] ** 2).sum(1)
        for _ in range(60):
            moved = x[trying]
            moved[:, columns] += step
            new_gap = wanted[trying] - f(moved)
            better = (new_gap**2).sum(1) < (gap[trying] ** 2).sum(1)
            x[trying[better]], gap[trying[better]] = moved[better], new_gap[better]
            again = ~better & np.any(np.abs(gap[trying]) > enough[trying], axis=1)
            trying, step = trying[again], step[again] / 2
            if len(trying) == 0:
                break
        todo = todo[(gap[todo] ** 2).sum(1) < before]
    x[~np.all(np.abs(gap) <= enough, axis=1)] = np.nan
    return x
