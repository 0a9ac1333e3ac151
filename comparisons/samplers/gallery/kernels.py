"""Faults in a transition. Each function starts from chains `u`, and yields their next states.

The line that holds the fault is marked.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from scipy import special

from ...common.types import Array
from ..contract import NotApplicable
from .space import Space

Chain = Iterator[Array]


def start(name: str, u: Array, space: Space, size: float) -> Array:
    """Where a run of the sampler `name` begins, given exact draws `u`."""
    if name == "warm_up":
        return u + size / np.sqrt(space.dim)  # fault: `size` sds away
    if name == "clipped_tails":
        return np.clip(u, -_tail_limit(size), _tail_limit(size))
    if name == "lost_mode":
        larger, smaller = space.modes
        astray = np.linalg.norm(u - smaller, axis=1) < np.linalg.norm(u - larger, axis=1)
        return np.where(astray[:, None], larger, u)
    return u


def _choose(rng: Generator, log_ratio: Array, old: Array, new: Array) -> tuple[Array, Array]:
    accepted = -rng.exponential(size=len(old)) < log_ratio
    return np.where(accepted[:, None], new, old), accepted


def _metropolis(
    u: Array, logp: Callable[[Array], Array], rng: Generator, step: Callable[[], Array]
) -> Chain:
    current = logp(u)
    while True:
        proposal = u + step()
        proposed = logp(proposal)
        u, accepted = _choose(rng, proposed - current, u, proposal)
        current = np.where(accepted, proposed, current)
        yield u


def _walk(u: Array, space: Space, rng: Generator, logp: Callable[[Array], Array]) -> Chain:
    return _metropolis(u, logp, rng, lambda: space.step * rng.standard_normal(u.shape))


def acceptance(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """The log acceptance ratio is too large by the fraction `size`."""
    return _walk(u, space, rng, lambda v: (1 + size) * space.logp(v))  # fault


def jacobian(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """The fraction `size` of the log Jacobian is left out. At −1 it is counted twice."""
    if not space.case.exact.supports:
        raise NotApplicable("This fault needs a constrained variable.")

    def logp(v: Array) -> Array:
        return space.logp(v) - size * space.log_jacobian(v)  # fault

    return _walk(u, space, rng, logp)


def clipped_tails(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """Proposals in the outer fraction `size` of a coordinate are rejected."""
    limit = _tail_limit(size)

    def logp(v: Array) -> Array:
        return np.where(np.abs(v).max(1) > limit, -np.inf, space.logp(v))  # fault

    return _walk(u, space, rng, logp)


def _tail_limit(size: float) -> float:
    return -special.ndtri(size / 2)


def warm_up(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """A correct random walk. The fault is in its `start`, and no draw is discarded."""
    return _walk(u, space, rng, space.logp)


def shared_randomness(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """The fraction `size` of each proposal's variance is common to all chains."""

    def step() -> Array:
        common = np.sqrt(size) * rng.standard_normal(space.dim)  # fault
        return space.step * (common + np.sqrt(1 - size) * rng.standard_normal(u.shape))

    return _metropolis(u, space.logp, rng, step)


def adaptation(u: Array, space: Space, rng: Generator, size: float, variance: Array) -> Chain:
    """Each chain keeps estimating its `variance`, in place. Its last draw has the weight `size`."""
    while True:
        proposal = u + space.step * np.sqrt(variance + 0.05) * rng.standard_normal(u.shape)
        u, _ = _choose(rng, space.logp(proposal) - space.logp(u), u, proposal)
        variance += size * (u**2 - variance)  # fault
        yield u


def stale_state(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """With probability `size`, the density is not refreshed after one coordinate has moved."""
    while True:
        current = space.logp(u)
        for axis in np.eye(space.dim):
            proposal = u + 2.4 * rng.standard_normal((len(u), 1)) * axis
            proposed = space.logp(proposal)
            u, accepted = _choose(rng, proposed - current, u, proposal)
            current = np.where(accepted & (rng.random(len(u)) >= size), proposed, current)  # fault
        yield u


def stale_gibbs(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """With probability `size`, a sweep conditions on the values from before it began."""
    while True:
        before, stale = u, rng.random((len(u), 1)) < size
        for axis in np.eye(space.dim):
            given = np.where(stale, before, u)  # fault
            step = 1.5 * rng.standard_normal((len(u), 1)) * axis
            u, _ = _choose(rng, space.logp(given + step) - space.logp(given), u, u + step)
        yield u


def hastings(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """Goodman and Weare's stretch move, with the exponent d − 1 − `size` in its Hastings factor."""
    if len(u) < space.walkers:
        raise NotApplicable(f"An ensemble needs at least {space.walkers} chains for this case.")
    halves, current = np.array_split(np.arange(len(u)), 2), space.logp(u)
    while True:
        u = u.copy()
        for moving, others in (halves, halves[::-1]):
            stretch = (1 + rng.random(len(moving))) ** 2 / 2
            anchor = u[others[rng.integers(len(others), size=len(moving))]]
            proposal = anchor + stretch[:, None] * (u[moving] - anchor)
            proposed = space.logp(proposal)
            factor = (space.dim - 1 - size) * np.log(stretch)  # fault
            u[moving], accepted = _choose(
                rng, proposed - current[moving] + factor, u[moving], proposal
            )
            current[moving[accepted]] = proposed[accepted]
        yield u


def discretisation(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """Langevin steps of length `size`, always accepted. Size 0 is the Metropolis-adjusted form."""
    h = size or 0.3
    while True:
        noise, slope = rng.standard_normal(u.shape), space.grad(u)
        proposal = u + h * slope + np.sqrt(2 * h) * noise
        if size:
            u = proposal  # fault
        else:
            back = noise + np.sqrt(h / 2) * (slope + space.grad(proposal))
            hastings = (noise**2 - back**2).sum(1) / 2
            u, _ = _choose(rng, space.logp(proposal) - space.logp(u) + hastings, u, proposal)
        yield u


def one_coordinate(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """Crank-Nicolson proposals, whose noise in the last coordinate is too large by `size`."""
    noise_sd = np.full(space.dim, 0.8)
    noise_sd[-1] *= 1 + size  # fault
    current = space.logp(u) + (u**2).sum(1) / 2
    while True:
        proposal = 0.6 * u + noise_sd * rng.standard_normal(u.shape)
        proposed = space.logp(proposal) + (proposal**2).sum(1) / 2
        u, accepted = _choose(rng, proposed - current, u, proposal)
        current = np.where(accepted, proposed, current)
        yield u


def lost_mode(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """Chains start in the larger mode, and the fraction `size` of jumps out of it is dropped."""

    def bias(out: Array) -> Array:
        return np.where(out & (rng.random(len(u)) < size), -np.inf, 0)  # fault

    return _jumping(u, space, rng, bias)


def mode_weights(u: Array, space: Space, rng: Generator, size: float) -> Chain:
    """The log ratio of a jump favours the smaller mode by `size`."""
    return _jumping(u, space, rng, lambda out: np.where(out, size, -size))  # fault


def _jumping(u: Array, space: Space, rng: Generator, bias: Callable[[Array], Array]) -> Chain:
    """Local steps, each followed by a jump along the line between the modes, either way."""
    larger, smaller = space.modes
    line = (smaller - larger) / np.linalg.norm(smaller - larger)
    while True:
        step = space.step * rng.standard_normal(u.shape)
        step -= 0.85 * np.outer(step @ line, line)  # a mode is narrow along that line
        u, _ = _choose(rng, space.logp(u + step) - space.logp(u), u, u + step)
        out = rng.random(len(u)) < 0.5
        jump = np.where(out[:, None], smaller - larger, larger - smaller)
        u, _ = _choose(rng, space.logp(u + jump) - space.logp(u) + bias(out), u, u + jump)
        yield u
