"""Correct weighted particles for N(0, I). The test suite uses them too.

Each function takes a generator, a dimension and a rough effective size. It returns `(n, d)` values,
and their log weights or None.
"""

import numpy as np
from chains import autoregressive
from scipy import special, stats

from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.intake import take
from exactzoo.comparisons.draws.record import Draws
from exactzoo.comparisons.stats.assessment import Assessment

REACH = 12  # the radius of the nested sampler's flat prior, in excess of √d
_REFERENCES = {}


def assess(z, log_weights, rng):
    """What `check_draws` concludes from."""
    d = z.shape[-1]
    if d not in _REFERENCES:
        _REFERENCES[d] = Reference.of(flat_prior(d), False)
    weights = None if log_weights is None else log_weights[None]
    taken = take(_REFERENCES[d], Draws({"w": z[None]}, log_weights=weights), rng)
    return Assessment(taken.observation.evidence)


def flat_prior(d):
    """A case whose posterior is N(0, I), and whose likelihood has that shape too."""
    from exactzoo import comparisons

    data = {"X": np.eye(d), "y": np.zeros(d), "noise_sd": 1, "prior_cov": None}
    return comparisons.case("linear_regression", **data)


def _importance(rng, d, size, proposal, coordinates=1):
    """The first coordinates come from the proposal, and the others are exact."""
    z = rng.standard_normal((size, d))
    z[:, :coordinates] = proposal.rvs((size, min(coordinates, d)), random_state=rng)
    moved = z[:, :coordinates]
    return z, (stats.norm.logpdf(moved) - proposal.logpdf(moved)).sum(1)


def wide_proposal(rng, d, size=2000):
    """An sd of 1.5, in up to three coordinates."""
    return _importance(rng, d, round(size * 1.2 ** min(d, 3)), stats.norm(0, 1.5), 3)


def cauchy_proposal(rng, d, size=2000):
    return _importance(rng, d, round(size * 1.33), stats.cauchy())


def shifted_proposal(rng, d, size=2000):
    """A whole sd off, so the weights are log-normal."""
    return _importance(rng, d, round(size * np.e), stats.norm(1, 1))


def narrow_proposal(rng, d, size=2000):
    """An sd of 0.85. The weights have a Pareto k of 0.28."""
    return _importance(rng, d, round(size * 1.08), stats.norm(0, 0.85))


def narrower_proposal(rng, d, size=2000):
    """An sd of 0.7. With a k of 0.51, the weights have no variance."""
    return _importance(rng, d, 2 * size, stats.norm(0, 0.7))


def far_too_narrow(rng, d, size=2000):
    """An sd of 0.5, and a k of 0.75."""
    return _importance(rng, d, 2 * size, stats.norm(0, 0.5))


def nested(rng, d, size=2000):
    """Ideal nested sampling, in order. The true shrinkages are random, and the weights use their
    mean."""
    live = round(size / (3.5 * np.sqrt(d / 2 + 0.6)))
    outer = np.sqrt(d) + REACH
    inner = np.sqrt(special.chdtri(d, 1 - 1e-5))
    n = round(live * d * np.log(outer / inner))
    radius = outer * np.exp(-rng.exponential(1 / live, n).cumsum() / d)
    z = rng.standard_normal((n, d))
    z *= (radius / np.linalg.norm(z, axis=1))[:, None]
    return z, -(radius**2) / 2 - np.arange(n) / live


def nested_shuffled(rng, d, size=2000):
    z, log_weights = nested(rng, d, size)
    order = rng.permutation(len(z))
    return z[order], log_weights[order]


def nested_resampled(rng, d, size=2000):
    """Equal weights, with the repeats in any order."""
    z, log_weights = nested(rng, d, size)
    return rng.choice(z, len(z), p=special.softmax(log_weights)), None


def sorted_exact(rng, d, size=2000):
    z = rng.standard_normal((size, d))
    return z[np.argsort(-(z**2).sum(1))], None


def shells(rng, d, size=2000):
    """Exact draws in six shells of the likelihood, in any order within each."""
    z, _ = sorted_exact(rng, d, size)
    return np.concatenate([rng.permutation(shell) for shell in np.array_split(z, 6)]), None


def resampled(rng, d, size=2000):
    return rng.choice(rng.standard_normal((size * 3 // 2, d)), 3 * size), None


def counted_chain(rng, d, size=2000):
    """A slow chain whose rows are held for random times, written as counts."""
    z = autoregressive(rng, (1, 4 * size, d), 0.5)[0]
    return z, np.log(rng.geometric(0.3, len(z)))


def reweighted_chain(rng, d, size=2000):
    """A slow chain on a first coordinate that is too wide."""
    z = autoregressive(rng, (1, 4 * size, d), 0.5)[0]
    z[:, 0] *= 1.5
    return z, -(z[:, 0] ** 2) / 2 * (1 - 1 / 1.5**2)


KINDS = [
    *(wide_proposal, cauchy_proposal, shifted_proposal, narrow_proposal),
    *(nested, nested_shuffled, nested_resampled, sorted_exact, shells, resampled),
    *(counted_chain, reweighted_chain),
]
#: No error estimate holds for these, so they should be inconclusive.
UNEVEN = [narrower_proposal, far_too_narrow]
