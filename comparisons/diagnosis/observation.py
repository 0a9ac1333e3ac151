"""One run's draws, reduced to the evidence and to the summaries that a result shows."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..cases.reference import PERCENTILES, Reference
from ..common.types import Array, Values
from ..draws.record import Draws
from ..stats.evidence import Evidence, Past, gather
from ..stats.tally import MAX_GROUPS
from ..stats.weights import Weights
from .rounding.restore import Rounding

CHUNK_VALUES = 1 << 18
MAX_RANKED = 500_000  # ranking more values than this would take longer than the check
KEPT_DRAWS = 400


@dataclass(frozen=True)
class Observation:
    """Observations of independent runs add. Arrays have one column for each label."""

    reference: Reference
    evidence: Evidence
    #: Sampled percentiles, weighted by the number of draws.
    percentile_sums: Array
    #: ArviZ's figures: the R-hat of the longest run, and the ESS of all the runs.
    r_hat: Array
    ess: Array
    #: Σ over chains of (length × squared error of the chain's mean, in sds), and how many chains.
    chain_errors: Array
    chains: int
    #: A few draws of the longest run, and its root mean square error as it went.
    kept: Array
    trail: Array
    coupled: bool
    rounding: Rounding | None

    def __add__(self, other: "Observation") -> "Observation":
        longest = max(other, self, key=lambda run: run.trail[0, -1])
        return Observation(
            self.reference,
            self.evidence + other.evidence,
            self.percentile_sums + other.percentile_sums,
            longest.r_hat,
            self.ess + other.ess,
            self.chain_errors + other.chain_errors,
            self.chains + other.chains,
            longest.kept,
            longest.trail,
            self.coupled or other.coupled,
            max(self, other, key=lambda run: run.evidence.blur).rounding,
        )

    @property
    def percentiles(self) -> Array:
        return self.percentile_sums / self.evidence.n


def observe(
    reference: Reference,
    given: Draws,
    rng: np.random.Generator,
    past: Past | None = None,
    rounding: Rounding | None = None,
    weights: Weights | None = None,
    plain: Draws | None = None,
) -> Observation:
    """Of draws that are all possible, and in time order.

    `rounding` is what `rounding.restore` said of them. With `weights`, the summaries come from
    `plain`, which is an equally weighted resample.
    """
    chains, length = given.shape
    independent, plain = given.particles, given if plain is None else plain
    n, p = chains * length, len(reference.labels)
    rows, plain_rows = _row_reader(given), _row_reader(plain)

    step, z = max(CHUNK_VALUES // p, 1), None
    for start in range(0, n, step):
        part = reference.whiten(rows(slice(start, start + step)), rng)
        z = np.empty((n, part.shape[1]), np.float32) if z is None else z
        # Only overflow is left to give NaN here, and it means a wild draw.
        z[start : start + step] = np.fmax(np.fmin(part, 1e6), -1e6)
    assert z is not None

    ranked = n * p <= MAX_RANKED
    as_chains = not independent and weights is None
    parts = [_summarise(block, ranked, as_chains) for block in _column_blocks(plain.named, n)]
    percentiles, r_hat, ess, chain_means, frozen, running = (
        np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True)
    )
    still = np.flatnonzero(frozen & ~reference.discrete & ~reference.fixed)
    marginals = reference.marginals
    evidence = gather(
        z.reshape(math.gcd(n, MAX_GROUPS) if independent else chains, -1, z.shape[1]),
        marginals,
        lambda which: reference.columns(rows(which)),
        past or Past(),
        frozen=int(still[0]) if len(still) else None,
        independent=independent,
        weights=weights,
    )
    ess = evidence.tallies["x"].ess if weights else ess

    evidence = replace(evidence, blur=rounding.blur if rounding else 0.0)

    def squared_error(means: Array) -> Array:
        return np.clip((means - marginals.centre) / marginals.scale, -1e7, 1e7) ** 2

    judged = marginals.light if marginals.light.any() else slice(None)
    trail = np.stack([_stops(length) * chains, np.sqrt(squared_error(running)[:, judged].mean(1))])
    kept = reference.columns(plain_rows(np.linspace(0, n - 1, min(n, KEPT_DRAWS)).astype(int)))
    errors = length * squared_error(chain_means).sum(0)
    return Observation(
        reference,
        evidence,
        n * percentiles,
        r_hat,
        ess,
        errors,
        chains,
        kept,
        trail,
        given.coupled,
        rounding,
    )


def _row_reader(draws: Draws) -> Callable[[Any], Values]:
    flat = {name: x.reshape(draws.size, *x.shape[2:]) for name, x in draws.named.items()}
    return lambda which: {name: x[which] for name, x in flat.items()}


def _column_blocks(draws: Values, n: int) -> Any:
    """`(column, chain, draw)` copies of a few columns at a time."""
    step = max(CHUNK_VALUES // n, 1)
    for x in draws.values():
        x = x.reshape(*x.shape[:2], -1)
        for start in range(0, x.shape[2], step):
            yield np.array(np.moveaxis(x[..., start : start + step], 2, 0), order="C")


def _stops(length: int) -> Array:
    return np.unique(np.geomspace(min(10, length), length, 16).round().astype(int))


def _summarise(x: Array, ranked: bool, as_chains: bool) -> tuple[Array, ...]:
    """Of `(column, chain, draw)`, which is then overwritten. Columns come last in each output."""
    columns, chains, length = x.shape
    with np.errstate(all="ignore"):
        moves = np.count_nonzero(x[..., 1:] != x[..., :-1], axis=2).min(1)
        frozen = (moves < min(length / 100, 10)) & (length > 1) & as_chains
        stops = _stops(length)
        running = (x.mean(1).cumsum(1)[:, stops - 1] / stops).T
        chain_means = x.mean(2).T
        r_hat, ess = np.full((2, columns), np.nan)
        if length >= 8 and as_chains:
            r_hat, ess = _arviz(x, ranked)
    ess[frozen] = np.nan  # ArviZ would credit a constant chain with its full length
    ordered = x.reshape(columns, -1)
    ordered.sort()
    # The mean of the two nearest order statistics, so that pooling runs adds no bias.
    position = PERCENTILES * (chains * length - 1)
    low, high = (ordered[:, side(position).astype(int)].T for side in (np.floor, np.ceil))
    return low / 2 + high / 2, r_hat, ess, chain_means, frozen, running


def _arviz(x: Array, ranked: bool) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from arviz_stats.base import array_stats

        r_hat = np.full(len(x), np.nan)
        if x.shape[1] > 1:
            r_hat = array_stats.rhat(x, method="rank" if ranked else "split")
        return np.array([r_hat, array_stats.ess(x, method="bulk" if ranked else "mean")])
