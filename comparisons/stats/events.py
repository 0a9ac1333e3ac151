"""Faults that show within one run: wild draws, and chains that disagree or share randomness."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..common.types import Array
from . import features, significance
from .tally import Blocks, sum_blocks

MIN_CHAIN_ESS = {"shared": 10, "chains": 40}


class Signal(NamedTuple):
    """A test's p-value, where it points, and the size of what it saw, with a standard error."""

    p: float
    coordinate: int = 0
    size: float = 0.0
    error: float = 0.0
    other: int | None = None


def wild(z: Array) -> Signal:
    """The draw that is furthest out, by a union bound."""
    flat = z.reshape(-1)
    at = max(flat.argmax(), flat.argmin(), key=lambda i: abs(flat[i]))
    size = float(flat[at])
    return Signal(significance.of_largest(size, z.size), int(at % z.shape[-1]), size)


def between_chains(z: Array, blocks: dict[str, Blocks]) -> dict[str, Signal]:
    """Both tests need chains that each mix well: a slow chain may sit anywhere."""
    chains, draws, d = z.shape
    if chains < 2 or draws < 20:
        return {}
    scale = blocks["scale"]
    squares = Blocks(scale.sums[..., :d], scale.squares[:d], scale.counts)
    tau, ratio, dof = Blocks.side_by_side([blocks["mean"], squares, blocks["slowest"]]).within()
    found = {}
    if draws / tau.max() >= MIN_CHAIN_ESS["shared"]:
        found["shared"] = _shared(z, float(np.median(tau[d : 2 * d])))
    groups = len(scale.counts)
    if draws / tau.max() >= MIN_CHAIN_ESS["chains"] and groups > 1:
        p = special.fdtrc(groups - 1, dof[: 2 * d], ratio[: 2 * d])
        at = int(np.lexsort((-ratio[: 2 * d], p))[0])
        # In units of the exact sd: of the chains' means, or of their own sds.
        sums = (blocks["mean"] if at < d else squares).sums[..., at % d].sum(1)
        spread = float(np.std(sums / scale.counts.sum(1), ddof=1)) / (1 if at < d else 2**0.5)
        error = spread / np.sqrt(max(ratio[at], 1) * (groups - 1))
        found["chains"] = Signal(min(1.0, 2 * d * float(p[at])), at % d, spread, error)
    return found


def _shared(z: Array, min_tau: float) -> Signal:
    """The product of different chains at the same step. It has mean 0 for independent chains, and
    for the walkers of a correct ensemble too. Only a positive mean makes errors look too small."""
    chains, draws, d = z.shape
    total, squares = np.zeros((2, draws, d), np.float32)
    for part in np.array_split(z, min(chains, 4)):
        centred = part - part.mean(1, keepdims=True, dtype=float).astype(np.float32)
        total += centred.sum(0)
        squares += np.einsum("ctd,ctd->td", centred, centred)
    cross = total**2 - squares
    unit = (2 * chains * (chains - 1) * d) ** 0.5
    series = cross.sum(1, keepdims=True) / np.float32(unit)
    tally = sum_blocks(lambda rows: {"": series[rows]}, 1, draws)[""].tally(max(min_tau, 1))
    score = significance.scores(tally, features.SQUARE_SKEW / np.sqrt(d))[0]
    correlation, error = (float(2 * x[0] / unit) for x in (tally.mean, tally.mcse))
    return Signal(float(special.ndtr(-score)), int(cross.sum(0).argmax()), correlation, error)
