"""The numbers behind a result's plots, small enough to store with it."""

from typing import Any

import numpy as np
from scipy import ndimage, special

from ..cases.reference import PERCENTILES
from ..common.types import Array
from ..results.record import Finding
from ..stats.evidence import LEVELS
from .explain import mean_and_sd
from .observation import Observation

SHOWN = 2  # variables with their own panels
PAIRED = 12  # variables searched for the worst pair
BANDS = 12  # new observations shown


def sketch(sample: Observation, findings: list[Finding]) -> dict[str, Any]:
    """Variables that a finding names come first, and then those furthest from exact."""
    reference, tallies = sample.reference, sample.evidence.tallies
    mean, sd = mean_and_sd(tallies["x"], tallies["x2"], 1)
    badness = np.maximum(mean.score, sd.score) * np.where(reference.is_new, 1e-3, 1)
    named = [name for f in findings for name in (f.variable, f.other) if name]
    for rank, label in reversed(list(enumerate(named))):
        badness[reference.labels.index(label)] = 1e308 / (1 + rank)
    worst = [int(i) for i in np.argsort(-badness) if reference.marginals.continuous[:, i].all()]

    pictures: dict[str, Any] = {
        "marginals": [_marginal(sample, i) for i in worst[:SHOWN]],
        "error": {"draws": sample.trail[0], "rms": _rounded(sample.trail[1])},
    }
    if len(worst) > 1 and len(sample.kept) > 2:
        pictures["pair"] = _pair(sample, worst[: 2 if findings and findings[0].other else PAIRED])
    if reference.predictive:
        rows = [np.abs(PERCENTILES - level).argmin() for level in LEVELS]
        new = np.flatnonzero(reference.is_new)[:BANDS]
        pictures["predictive"] = {
            "exact": _rounded(reference.marginals.quantiles[:, new]),
            "sampled": _rounded(sample.percentiles[rows][:, new]),
        }
    return pictures


def _marginal(sample: Observation, i: int) -> dict[str, Any]:
    """Both densities follow from the percentiles. The band is simultaneous, at about 95%."""
    tallies = sample.evidence.tallies
    ess = tallies["quantile"].ess.reshape(len(LEVELS), -1)[:, i].min()
    label = sample.reference.labels[i]
    return {
        "variable": label,
        "exact": _rounded(sample.reference.percentiles(label)[::2]),
        "sampled": _rounded(sample.percentiles[::2, i]),
        "ess": round(float(ess), 1),
    }


def _pair(sample: Observation, candidates: list[int]) -> dict[str, Any]:
    """The worst variable, and the one whose correlation with it is furthest from exact.

    The contours hold 50% and 90% of exact draws, after light smoothing.
    """
    from contourpy import contour_generator

    reference, rng = sample.reference, np.random.default_rng(0)
    batches = max(4, min(40, 4000 // len(reference.labels)))
    exact = np.concatenate(
        [reference.columns(reference.sample((1000,), rng))[:, candidates] for _ in range(batches)]
    )
    with np.errstate(all="ignore"):
        truth, found = (np.corrcoef(x.T)[0, 1:] for x in (exact, sample.kept[:, candidates]))
        gap = np.abs(np.arctanh(0.999 * truth) - np.arctanh(0.999 * found))
    other = 1 + int(np.nan_to_num(gap).argmax())

    # Smooth along the pair's own principal axes, so that a thin ridge stays thin.
    points = exact[:, [0, other]]
    low, centre, high = np.quantile(points, special.ndtr([-1, 0, 1]), axis=0)
    spread = (high - low) / 2
    core = np.clip((points - centre) / spread, -6, 6)
    factor = spread[:, None] * np.linalg.cholesky(np.cov(core.T) + 1e-9 * np.eye(2))
    edges = np.linspace(-5, 5, 61)
    round_points = np.linalg.solve(factor, (points - centre).T)
    density = ndimage.gaussian_filter(np.histogramdd(round_points.T, [edges, edges])[0], 1.0)
    heights = np.sort(density.ravel())[::-1]
    levels = heights[np.searchsorted(heights.cumsum()[:-1], np.array([0.5, 0.9]) * len(points))]
    middles = (edges[1:] + edges[:-1]) / 2
    lines = contour_generator(middles, middles, density.T, line_type="Separate")
    contours = [
        centre + line @ factor.T
        for level in levels
        for line in lines.lines(level)
        if len(line) > 12
    ]
    pair = [candidates[0], candidates[other]]
    return {
        "variables": [reference.labels[i] for i in pair],
        "contours": [[_rounded(axis) for axis in line.T] for line in contours],
        "draws": [_rounded(sample.kept[::2, i]) for i in pair],
    }


def _rounded(x: Array) -> Array:
    """To five digits of the values' range, or of the smallest step between them."""
    finest = np.abs(np.diff(np.unique(x)))
    unit = min(np.ptp(x) * 1e-4, finest.min() / 10) if len(finest) else 0
    return np.round(x, 1 - int(np.log10(unit))) if 1e-15 < unit < np.inf else x
