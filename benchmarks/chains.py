"""Correct chains for N(0, I), each hard for an error estimate in its own way.

Each function takes a generator and a dimension, and returns `(chain, draw, d)` from a stationary
start. The test suite uses them too.
"""

from dataclasses import dataclass

import numba
import numpy as np
from scipy import signal, special

from exactzoo import comparisons
from exactzoo.comparisons.stats.assessment import Assessment
from exactzoo.comparisons.stats.evidence import LEVELS, Marginals, Past, gather
from exactzoo.comparisons.stats.sequential import Search


def assess(z, past=None):
    """What `check_draws` concludes from, without the summary table that it also makes."""
    d = z.shape[-1]
    quantiles = np.tile(special.ndtri(LEVELS)[:, None], d)
    marginals = Marginals(
        np.zeros(d), np.ones(d), quantiles, np.isfinite(quantiles), np.ones(d, bool)
    )
    flat = z.reshape(-1, d)
    return Assessment(gather(z, marginals, lambda rows: flat[rows], past or Past()))


@dataclass
class Sample:
    evidence: object
    coupled = False

    def __add__(self, other):
        return Sample(self.evidence + other.evidence)


def search(draw, rate, tolerance, max_draws=2_000_000):
    """What `check_sampler` concludes from. `draw(length)` makes four chains."""

    def run(n, past):
        return Sample(assess(draw(max(n // 4, 1)), past).evidence)

    sizes = {"first": 4000, "largest": 1 << 19, "draws": max_draws}
    return Search(run, rate=rate, tolerance=tolerance, **sizes).run()


def standard_normal(d):
    """A case whose posterior is N(0, I)."""
    return comparisons.case("linear_regression", X=np.empty((0, d)), y=[], noise_sd=1, prior_cov=1)


def distorted(z, kind, size, rng):
    """A wrong mean, sd or correlation, in a random direction."""
    basis = np.linalg.qr(rng.standard_normal((z.shape[-1], min(2, z.shape[-1]))))[0]
    along = z @ basis
    if kind == "mean":
        return z + size * basis[:, 0]
    if kind == "sd":
        return z + size * along[..., :1] * basis[:, 0]
    change = size * along[..., 0] + (np.sqrt(1 - size**2) - 1) * along[..., 1]
    return z + change[..., None] * basis[:, 1]


def autoregressive(rng, shape, rho):
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise, axis=1)


def independent(rng, d, draws=1000):
    return rng.standard_normal((4, draws, d))


def antithetic(rng, d, draws=1000):
    return autoregressive(rng, (4, draws, d), -0.7)


def slow(rng, d, draws=1000):
    """An ESS of about 210."""
    return autoregressive(rng, (4, draws, d), 0.9)


def very_slow(rng, d, draws=1000):
    """An ESS of about 50."""
    return autoregressive(rng, (4, draws, d), 0.975)


def random_walk(rng, d, draws=1000):
    """Random-walk Metropolis on blocks of three coordinates."""
    return _random_walk(rng, rng.standard_normal((4, draws, d)))


def sticky(rng, d, draws=1000):
    """Fresh proposals, rarely accepted to or from the first coordinate's tails."""
    z = rng.standard_normal((4, draws, d))
    return _sticky(z, 0.5 / (1 + z[..., 0] ** 2), rng.random((4, draws)))


def ensemble(rng, d, draws=500):
    """16 walkers with the stretch move on blocks of three coordinates, thinned by two."""
    return _stretch(rng, rng.standard_normal((16, d)), draws)


def swapping(rng, d, draws=500):
    """Slow walkers that swap places at each step, so that each alone looks fast."""
    z = autoregressive(rng, (16, draws, d), 0.9)
    order = rng.permuted(np.tile(np.arange(16)[:, None], draws), axis=0)
    return z[order, np.arange(draws)]


def hidden(rng, d, draws=1000):
    """Independent, but for one slow direction that lies across all coordinates."""
    z, direction = independent(rng, d, draws), np.linalg.qr(rng.standard_normal((d, 1)))[0]
    return z + (autoregressive(rng, (4, draws, 1), 0.93) - z @ direction) @ direction.T


def single(rng, d, draws=4000):
    return autoregressive(rng, (1, draws, d), 0.7)


def many(rng, d, draws=20):
    """300 chains, each shorter than its own autocorrelation time."""
    return autoregressive(rng, (300, draws, d), 0.95)


KINDS = [
    independent,
    antithetic,
    slow,
    random_walk,
    sticky,
    ensemble,
    swapping,
    hidden,
    single,
    many,
]


@numba.njit
def _random_walk(rng, z):
    chains, draws, d = z.shape
    for c in range(chains):
        for t in range(1, draws):
            for start in range(0, d, 3):
                stop, log_ratio = min(start + 3, d), 0.0
                for i in range(start, stop):
                    z[c, t, i] = z[c, t - 1, i] + 2.38 / np.sqrt(stop - start) * z[c, t, i]
                    log_ratio += (z[c, t - 1, i] ** 2 - z[c, t, i] ** 2) / 2
                if -rng.standard_exponential() > log_ratio:
                    for i in range(start, stop):
                        z[c, t, i] = z[c, t - 1, i]
    return z


@numba.njit
def _sticky(z, rate, u):
    for c in range(z.shape[0]):
        at = 0
        for t in range(1, z.shape[1]):
            at = t if u[c, t] < min(rate[c, at], rate[c, t]) else at
            for i in range(z.shape[2]):
                z[c, t, i] = z[c, at, i]
    return z


@numba.njit
def _stretch(rng, x, draws):
    walkers, d = x.shape
    out, new = np.empty((walkers, draws, d)), np.empty(d)
    for t in range(2 * draws):
        for w in range(walkers):
            other = (w + 1 + int(rng.random() * (walkers - 1))) % walkers
            for start in range(0, d, 3):
                stop, stretch = min(start + 3, d), (1 + rng.random()) ** 2 / 2
                log_ratio = (stop - start - 1) * np.log(stretch)
                for i in range(start, stop):
                    new[i] = x[other, i] + stretch * (x[w, i] - x[other, i])
                    log_ratio += (x[w, i] ** 2 - new[i] ** 2) / 2
                accepted = -rng.standard_exponential() < log_ratio
                for i in range(start, stop):
                    out[w, t // 2, i] = x[w, i] = new[i] if accepted else x[w, i]
    return out


def _with_slow_part(rng, d, draws, share, rho):
    slow_part = autoregressive(rng, (4, draws, d), rho)
    return (1 - share) ** 0.5 * independent(rng, d, draws) + share**0.5 * slow_part


def two_speeds(rng, d, draws=1000):
    """A twentieth of the variance mixes 200 times more slowly than the rest."""
    return _with_slow_part(rng, d, draws, 0.05, 0.99)


def faint_slow_part(rng, d, draws=1000):
    """A hundredth of the variance hardly moves in a run."""
    return _with_slow_part(rng, d, draws, 0.01, 0.9999)


def slow_scale(rng, d, draws=1000):
    """A fifth of the variance hardly moves, and random signs hide it from the means."""
    return _with_slow_part(rng, d, draws, 0.2, 0.9999) * rng.choice([-1, 1], (4, draws, d))


def separate_modes(rng, d, draws=1000):
    """The first coordinate stays in the lower 65% of its range, or in the rest, as it began."""
    z, u = independent(rng, d, draws), rng.random((4, draws))
    z[..., 0] = special.ndtri(np.where(rng.random((4, 1)) < 0.65, 0.65 * u, 1 - 0.35 * u))
    return z


def offset_runs(rng, d, draws=1000):
    """All the chains of a run share a hundredth of their variance, so they are not independent."""
    return 0.99**0.5 * independent(rng, d, draws) + 0.1 * rng.standard_normal(d)


def light_proposals(rng, d, draws=1000):
    """Independence Metropolis with proposals of sd 0.6, whose autocorrelation time is infinite."""
    z = rng.standard_normal((4, draws, d))
    z[:, 1:, 0] *= LIGHT
    return _independence(z, _weight(z[..., 0]), rng.random((4, draws)))


def light_proposals_kernel(x, target, rng):
    """The same transition, for a target that is N(0, 1)."""
    new = LIGHT * rng.standard_normal(x.shape)
    return np.where(rng.random(x.shape) * _weight(x) < _weight(new), new, x)


def _weight(z):
    return np.exp(z**2 * (1 / LIGHT**2 - 1) / 2)


LIGHT = 0.6
#: Their slowness need not show in a run, so `check_draws` does not promise them its rate.
HIDDEN_SLOWNESS = [two_speeds, faint_slow_part, slow_scale, separate_modes]


@numba.njit
def _independence(z, weight, u):
    for c in range(z.shape[0]):
        at = 0
        for t in range(1, z.shape[1]):
            at = t if u[c, t] * weight[c, at] < weight[c, t] else at
            for i in range(z.shape[2]):
                z[c, t, i] = z[c, at, i]
    return z
