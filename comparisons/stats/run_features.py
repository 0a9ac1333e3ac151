"""Features that need a whole run, and not just one draw. Each has mean 0 and variance 1."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..common.types import Array
from . import tally
from .directions import Direction, Fold, Pair, Products
from .tally import MAX_GROUPS, Tally
from .weights import Weights

FAR = 5  # a weighted draw counts as no further out than this
STEPS = 256  # enough to measure their size
MIN_CHAIN_ESS = 10  # chains with fewer effective draws each can move together by chance


@dataclass(frozen=True)
class Chains:
    #: Whitened draws, `(chain, draw, d)`.
    z: Array
    folds: list[Fold]
    independent: bool
    weights: Weights | None

    @cached_property
    def levelled(self) -> Array:
        """`z`, scaled so that it has variance 1 when its weights are ignored."""
        if self.weights is None:
            return self.z
        roots = np.sqrt(self.weights.values, dtype=np.float32)
        return np.clip(self.z * roots[..., None], -FAR, FAR)

    @cached_property
    def cross_products(self) -> Array:
        """`(draw, d)` sums over ordered pairs of chains, which are centred and scaled."""
        z = self.levelled
        total, squares = np.zeros((2, *z.shape[1:]), np.float32)
        for part in np.array_split(z, min(len(z), 4)):
            centred = part - part.mean(1, keepdims=True, dtype=float).astype(np.float32)
            total += centred.sum(0)
            squares += np.einsum("ctd,ctd->td", centred, centred)
        return (total**2 - squares) * len(z) / np.maximum(squares.mean(0), 1e-30)


def direction(chains: Chains) -> Tally:
    if (weights := chains.weights) and weights.volumes:
        # The weights' own noise is an error in the radius, which earlier and later draws share.
        squares = np.einsum("ctd,ctd->ct", chains.z, chains.z) / chains.z.shape[-1]
        size = np.float32(max(np.mean(squares * weights.values) ** 0.5, 1e-6))
        chains = replace(chains, z=chains.z / size)
    return _on_later_draws(chains, lambda before: before.worst_direction)


def dependence(chains: Chains) -> Tally:
    return _on_later_draws(chains, lambda before: before.worst_pair)


def shared(chains: Chains) -> Tally:
    """The product of different chains at the same step. It has mean 0 for independent chains, and
    for the walkers of a correct ensemble too."""
    count, draws, d = chains.z.shape
    series = np.zeros((1, draws, 1))
    tau = _step_tau(chains.levelled) if count > 1 and draws > 1 else np.inf
    if draws < MIN_CHAIN_ESS * tau:
        return tally.of(series)
    series[0, :, 0] = chains.cross_products.sum(1) / (2 * count * (count - 1) * d) ** 0.5
    return tally.of(series, min_tau=tau / 2)  # a product forgets twice as fast


def _step_tau(z: Array) -> float:
    """The longest autocorrelation time that the sizes of single steps imply. Unlike the estimate
    of Monte Carlo error, it is not lengthened by randomness that the chains share."""
    some = z[:MAX_GROUPS, :STEPS]
    squared_step = np.mean(np.diff(some, axis=1) ** 2, axis=(0, 1))
    return float(np.max(4 * some.var((0, 1)) / np.maximum(squared_step, 1e-30), initial=2))


def _on_later_draws(chains: Chains, choose: Callable[[Products], Direction | Pair]) -> Tally:
    """A fold counts for more, the more draws chose its feature."""
    z, weights = chains.z, chains.weights
    w = np.ones(z.shape[:2]) if weights is None else weights.values
    values, steady = np.zeros((2, *z.shape[:2], 1))
    masses = [max(w[:, fold.steps].sum(), 1e-9) for fold in chains.folds]
    mean_square = np.dot([fold.before.n**2 for fold in chains.folds], masses) / w.size
    for (steps, before), mass in zip(chains.folds, masses, strict=True):
        fold = choose(before)(z[:, steps]) * (before.n / mean_square**0.5)
        values[:, steps, 0] = fold
        # A signal that grows from fold to fold is not autocorrelation.
        steady[:, steps, 0] = fold - (fold * w[:, steps]).sum() / mass
    signal = tally.of(values, independent=True, weights=weights)
    noise = tally.of(steady, 1, chains.independent, weights)
    return replace(signal, n_tau=noise.n_tau, wobble=noise.wobble, fixed=False)
