"""Integrate a density, and either vouch for the result or say why not."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..types import Array
from . import peaks
from .chain import Chain
from .grid import Grid, OverBudget
from .integrand import Frame, Integrand, Unresolved, warped
from .peaks import Peaks

#: The error that is aimed at, and the most that is accepted.
TARGET, ACCEPTED = 4e-5, 1e-4
EDGES = np.array([-7.4, -2.4, 2.4, 7.4])  # in sds: the first three panels around a mode
FAINT = 40  # a mode with e⁻⁴⁰ of the mass, less its distance squared, is left out
TILTED = 0.8  # from this correlation on, the grid is first tried along the main mode's own axes
UNEXPLAINED = (
    0.05  # the error in log density that no known point may show, unless its cell is slight
)
ROUNDING = "rounding error in the density is too large"
SLIVER = 1e-11  # a mode whose width is a smaller share of its place is a spike of rounding noise
MAX_AUDITS = 20
SPLITS = 8  # points at which an audit has the grid split


class Integral(NamedTuple):
    grid: Grid
    chain: Chain
    #: An upper estimate for the evidence and every CDF, and for means and sds in units of an sd.
    error: float


class Points(NamedTuple):
    state: Array
    s: Array
    height: Array


def integrate(integrand: Integrand, guesses: Array, budget: float) -> Integral:
    """`guesses` are `(point, dim)`, spread over everywhere that a mode could be.

    `budget` is the number of evaluations that one grid may take. Raises `Unresolved`.
    """
    with np.errstate(all="ignore"):
        scanned = _scan(integrand, guesses)
        if integrand.dim:
            modes = _weighty(peaks.search(integrand, *scanned))
        else:
            modes = Peaks(*scanned, np.empty((len(scanned.s), 0, 0)))
            modes = modes.rows(np.argsort(-np.nan_to_num(modes.height, nan=-np.inf)))
        flaw = integrand.nodes(modes.state[:1], modes.s[:1]).flaw[0]
        slivers = np.linalg.norm(modes.frame, axis=-1) < SLIVER * np.abs(modes.s)
        if flaw > ACCEPTED or slivers.any():
            raise Unresolved(ROUNDING)
        first, *others = _frames(modes)
        try:
            return _on_grid(integrand, first, modes, scanned, budget)
        except Unresolved:
            for frame in others:
                with suppress(Unresolved):
                    return _on_grid(integrand, frame, modes, scanned, budget)
            raise


def _scan(integrand: Integrand, guesses: Array) -> Points:
    """Every state gets the first guess, and its share of the others."""
    each = max(len(guesses) // integrand.states, 8) if integrand.dim else 1
    state, turn = np.divmod(np.arange(integrand.states * each), each)
    s = guesses[np.where(turn == 0, 0, np.arange(len(state)) % len(guesses))]
    height = integrand.height(state, s)
    if not np.isfinite(height).any():
        raise Unresolved("the density is zero, or cannot be computed, at every point tried")
    # A state is not ruled out by having no number anywhere.
    by_state = height.reshape(-1, each)
    if np.any(~np.isfinite(by_state).any(1) & ~(by_state == -np.inf).any(1)):
        raise Unresolved("the density cannot be computed for some values of the discrete variables")
    return Points(state, s, height)


def _weighty(modes: Peaks) -> Peaks:
    """The heaviest first."""
    modes = modes.rows(np.argsort(-modes.log_mass))
    distances = np.linalg.norm((modes.s - modes.s[0]) @ np.linalg.pinv(modes.frame[0]).T, axis=1)
    return modes.rows(modes.log_mass + 2 * np.log1p(distances) >= modes.log_mass[0] - FAINT)


def _frames(modes: Peaks) -> list[Frame]:
    """A tilted grid suits a ridge. An upright one keeps kinks, edges and tails along its axes."""
    root = np.linalg.qr(modes.frame[0].T).R.T
    sds = np.linalg.norm(root, axis=1)
    upright = Frame(modes.s[0], np.diag(sds))
    tilted = Frame(modes.s[0], root * np.sign(np.diag(root)))
    # The share of each sd that is left, given the scalars before it.
    left = np.min(np.abs(np.diag(root)) / sds, initial=1)
    return [tilted, upright] if 0 < left < (1 - TILTED**2) ** 0.5 else [upright]


def _edges(frame: Frame, modes: Peaks) -> list[Array]:
    """Panels for the main mode, and for each other one that they would not resolve."""
    centres = frame.standardise(modes.s)
    sds = np.linalg.norm(np.linalg.inv(frame.factor) @ modes.frame, axis=-1)
    found = []
    for own in warped(centres.T[..., None] + sds.T[..., None] * EDGES):
        edges = own[0]
        for wanted in own[1:]:
            middle, width = wanted[1:3].mean(), wanted[2] - wanted[1]
            i = np.searchsorted(edges, middle)
            if i in (0, len(edges)) or edges[i] - edges[i - 1] > 3 * width:
                edges = np.union1d(edges, wanted)
        found.append(edges)
    return found


def _on_grid(
    integrand: Integrand, frame: Frame, modes: Peaks, known: Points, budget: float
) -> Integral:
    main = integrand.nodes(modes.state[:1], modes.s[:1])
    grid = Grid(integrand, frame, _edges(frame, modes), main, budget)
    rng, draws = np.random.default_rng(0), len(known.s)
    doubt = Unresolved("the density has features that the grid could not resolve within its limit")
    try:
        grid.start(modes.state, frame.locate(modes.s))
        for _ in range(MAX_AUDITS):
            error = _refined(grid)
            chain = Chain(grid)
            if not integrand.dim:
                return Integral(grid, chain, error)
            state, u = chain.sample(draws, rng)
            drawn = Points(state, frame.place(u), integrand.height(state, frame.place(u)))
            known = Points(*map(np.concatenate, zip(drawn, known, strict=True)))
            gaps, weighty = _gaps(chain, known)
            unexplained = weighty & (gaps > UNEXPLAINED)
            distance = gaps[:draws].mean() / 2  # the total variation
            if distance < ACCEPTED / 2 and not unexplained.any():
                return Integral(grid, chain, max(error, distance))
            worst = np.argsort(-gaps * (weighty | (np.arange(len(gaps)) < draws)))[:SPLITS]
            worst = worst[gaps[worst] > gaps[worst[0]] / 10]
            grid.cover(known.state[worst], frame.locate(known.s[worst]))
    except OverBudget:
        raise doubt from None
    raise doubt


def _refined(grid: Grid) -> float:
    exhausted = False
    try:
        grid.refine(TARGET)
    except OverBudget:
        exhausted = True
    rough, spill, rounding = grid.errors()
    error = float(rough.sum() + spill.sum() + rounding + grid.left_out())
    if error < ACCEPTED:
        return error
    if exhausted and spill.sum() < rough.sum() + grid.left_out():
        reason = "the density has a kink, an edge, a ridge or a tail that the grid cannot follow"
        raise Unresolved(reason, _blamed(rough))
    if rounding > spill.sum():
        raise Unresolved(ROUNDING)
    reason = (
        "the density has not fallen off where it can no longer be computed, so the posterior is "
        "improper, or its tail is too heavy to follow"
    )
    raise Unresolved(reason, _blamed(spill))


def _blamed(errors: Array) -> tuple[int, ...]:
    return tuple(np.flatnonzero(errors >= errors.max(initial=0) / 10).tolist())


def _gaps(chain: Chain, points: Points) -> tuple[Array, Array]:
    """The chain's relative error at each point, up to 1, and whether it could matter."""
    grid = chain.grid
    u = grid.frame.locate(points.s)
    truth = points.height + grid.frame.log_jacobian(u) - grid.log_integral
    claimed = chain.scores(points.state, u)[1]
    # A lost point shows nothing. The grid has allowed for those in its own error.
    gaps = np.minimum(np.nan_to_num(np.abs(truth - claimed)), 1)

    index, t = grid.panel_of(u)
    where = np.column_stack([points.state, index])
    row = np.where(np.all(np.abs(t) <= 1, axis=1), grid.row_of(where), -1)
    top = grid.cells.heights.reshape(len(grid.cells.where), -1).max(1)[row] - grid.log_integral
    # Above all that its cell has seen, a point may be on a peak as wide as the cell.
    unseen = (row < 0) | (truth > top + 1)
    log_volume = np.log(grid.bounds(where)[1]).sum(1)
    log_mass = np.where(unseen, truth + log_volume, grid.cells.log_mass[row] - grid.log_integral)
    return gaps, gaps * np.exp(log_mass) > TARGET
