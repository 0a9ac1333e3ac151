"""Rows that repeat an earlier one. However far apart they stand, they are one particle."""

from typing import NamedTuple

import numpy as np

from ..cases.reference import Reference
from ..common.types import Array, Values
from ..draws.record import Draws

MIN_SHARE = 0.005  # of the rows. Fewer repeats than this change no error bar
MIN_REPEATS = 10  # and fewer than this may be chance, in a short run
ATOMS = 4  # two walls, a starting point, and one to spare
CHANCE_MARGIN = 1.25  # rounded values repeat by chance, and those of a slow chain a little more
CHANCE_ERRORS = 5  # standard errors in the count of such pairs
CHANCE_DRAWS = 20_000  # exact draws that are rounded alike, to measure that chance


class Repeats(NamedTuple):
    #: For each row, the number of the first row that it repeats, or its own.
    first: Array
    #: Are there repeats that are not neighbours, as resampling leaves them?
    scattered: bool


def find(reference: Reference, draws: Draws, live: Array, rng: np.random.Generator) -> Repeats:
    """Among the `live` rows of draws as they were stored. Predictions do not count."""
    marks, rows = _fingerprints(draws.parameters), np.arange(draws.size)
    starts = np.append(True, marks[1:] != marks[:-1]) | ~live | ~np.roll(live, 1)
    starts[:: draws.shape[1]] = True
    first = np.maximum.accumulate(np.where(starts, rows, 0))
    heads = np.flatnonzero(starts & live)
    counts = _without_atoms(np.unique_counts(marks[heads]).counts)
    if counts.sum() - len(counts) < max(MIN_SHARE * len(heads), MIN_REPEATS):
        return Repeats(first, False)
    by_chance = _chance(reference, draws, rng) * len(heads) ** 2 / 2
    if _pairs(counts) <= CHANCE_MARGIN * by_chance + CHANCE_ERRORS * by_chance**0.5:
        return Repeats(first, False)
    _, earliest, which = np.unique(marks[heads], return_index=True, return_inverse=True)
    origin = rows.copy()
    origin[heads] = heads[earliest[which]]
    return Repeats(origin[first], True)


def are_copied_chains(repeats: Repeats, length: int) -> bool:
    """Do most repeats stand at the same step of another chain? That is shared randomness."""
    by_chain = repeats.first.reshape(-1, length)
    of_another = by_chain // length != np.arange(len(by_chain))[:, None]
    in_step = np.diff(np.sort(by_chain, axis=0), axis=0) == 0
    return bool(in_step.sum() > of_another.sum() / 2)


def _without_atoms(counts: Array) -> Array:
    """A few values that keep coming back, among others that do not, are a fault such as clipping.
    Resampling repeats many values, or leaves next to no others."""
    if len(counts) <= ATOMS or counts.max() == 1:
        return counts
    rest = np.partition(counts, -ATOMS)[:-ATOMS]
    return rest if rest.sum() > counts.sum() / 2 else counts


def _fingerprints(values: Values) -> Array:
    """A 64-bit hash of each `(chain, draw)`."""
    rng, marks = np.random.default_rng(0), np.uint64(0)
    for x in values.values():
        bits = np.ascontiguousarray(x, float).reshape(x.shape[0] * x.shape[1], -1).view(np.uint64)
        odd = rng.integers(2**63, size=(2, bits.shape[1]), dtype=np.uint64) * 2 + 1
        # Short numbers end in zero bits, so the upper halves are also added on their own.
        marks = marks + bits @ odd[0] + np.einsum("nk,k->n", bits.view(np.uint32)[:, 1::2], odd[1])
    return np.asarray(marks)


def _pairs(counts: Array) -> float:
    """How many pairs are equal, from the count of each value."""
    return float(counts @ (counts - 1) / 2)


def _chance(reference: Reference, draws: Draws, rng: np.random.Generator) -> float:
    """That two exact draws are equal, once they are stored as these were."""
    size = min(draws.size, CHANCE_DRAWS)
    exact = reference.columns(reference.sample((size,), rng))
    if precision := draws.precision(reference.continuous):
        exact = precision.grid(reference.shapes).round(exact)
    marks = _fingerprints({"": exact[None, :, ~reference.is_new]})
    return _pairs(np.unique_counts(marks).counts) / (size**2 / 2)
