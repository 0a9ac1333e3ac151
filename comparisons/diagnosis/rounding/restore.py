"""Allow for rounding, and say how much it could hide.

That is measured on exact draws that are rounded alike.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....analytic.core.supports import REAL
from ...cases.reference import Reference
from ...common.types import Array
from ...draws.record import NEW, Draws
from .cells import MAX_PROPOSALS, MAX_UNSETTLED, Cells, all_per_row, named_views
from .repeats import restore_chains

PILOT_VALUES = 1 << 15  # bounds the cost of the exact draws
PILOT_DRAWS = (64, 4096)  # least and most; the least gives a blur to within 10%
NEGLIGIBLE = 5e-4  # a blur that shows only in about 10⁸ draws
CLEAR = 100  # cells from the edge of a support, past which such a blur holds for each draw


class Rounding(NamedTuple):
    #: Such as "6 decimals".
    description: str
    #: The largest error in a mean or an sd that the rounding could hide, in exact sds.
    #: Infinite where the draws could not be restored faithfully.
    blur: float
    #: Where that is.
    variable: str


def restore(
    reference: Reference, draws: Draws, rng: np.random.Generator
) -> tuple[Draws, Rounding | None]:
    """Move each rounded draw to a random point of its cell, distributed as the posterior is there.

    Values that are not finite, or whose cell misses the support, stay as they are.
    """
    precision = draws.precision(reference.continuous)
    if precision is None:
        return draws, None

    size = int(np.clip(PILOT_VALUES // len(reference.labels), *PILOT_DRAWS))
    exact = reference.columns(reference.sample((size,), rng))
    with np.errstate(all="ignore"):
        cells = Cells(reference, precision.grid(reference.shapes), exact, rng)
        rounding = Rounding(precision.description, *_blur(cells))
        if rounding.blur >= NEGLIGIBLE:
            proposals = MAX_PROPOSALS if np.isfinite(rounding.blur) else 0
            points = restore_chains(cells, reference.columns(draws.named), proposals)
        elif (close := _near_an_edge(cells, draws)).any():
            points = np.array(reference.columns(draws.named), float)
            points[close] = restore_chains(cells, points[close][None], MAX_PROPOSALS)[0]
        else:
            return draws, rounding

    values = named_views(reference, points)
    values = draws.named | {name: values[name] for name in reference.continuous}
    parameters = {name: values[name] for name in draws.parameters}
    return replace(draws, parameters=parameters, predictions=values.get(NEW)), rounding


def _blur(cells: Cells) -> tuple[float, str]:
    """The largest error that could hide in the cells, and where.

    Every value could move unseen by half its cell, which is 3/2 of the mean distance between
    two points of a flat cell. That gives the size of a cell in whitened coordinates.
    """
    reference, stored = cells.reference, cells.grid.round(cells.exact)
    low, high = cells.grid.cells(stored)
    placed = cells.place(stored, *cells.box(stored), cells.log_density, MAX_PROPOSALS)

    blurs = np.nan_to_num(_root_mean_square(high - low) / 2 / reference.sd)
    names = reference.labels
    if not cells.possible(placed.points).all():
        return np.inf, names[blurs.argmax()]
    z = _whiten(cells, cells.exact)
    half_cells = 3 / 2 * np.abs(_whiten(cells, placed.points) - z)
    in_mean, in_sd = half_cells.mean(0), (np.abs(z) * half_cells).mean(0)
    blurs = np.append(blurs, np.maximum(in_mean, in_sd))
    names = names + reference.coordinates
    faithful = placed.misplaced.mean() <= MAX_UNSETTLED and not np.isnan(blurs).any()
    return float(blurs.max()) if faithful else np.inf, names[blurs.argmax()]


def _near_an_edge(cells: Cells, draws: Draws) -> Array:
    """Which draws are so near the edge of a support that even their last digit can matter."""
    close = np.zeros(draws.size, bool)
    bounded = {k: s for k, s in cells.reference.supports.items() if s != REAL and not s.discrete}
    if bounded:
        largest = {k: np.fmax.reduce(np.abs(x), axis=(0, 1)) for k, x in draws.named.items()}
        widest = cells.grid.spacing(cells.reference.columns(largest)).max()
        for name, support in bounded.items():
            x = draws.named[name].reshape(draws.size, *cells.reference.shapes[name])
            close |= ~(
                all_per_row(support.contains(x)) & all_per_row(support.margin(x) > CLEAR * widest)
            )
    return close.reshape(draws.shape)


def _whiten(cells: Cells, x: Array) -> Array:
    # The same ties each time: a discrete variable that stays put must look the same.
    return cells.reference.whiten(named_views(cells.reference, x), np.random.default_rng(0))


def _root_mean_square(x: Array) -> Array:
    return np.sqrt(np.mean(x**2, axis=0))
