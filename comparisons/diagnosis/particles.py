"""Put weighted, resampled or sorted draws in an order that can be read as time.

Repeats are moved side by side, as those of a Markov chain are, and sorted rows are shuffled. The
estimate of Monte Carlo error then needs no second form.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import optimize, stats

from ..cases.reference import Reference
from ..common.types import Array, Values
from ..draws.record import Draws
from ..stats.weights import Weights
from .repeats import Repeats, are_copied_chains

NEGLIGIBLE = 1e-10  # of the mean weight. Such a draw may lie anywhere, even outside the support
SORT_ROWS = (100, 250)  # the least and the most that show whether a chain is sorted
SORT_CHAINS = 4
STACKED = (1, 8, 64)  # each end is this part of a chain
TREND = 0.5  # the share of the ranks' variance that a steady rise explains, in sorted rows
MEMORY = 0.3  # the correlation between neighbours that may be left. A slow chain has more
MAX_COUNT = 1e6  # past this, every ratio of weights looks whole


def relative_weights(draws: Draws) -> Array:
    """For each row, with 1 for the largest, and 0 for those that are negligible."""
    if draws.log_weights is None:
        return np.ones(draws.size)
    weights = np.exp(draws.log_weights - draws.log_weights.max()).ravel()
    return np.where(weights > NEGLIGIBLE * weights.mean(), weights, 0)


def with_stand_ins(draws: Draws, live: Array, rng: np.random.Generator) -> Draws:
    """Rows without weight take the values of other rows, and stay without."""
    if live.all():
        return draws
    rows = np.arange(draws.size)
    rows[~live] = rng.choice(rows[live], np.count_nonzero(~live))
    return replace(draws.rows(rows.reshape(draws.shape)), log_weights=draws.log_weights)


def arrange(
    reference: Reference, draws: Draws, weights: Array, repeats: Repeats, rng: np.random.Generator
) -> tuple[Draws, Weights | None]:
    """Chains in time order are left as they are, with no weights."""
    length, first = draws.shape[1], repeats.first
    new_points = (weights > 0) & (first == np.arange(draws.size))
    sorted_by = _sorted_by(reference, draws, new_points)
    resampled = repeats.scattered and not are_copied_chains(repeats, length)
    if not (sorted_by or resampled) and weights.min() == 1:
        return draws, None

    place = np.arange(draws.size)
    if sorted_by:
        place = first // length + rng.random(draws.size)[first]
    elif resampled:
        # Repeats gather at any one of their rows. The first would be earlier for heavier ones.
        shuffled = rng.permutation(draws.size)
        place[first[shuffled]] = shuffled
        place = place[first]
    order = np.argsort(place, kind="stable")
    mixes_chains = bool(np.any(order // length != np.arange(draws.size) // length))
    draws = replace(draws.rows(order.reshape(draws.shape)), coupled=draws.coupled or mixes_chains)

    log_likelihood = None
    if sorted_by or resampled or not _are_counts(weights):
        height = reference.heights[sorted_by or "likelihood"]
        log_likelihood = np.nan_to_num(height(draws.parameters), posinf=0, neginf=0).ravel()
    particle = np.unique_inverse(first[order]).inverse_indices
    return draws, Weights.of(weights[order].reshape(draws.shape), particle, log_likelihood, rng)


def equally_weighted(draws: Draws, weights: Weights | None, rng: np.random.Generator) -> Draws:
    """By systematic resampling, which keeps their order. For summaries, and never for a verdict."""
    if weights is None:
        return draws
    rows = np.searchsorted(weights.values.cumsum(), np.arange(draws.size) + rng.random(), "right")
    last = np.flatnonzero(weights.values)[-1]
    return replace(draws.rows(np.minimum(rows, last).reshape(draws.shape)), log_weights=None)


def _are_counts(weights: Array) -> bool:
    counts = weights / weights[weights > 0].min()
    return bool(counts.max() < MAX_COUNT and np.abs(counts - counts.round()).max() < 1e-6)


def _sorted_by(reference: Reference, draws: Draws, usable: Array) -> str | None:
    """The height that each chain rises or falls by, if there is one.

    A chain may be several such runs, one after another. Then both of its ends are sorted.
    """
    least, most = SORT_ROWS
    usable = usable.reshape(draws.shape)
    chains = np.flatnonzero(usable.sum(1) >= least)[:SORT_CHAINS]

    def ends(parts: int) -> Iterator[Values]:
        for chain in chains:
            rows = np.flatnonzero(usable[chain])
            count = max(len(rows) // parts, least)
            for end in (rows[:count], rows[-count:]):
                some = end[:: -(-count // most)]
                yield {name: x[chain, some] for name, x in draws.parameters.items()}

    for parts in STACKED if len(chains) else ():
        for name, height in reference.heights.items():
            if all(_is_sorted(height(rows)) for rows in ends(parts)):
                return name
    return None


def _is_sorted(heights: Array) -> bool:
    """Wholly, or shell by shell with the rows of a shell in any order."""
    ranks = stats.rankdata(heights) - (len(heights) + 1) / 2
    rising = ranks @ np.arange(len(ranks)) > 0
    left = ranks - optimize.isotonic_regression(ranks, increasing=rising).x
    unexplained = left @ left
    trending = unexplained < (1 - TREND) * (ranks @ ranks)
    return bool(trending and left[1:] @ left[:-1] <= MEMORY * unexplained)
