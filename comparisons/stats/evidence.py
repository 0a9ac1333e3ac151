"""Everything that the tests need from a run, in a size that does not grow with the draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from ..common.types import Array
from . import directions, run_features
from .directions import Products
from .tally import Tally, sum_blocks
from .tests import TESTS
from .weights import Spread, Weights

_MOMENTS = ("mean", "scale", "slowest", "x", "x2")

CHANCE_TAU = 4  # among hundreds of independent coordinates, one may seem as slow as this
WILD_SDS = 6  # one right value in 500 million is further out
LEVELS = np.array([0.05, 0.5, 0.95])


class Marginals(NamedTuple):
    """The exact summaries of p scalar variables, on the user's own scale."""

    #: The mean and sd; or, where they do not exist, stand-ins made of quantiles.
    centre: Array
    scale: Array
    #: `(len(LEVELS), p)`.
    quantiles: Array
    #: Which quantiles have exactly their level of the mass below them.
    continuous: Array
    #: Which variables have tails light enough for a sample sd to settle.
    light: Array

    def features(self, x: Array) -> dict[str, Array]:
        standard = np.clip((x - self.centre) / self.scale, -1e7, 1e7).astype(np.float32)
        weight = (self.continuous / np.sqrt(LEVELS * (1 - LEVELS))[:, None]).astype(np.float32)
        below: Array = (x[:, None, :] <= self.quantiles) - LEVELS[:, None].astype(np.float32)
        below *= weight
        return {"x": standard, "x2": standard * standard - 1, "quantile": below.reshape(len(x), -1)}


class Wild(NamedTuple):
    """The whitened value that is furthest out, and how many draws are past `WILD_SDS`."""

    size: float
    coordinate: int
    draws: int


@dataclass(frozen=True)
class Evidence:
    """Evidence from independent runs adds."""

    #: For each test, for the user's variables, and for the slowest direction.
    tallies: dict[str, Tally]
    products: Products
    wild: Wild
    #: For each coordinate, the correlation between chains, summed over the draws.
    shared: Array
    #: The coordinate that has most to do with the slowest direction.
    slowest: int
    #: A variable that never moved in some chain.
    frozen: int | None
    marginals: Marginals
    weights: Spread
    #: An error of up to this many sds could hide in the rounding of the draws.
    blur: float = 0.0

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(
            {name: tally + other.tallies[name] for name, tally in self.tallies.items()},
            self.products + other.products,
            max(self.wild, other.wild)._replace(draws=self.wild.draws + other.wild.draws),
            self.shared + other.shared,
            other.slowest,
            other.frozen if self.frozen is None else self.frozen,
            self.marginals,
            self.weights.pooled(other.weights),
            max(self.blur, other.blur),
        )

    @property
    def n(self) -> int:
        return self.tallies["mean"].n

    @property
    def dim(self) -> int:
        return len(self.tallies["mean"])

    @property
    def unmixed(self) -> bool:
        """Then more chains reduce the error, where longer ones may not."""
        return _unmixed(self.tallies["mean"]) or _unmixed(self.tallies["scale"])


class Past(NamedTuple):
    """What a run's features may be chosen from: earlier runs, and its own earlier draws."""

    products: Products | None = None
    own_draws: bool = True


def gather(
    z: Array,
    marginals: Marginals,
    values: Callable[[slice], Array],
    past: Past,
    *,
    frozen: int | None = None,
    independent: bool = False,
    weights: Weights | None = None,
) -> Evidence:
    """Reduce whitened draws `(chain, draw, d)`.

    `values(rows)` gives the same draws on the user's scale, and `marginals` describes them.
    `independent` says that the draws are so by construction, and need no error estimate.
    """
    z = np.ascontiguousarray(z, np.float32)
    chains, draws, d = z.shape
    tests = {name: test for name, test in TESTS.items() if d >= test.min_dim}
    flat, groups = z.reshape(-1, d), directions.groups(d)
    slow = [directions.slowest(z[..., group]) for group in groups]

    def all_features(rows: slice) -> dict[str, Array]:
        along = np.column_stack([flat[rows, g] @ v for g, v in zip(groups, slow, strict=True)])
        tested = {name: test.of_draw(flat[rows]) for name, test in tests.items() if test.of_draw}
        return tested | marginals.features(values(rows)) | {"slowest": along}

    blocks = sum_blocks(all_features, chains, draws, weights)
    tallies = {k: blocks.pop(k).tally(independent=independent) for k in _MOMENTS}
    tallies["slowest"] = replace(tallies["slowest"], fixed=False)
    # A chain that has not yet reached the tails shows no autocorrelation there.
    square_tau = np.maximum(chains * draws / tallies["scale"].ess[:d], 1)
    for name in list(blocks):
        each = len(blocks[name].squares) // d
        floor = np.repeat(square_tau, each) if name in tests and each else 1
        tallies[name] = blocks.pop(name).tally(floor, independent)

    longest_tau = chains * draws / min(tallies[k].ess.min() for k in ("mean", "scale", "slowest"))
    learns = past.own_draws and d > 1 and not _unmixed(tallies["mean"])
    gap, w = int(longest_tau + 1) if learns else None, weights.values if weights else None
    folds, products = directions.folds(z, w, gap, past.products)
    whole = run_features.Chains(z, folds, independent, weights)
    tallies |= {name: test.of_run(whole) for name, test in tests.items() if test.of_run}

    worst = int(tallies["slowest"].ess.argmin())
    return Evidence(
        tallies,
        products,
        _wild(flat if w is None else _discounted(flat, w)),
        whole.cross_products.sum(0) / max(chains - 1, 1),
        groups[worst].start + int(np.abs(slow[worst]).argmax()),
        frozen,
        marginals,
        weights.spread if weights else Spread(),
    )


def _discounted(z: Array, weights: Array) -> Array:
    """A draw of weight w < 1 is made 1/w times as often, so it is as wild as one that is nearer."""
    with np.errstate(divide="ignore"):
        log_rarity = np.log(np.minimum(weights, 1)).reshape(-1, 1)
    far = np.abs(z).max(1) > 1  # the others cannot matter
    log_tail = special.log_ndtr(-np.abs(z[far], dtype=float)) - log_rarity[far]
    nearer = z.copy()
    nearer[far] = -special.ndtri_exp(np.minimum(log_tail, np.log(0.5)))
    return nearer


def _wild(z: Array) -> Wild:
    furthest = max(z.argmax(), z.argmin(), key=lambda i: abs(z.flat[i]))
    size = abs(float(z.flat[furthest]))
    count = np.count_nonzero(np.abs(z).max(1) > WILD_SDS) if size > WILD_SDS else 0
    return Wild(size, int(furthest % z.shape[1]), int(count))


def _unmixed(tally: Tally) -> bool:
    """Does some feature remember for about as long as the chains are?"""
    whole_chains = tally.dof < 1.5 * len(tally.by_chain[1])
    return bool(np.any(whole_chains & (tally.n > CHANCE_TAU * tally.ess)))
