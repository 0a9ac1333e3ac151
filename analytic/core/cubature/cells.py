"""What is kept of each cell of a grid: its mass, its moments, and how wrong they may be."""

from typing import NamedTuple

import numpy as np

from ..types import Array
from . import panels
from .integrand import Nodes

HUGE = 1e300
NARROW = 0.5  # in a panel no wider, the last sound node is close to the first lost one


class Cells(NamedTuple):
    """One row a cell. Moments are within the cell, about the main mode, one for each element."""

    #: The state, and then the panel on each axis.
    where: Array
    #: `(cell, node, ..., node)`, and −∞ where a node is lost.
    heights: Array
    log_mass: Array
    offset: Array
    #: `(cell, order, element)`: the absolute moments of orders 1 and 2.
    sizes: Array
    #: The mean height of the nodes that make up each of those.
    levels: Array
    sixth: Array
    #: `(cell, axis, side)`: what a like cell beyond that face could hold, as a share of this one.
    faces: Array
    #: `(cell, axis)`: the log of the error that splitting along that axis would reduce.
    log_error: Array
    #: `(cell, axis)`: what may lie beyond lost nodes, as a share. No splitting reduces it.
    spill: Array
    #: `(cell, end, order, element)`: on lines that run into lost nodes, the density of each moment
    #: at the last node before them, and at the line's other end.
    brink: Array
    flaw: Array

    def rows(self, which: Array) -> "Cells":
        return Cells(*(part[which] for part in self))


def joined(*parts: Cells) -> Cells:
    return Cells(*map(np.concatenate, zip(*parts, strict=True)))


def summarise(where: Array, widths: Array, nodes: Nodes, mode: Nodes) -> Cells:
    """`nodes` run cell by cell, in C order. `widths` is `(cell, axis)`."""
    count, dim = widths.shape
    shape = (count, *(panels.ORDER,) * dim)
    lost = ~(nodes.height < np.inf).reshape(shape)
    heights = np.where(lost, -np.inf, nodes.height.reshape(shape))
    top, relative = panels.below_top(heights)
    weights = np.exp(relative) * panels.weights(dim)
    total = weights.reshape(count, -1).sum(1)
    log_unit = top + np.log(widths).sum(1)  # the mass that the cell would have if it were flat
    w = _ratio(weights.reshape(count, -1), total[:, None])

    def mean(x: Array) -> Array:
        return (w[:, None] @ x)[:, 0]

    def by_cell(x: Array) -> Array:
        x = np.where(w[..., None] > 0, x.reshape(*w.shape, -1), 0)
        return np.clip(x, -(HUGE**0.5), HUGE**0.5)

    offset, scale = by_cell(nodes.location - mode.location), by_cell(nodes.scale)
    square = offset**2 + scale**2
    powers = (np.sqrt(square), square)
    sizes = np.stack([mean(x) for x in powers], axis=1)
    depths = np.stack([mean(x * relative.reshape(*w.shape, 1).clip(-1e3)) for x in powers], axis=1)
    sixth = np.minimum(square + 1.5 * scale**2, HUGE ** (1 / 3)) ** 3  # 2.5³ ≈ 15 = E z⁶

    blurred = (scale > 0).any((0, 1))
    tilts = _ratio(square, sizes[:, None, 1])
    tilt = (tilts @ np.where(blurred, 1 / blurred.sum().clip(1), 1)).reshape(shape)
    # Each node's largest share, of the mass or of any second moment.
    shares = (w * tilts.max(-1, initial=1)).reshape(shape)

    centres, sds = (_ratio(x[..., blurred], mode.scale[:, blurred]) for x in (offset, scale))
    faces, log_error, spill = np.empty((count, dim, 2)), *np.empty((2, count, dim))
    brink = np.zeros((count, 2, *sizes.shape[1:]))
    for axis in range(dim):
        if lost.any():
            ends = (
                _brink(lost, axis)
                * w[:, None]
                * ((widths[:, axis] < NARROW) / widths[:, axis])[:, None, None]
            )
            brink += _ratio(np.stack([ends @ x for x in powers], axis=2), sizes[:, None])
        along = panels.lines(shares, axis)
        faces[:, axis] = along[..., [0, -1]].sum(1) / panels.WEIGHTS[0]
        spill[:, axis] = _spill(along, panels.lines(lost, axis), widths[:, axis])
        steps = _steps(w.reshape(shape), centres, sds, axis)
        log_error[:, axis] = log_unit + _log_error(relative, tilt, total, steps, axis)
    return Cells(
        where,
        heights,
        log_mass=log_unit + np.log(total),
        offset=mean(offset),
        sizes=sizes,
        levels=np.nan_to_num(top, neginf=0)[:, None, None] + _ratio(depths, sizes),
        sixth=mean(sixth),
        faces=faces,
        log_error=log_error,
        spill=spill,
        brink=brink,
        flaw=mean(by_cell(nodes.flaw))[:, 0],
    )


def _log_error(relative: Array, tilt: Array, total: Array, steps: Array, axis: int) -> Array:
    """Of the polynomial, and of the rule against a finer one, in units of a flat cell's mass."""
    dim = relative.ndim - 1
    rough = np.array([panels.roughness(relative, each) for each in range(dim)])
    across = panels.weights(dim - 1).ravel()
    heights, tilt = panels.lines(relative, axis), panels.lines(tilt, axis)
    fine = np.exp(np.minimum(heights @ panels.TO_FINE, np.log(HUGE) / 2))
    mass_gap = np.abs(fine @ panels.FINE_WEIGHTS - np.exp(heights) @ panels.WEIGHTS) @ across
    fine_moment = (fine * (tilt @ panels.TO_FINE)) @ panels.FINE_WEIGHTS
    moment_gap = np.abs(fine_moment - (np.exp(heights) * tilt) @ panels.WEIGHTS) @ across
    smooth = total * (rough[axis] + steps) + mass_gap + np.fmin(moment_gap, total)
    # In a rough cell, the density may be as high anywhere as at its highest node. That is
    # put down to its roughest axis.
    return np.log(np.where(rough.sum(0) > panels.ROUGH, rough.argmax(0) == axis, smooth))


def _steps(w: Array, location: Array, scale: Array, axis: int) -> Array:
    """An element's CDF is a sum of Gaussian CDFs, one a node. It ripples if they hardly overlap.

    These are the trapezoid rule's errors for a step in the location, and in the log of the scale.
    Both are in units of the scale at the mode. A step shorter than that moves a quantile less.
    """
    if not location.shape[-1]:
        return np.zeros(len(w))
    location, scale = (np.moveaxis(x.reshape(*w.shape, -1), 1 + axis, 1) for x in (location, scale))
    w = np.moveaxis(w, 1 + axis, 1)
    narrower, wider = (
        np.minimum(scale[:, 1:], scale[:, :-1]),
        np.maximum(scale[:, 1:], scale[:, :-1]),
    )
    step = np.abs(np.diff(location, axis=1))
    shifted = np.exp(-2 * (np.pi * _ratio(narrower, step + 1e-300)) ** 2) * np.minimum(step, 1)
    stretch = np.log(_ratio(wider, narrower).max(-1, initial=1))
    ripple = shifted.max(-1) + np.exp(-(np.pi**2) / 2 / stretch)
    return (np.sqrt(w[:, 1:] * w[:, :-1]) * ripple).reshape(len(w), -1).sum(1) / (2 * np.pi)


def _spill(shares: Array, lost: Array, width: Array) -> Array:
    """The density beside lost nodes, taken to go on for one unit."""
    beside = np.zeros_like(lost)
    beside[..., 1:] |= lost[..., :-1]
    beside[..., :-1] |= lost[..., 1:]
    return (shares * beside / panels.WEIGHTS).sum((1, 2)) / width


def _brink(lost: Array, axis: int) -> Array:
    """`(cell, end, node)`: factors that turn the weights of those two nodes into densities."""
    along = np.moveaxis(lost, 1 + axis, -1)
    count = along.sum(-1, keepdims=True)
    place = np.where(along[..., :1], np.arange(panels.ORDER)[::-1], np.arange(panels.ORDER))
    last = panels.ORDER - 1 - count
    cut = (count > 0) & (last > 0) & np.all(along == (place > last), axis=-1, keepdims=True)
    ends = [np.moveaxis(cut * (place == at) / panels.WEIGHTS, -1, 1 + axis) for at in (last, 0)]
    return np.stack(ends, axis=1).reshape(len(lost), 2, -1)


def _ratio(a: Array, b: Array) -> Array:
    """0 where b is."""
    return np.divide(a, b, out=np.zeros(np.broadcast_shapes(a.shape, b.shape)), where=b > 0)
