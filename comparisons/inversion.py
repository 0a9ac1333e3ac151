"""Invert a smooth map numerically, for each row of a batch. Only some columns of x are free."""

from collections.abc import Callable

import numpy as np

from ..analytic.arguments import Array

Map = Callable[[Array], Array]


def jacobian(f: Map, x: Array, columns: Array) -> Array:
    """`(row, output, column)`, from five-point differences."""
    slopes = []
    for column in columns:
        step = np.zeros_like(x)
        step[:, column] = 1e-3 + 1e-5 * np.abs(x[:, column])
        near, far = (f(x + k * step) - f(x - k * step) for k in (1, 2))
        slopes.append((8 * near - far) / (12 * step[:, column, None]))
    return np.nan_to_num(np.stack(slopes, axis=-1), posinf=0, neginf=0)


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
