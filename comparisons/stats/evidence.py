"""Everything that the tests need from a run, in a size that does not grow with the draws."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..common.types import Array
from . import events, features, pairs
from .events import Signal
from .tally import MIN_TAU, Blocks, Tally, sum_blocks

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


@dataclass(frozen=True)
class Evidence:
    """Evidence from independent runs adds."""

    tallies: dict[str, Tally]
    products: list[Array]
    #: The strongest signal of each kind, over `runs` runs.
    events: dict[str, Signal]
    runs: int
    #: The coordinate that has most to do with the slowest direction.
    slowest: int
    #: A variable that never moved in some chain.
    frozen: int | None
    marginals: Marginals | None

    def __add__(self, other: "Evidence") -> "Evidence":
        both = (self.events, other.events)
        return Evidence(
            {name: tally + other.tallies[name] for name, tally in self.tallies.items()},
            [a + b for a, b in zip(self.products, other.products, strict=True)],
            {k: min((e[k] for e in both if k in e), key=lambda s: s.p) for k in both[0] | both[1]},
            self.runs + other.runs,
            other.slowest,
            other.frozen if self.frozen is None else self.frozen,
            self.marginals,
        )

    @property
    def n(self) -> int:
        return self.tallies["mean"].n

    @property
    def dim(self) -> int:
        return len(self.tallies["mean"].total)


def gather(
    z: Array,
    marginals: Marginals | None = None,
    values: Callable[[slice], Array] | None = None,
    *,
    frozen: int | None = None,
    independent: bool = False,
) -> Evidence:
    """Reduce whitened draws `(chain, draw, d)`.

    `values(rows)` gives the same draws on the user's scale, and `marginals` describes them.
    `independent` says that the draws are so by construction, and need no ESS estimate.
    """
    chains, draws, d = z.shape
    z = np.ascontiguousarray(z, np.float32)
    flat, groups = z.reshape(-1, d), pairs.groups(d)
    slow = [pairs.slowest_direction(z[..., group]) for group in groups]

    def all_features(rows: slice) -> dict[str, Array]:
        along = np.column_stack([flat[rows, g] @ v for g, v in zip(groups, slow, strict=True)])
        own = marginals.features(values(rows)) if marginals and values else {}
        return features.of(flat[rows]) | own | {"slowest": along}

    blocks = sum_blocks(all_features, chains, draws)
    found = {"wild": events.wild(z)} | (events.between_chains(z, blocks) if frozen is None else {})
    tallies = _tallies(blocks, d, independent)

    worst = int(tallies["slowest"].ess.argmin())
    slowest = groups[worst].start + int(np.abs(slow[worst]).argmax())
    products = [pairs.products(flat[:, group]) for group in groups] if d > 1 else []
    return Evidence(tallies, products, found, 1, slowest, frozen, marginals)


def _tallies(blocks: dict[str, Blocks], d: int, independent: bool) -> dict[str, Tally]:
    found = {k: blocks.pop(k).tally(independent=independent) for k in ("mean", "scale", "slowest")}
    # A chain that has not yet reached the tails shows no autocorrelation there.
    tau = np.maximum(found["scale"].n_tau[:d] / found["scale"].n, 1)
    floors: dict[str, Array | float] = {
        "skew": tau,
        "tails": tau,
        "shape": np.repeat(tau, features.waves(d)),
        "quantile": 1,
    }
    widths = {name: len(part.squares) for name, part in blocks.items()}
    min_tau = np.concatenate(
        [np.broadcast_to(floors.get(k, MIN_TAU), w) for k, w in widths.items()]
    )
    rest = Blocks.side_by_side([blocks.pop(name) for name in widths]).tally(min_tau, independent)
    edges = itertools.pairwise(np.cumsum([0, *widths.values()]))
    return found | {name: rest[a:b] for name, (a, b) in zip(widths, edges, strict=True)}
