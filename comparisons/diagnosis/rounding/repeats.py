"""Restore whole chains, so that the repeats which are a sampler's own stay repeats."""

from collections.abc import Iterator

import numpy as np

from ...common.types import Array
from ...draws.record import NEW
from .cells import Cells, column_slices

CHUNK_VALUES = 1 << 16  # cells are restored this many at a time, which bounds the memory
REPEAT_ODDS = 2  # repeats are a chain's own when their odds are this many times those of chance


def restore_chains(cells: Cells, stored: Array, proposals: int) -> Array:
    """Of `(chain, draw, column)`. A run of repeated parameters is restored as one draw."""
    chains, length, width = stored.shape
    parameters = ~cells.reference.is_new
    exact = cells.grid.round(cells.exact)
    same, chance = _same_as_last(stored), _same_as_last(exact[None])[0]
    repeats = _beyond_chance(same, chance).reshape(-1, width)
    all_same = np.asarray(same[..., parameters].all(-1))
    follows = _beyond_chance(all_same, chance[:, parameters].all(-1))
    stored, follows = stored.reshape(-1, width), follows.ravel()
    heads = np.flatnonzero(~follows)
    ends = np.append(heads, len(stored))
    points, gentle = np.empty_like(stored), np.zeros(len(stored), bool)
    for part in _chunks(len(heads), width):
        rows = slice(ends[part.start], ends[part.stop])
        points[rows], gentle[rows] = _runs(cells, stored[rows], follows[rows], proposals)

    # A sampler that moves one value at a time repeats the others.
    for name, columns in column_slices(cells.reference):
        kept = repeats[:, columns] & gentle[:, None]
        if name != NEW:
            kept |= follows[:, None]
        if cells.reference.supports[name].rules:
            kept &= kept.all(1, keepdims=True)
        if kept.any():
            source = np.maximum.accumulate(np.where(kept, 0, np.arange(len(kept))[:, None]))
            points[:, columns] = np.take_along_axis(points[:, columns], source, axis=0)
    return points.reshape(chains, length, width)


def _runs(cells: Cells, stored: Array, follows: Array, proposals: int) -> tuple[Array, Array]:
    """Points for whole runs, and which draws have a gentle cell.

    Each draw of a run has predictions of its own, and all of them bear on its parameters.
    """
    run, is_new = np.cumsum(~follows) - 1, cells.reference.is_new
    later, later_run = stored[follows], run[follows]

    def density(x: Array, runs: Array) -> Array:
        log_density = cells.log_density(x)
        wanted = np.isin(later_run, runs)
        if cells.reference.predictive and wanted.any():
            owner = np.searchsorted(runs, later_run[wanted])
            each = cells.log_likelihood(np.where(is_new, later[wanted], x[owner]))
            log_density += np.bincount(owner, np.where(np.isfinite(each), each, 0), len(x))
        return log_density

    heads = stored[~follows]
    placed = cells.place(heads, *cells.box(heads), density, proposals)
    points = placed.points[run]
    if cells.reference.predictive and follows.any():
        later = np.where(is_new, later, points[follows])
        low, high = (np.where(is_new, end, later) for end in cells.box(later))
        points[follows] = cells.place(later, low, high, cells.log_density, proposals).points
        points[follows] = np.where(is_new, points[follows], later)
    return points, placed.gentle[run]


def _chunks(count: int, width: int) -> Iterator[slice]:
    step = max(CHUNK_VALUES // width, 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _same_as_last(x: Array) -> Array:
    same = np.zeros(x.shape, bool)
    same[:, 1:] = x[:, 1:] == x[:, :-1]
    return same


def _beyond_chance(same: Array, by_chance: Array) -> Array:
    """The repeats of those chains that have more of them than rounded exact draws do."""
    rate = same.sum(1, keepdims=True) / max(same.shape[1] - 1, 1)
    chance = by_chance[1:].mean(0)
    return same & (rate * (1 - chance) > REPEAT_ODDS * chance * (1 - rate))
