"""What each test buys: the power on a fault of its kind, with it and without it."""

import chains
import numpy as np
from common import table
from scipy import special

from exactzoo.comparisons.stats.tests import TESTS, WILD

RATE = 1e-3


def _first(z, values):
    return np.concatenate([values[..., None], z[..., 1:]], axis=-1)


def _skewed(z, rng):
    return _first(z, (rng.gamma(70, size=z.shape[:2]) - 70) / 70**0.5)


def _cut(z, rng):
    return _first(z, special.ndtri(0.99 * special.ndtr(z[..., 0])))


def _rippled(z, rng):
    return _first(z, z[..., 0] + 0.012 * np.sin(60 * special.ndtr(z[..., 0])))


def _sizes_tied(z, rng):
    tied = 0.5 * z[..., -1] + 0.75**0.5 * z[..., 0]
    return _first(z, np.copysign(tied, rng.standard_normal(tied.shape)))


def _shared(z, rng):
    return _first(z, 0.9**0.5 * z[..., 0] + 0.1**0.5 * rng.standard_normal(z.shape[1]))


def _wild(z, rng):
    z[0, 0, 0] = 7
    return z


#: For each test: a fault in words, its dimension, and the fault on 4 x 1,000 independent draws.
FAULTS = {
    "mean": ("a mean off by 0.1", 3, lambda z, rng: chains.distorted(z, "mean", 0.1, rng)),
    "scale": ("one sd off by 8%", 30, lambda z, rng: _first(z, 1.08 * z[..., 0])),
    "radius": ("every sd off by 0.7%", 100, lambda z, rng: 1.007 * z),
    "skew": ("a skewness of 0.24", 3, _skewed),
    "tails": ("the top 1% missing", 3, _cut),
    "shape": ("ripples in the density", 3, _rippled),
    "direction": (
        "one direction off by 20%",
        60,
        lambda z, rng: chains.distorted(z, "sd", 0.2, rng),
    ),
    "dependence": ("two sizes that correlate", 30, _sizes_tied),
    "shared": ("chains that correlate by 0.1", 1, _shared),
    "wild": ("one draw 7 sds out", 3, _wild),
}


def ablation(rng, runs):
    """Without a test, the others divide its share of the rate between them."""
    count = runs // 20

    def row(name):
        words, d, fault = FAULTS[name]
        seen = [chains.assess(fault(chains.independent(rng, d), rng)) for _ in range(count)]
        share = TESTS[name].share if name in TESTS else WILD
        with_it = np.mean([bool(one.alarms(RATE)) for one in seen])
        without = np.mean([bool(set(one.alarms(RATE / (1 - share))) - {name}) for one in seen])
        return [name, words, d, f"{100 * with_it:.0f}", f"{100 * without:.0f}"]

    header = ["test", "fault", "d", "with", "without"]
    table(f"Power with and without each test, % of {count} runs", header, map(row, FAULTS))
