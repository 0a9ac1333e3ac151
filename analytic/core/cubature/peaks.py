"""Find the modes: scan many points, and climb from each that is higher than its neighbours."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import spatial

from ..types import Array
from .integrand import Integrand, Unresolved

POINTS_PER_START = 24  # so that climbing costs about as much as the scan
MAX_STEPS = 80
STRIDES = np.array([0.2, 1, 5, 50])  # multiples of Newton's step, all tried at once
SHRINK, GROW = 1 / 8, 4  # limits on a frame's change. They differ, or it could cycle
SETTLED = 0.02  # a climb ends when a step gains less than this in log density


class Peaks(NamedTuple):
    state: Array
    s: Array
    height: Array
    #: frame · frameᵀ is the covariance of a Gaussian that fits about one sd out.
    frame: Array

    def rows(self, which: Array) -> "Peaks":
        return Peaks(*(part[which] for part in self))

    @property
    def log_mass(self) -> Array:
        return self.height + np.linalg.slogdet(self.frame)[1]


def search(integrand: Integrand, state: Array, s: Array, height: Array) -> Peaks:
    """From scanned points, some of which have a finite height."""
    usable = np.isfinite(height)
    order = np.flatnonzero(usable)[np.argsort(-height[usable])]
    best_of_state = order[np.unique(state[order], return_index=True)[1]]
    local = order[_above_neighbours(state, s, np.where(usable, height, -np.inf))[order]]
    most = max(len(s) // POINTS_PER_START, 4)
    starts = np.union1d(best_of_state, local[:most])

    frames = np.eye(integrand.dim) * 0.1 * (1 + np.abs(s[starts, None]))
    peaks = _climb(integrand, Peaks(state[starts], s[starts], height[starts], frames))
    if len(local) > most and len(peaks.s) - len(best_of_state) > most / 2:
        raise Unresolved("the posterior has too many modes to be sure of having found the highest")
    return peaks


def _above_neighbours(state: Array, s: Array, height: Array) -> Array:
    """Neighbours are found among ranks, since the points span many orders of magnitude."""
    ranks = s.argsort(0).argsort(0) / len(s)
    points = np.column_stack([2.0 * state, ranks])
    count = min(4 * s.shape[1] ** 2 + 1, len(s))
    neighbours = spatial.KDTree(points).query(points, np.arange(1, count + 1))[1]
    rivals = np.where(state[neighbours] == state[:, None], height[neighbours], -np.inf)
    return height >= rivals.max(1)


def _climb(integrand: Integrand, peaks: Peaks) -> Peaks:
    moving = np.ones(len(peaks.s), bool)
    for _ in range(MAX_STEPS):
        stepped, settled = _step(integrand, peaks.rows(moving))
        for part, new in zip(peaks, stepped, strict=True):
            part[moving] = new
        moving[moving] = ~settled
        distinct = _distinct(peaks)
        peaks, moving = peaks.rows(distinct), moving[distinct]
        if not moving.any():
            break
    return peaks


def _step(integrand: Integrand, at: Peaks) -> tuple[Peaks, Array]:
    """Newton's method on differences one sd wide, which kinks and edges do not upset."""
    n, dim = at.s.shape
    first, second = np.array([*itertools.combinations(range(dim), 2)], int).reshape(-1, 2).T
    directions = np.vstack([np.eye(dim), (np.eye(dim)[first] + np.eye(dim)[second]) / 2**0.5])

    def rise(offsets: Array) -> tuple[Array, Array]:
        points = at.s[:, None] + offsets @ at.frame.mT
        found = integrand.height(np.repeat(at.state, points.shape[1]), points.reshape(-1, dim))
        found = found.reshape(n, -1)
        return points, np.where(np.isfinite(found), found - at.height[:, None], -np.inf)

    around, rises = rise(np.vstack([directions, -directions]))
    ahead, behind = np.split(rises, 2, axis=1)
    # Past an edge of the support, the other side stands in.
    ahead, behind = (np.where(np.isinf(a), b, a) for a, b in ((ahead, behind), (behind, ahead)))
    ahead, behind = np.maximum(ahead, -1e100), np.maximum(behind, -1e100)
    slope, bend = (ahead - behind)[:, :dim] / 2, -(ahead + behind)
    curvature = np.eye(dim) * bend[:, None, :dim]
    crossed = bend[:, dim:] - (bend[:, first] + bend[:, second]) / 2
    curvature[:, first, second] = curvature[:, second, first] = crossed

    sizes, axes = np.linalg.eigh(curvature)
    sizes = np.maximum(np.abs(sizes), 1e-6)
    newton = (axes @ (slope[:, None] @ axes / sizes[:, None]).mT).mT
    along, gains = rise(STRIDES[:, None] * newton)

    points = np.concatenate([at.s[:, None], around, along], axis=1)
    gains = np.column_stack([np.zeros(n), rises, gains])
    best = np.arange(n), gains.argmax(1)
    stretch = np.clip(sizes ** (-1 / 3), SHRINK, GROW)  # −1/2 would overshoot beside a wall
    settled = (gains[best] < SETTLED) & (np.abs(np.log(stretch)).max(1) < 0.2)
    frame = at.frame @ axes * stretch[:, None]
    return Peaks(at.state, points[best], at.height + gains[best], frame), settled


def _distinct(peaks: Peaks) -> Array:
    """Of two climbers in one state, each within an sd of the other, only the higher is kept."""
    kept = np.ones(len(peaks.s), bool)
    for state in np.flatnonzero(np.bincount(peaks.state) > 1):
        rows = np.flatnonzero(peaks.state == state)
        rows = rows[np.argsort(-peaks.height[rows])]
        gaps = peaks.s[rows] - peaks.s[rows, None]
        near = np.linalg.norm(gaps @ np.linalg.pinv(peaks.frame[rows]).mT, axis=-1) < 1
        kept[rows] = ~np.tril(near & near.T, -1).any(1)
    return kept
