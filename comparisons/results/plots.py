"""A result's plots. They are drawn from its stored numbers, so the saved file is enough."""

import io
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import matplotlib as mpl
import numpy as np
from arviz_stats import ecdf_utils
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, ScalarFormatter

from .record import Record

SIZE = (3.4, 2.4)
TITLE_WIDTH = 52  # characters that fit over one panel
LEVELS = np.arange(1, 100, 2) / 100
MAX_BAND_DRAWS = 1e9  # SciPy's binomial quantiles count in 32 bits
#: Exact is thin, dark and dashed, and sampled is thick and solid, so neither needs its colour.
EXACT: dict[str, Any] = {"color": "#111111", "linestyle": "--", "linewidth": 1.1}
SAMPLED: dict[str, Any] = {"color": "#0072b2", "linewidth": 2.0}
BAND: dict[str, Any] = {"color": "#d9d9d9", "linewidth": 0}
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-3, 5),
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "exactzoo",
}

Panel = tuple[str, Callable[[Axes], None]]


def panels(result: Record) -> Iterator[Panel]:
    """Each plot's title, and a function that draws it. A failure shows a second variable too."""
    pictures = result.pictures
    for marginal in pictures.get("marginals", [])[: 2 if result.verdict == "fail" else 1]:
        name = marginal["variable"]
        yield f"Density of {name}: exact (dashed) and sampled", partial(_density, marginal)
        yield f"ECDF of {name} minus exact, with its 95% band", partial(_ecdf, marginal)
    if pair := pictures.get("pair"):
        across, up = pair["variables"]
        yield f"{up} against {across}, on exact 50% and 90% contours", partial(_pair, pair)
    if bands := pictures.get("predictive"):
        yield "Predictive 5%, 50% and 95%: exact (box) and sampled", partial(_predictive, bands)
    if (error := pictures.get("error")) and len(error["draws"]) > 1:
        yield "Error of the means in sds, and 1/√draws (dashed)", partial(_error, error)


def figure(result: Record) -> Figure:
    found = list(panels(result))
    if not found:
        raise ValueError(f"this result has no draws to plot: {result.message}")
    rows = -(-len(found) // 3)
    with mpl.rc_context(STYLE):
        whole = _Shown(figsize=(3.9 * min(len(found), 3), 2.7 * rows), layout="constrained")
        whole.suptitle(f"{result.case} with {result.sampler}: {result.verdict}")
        for i, (title, draw) in enumerate(found, 1):
            axes = whole.add_subplot(
                rows, min(len(found), 3), i, title=textwrap.fill(title, TITLE_WIDTH)
            )
            _ticks(axes)
            draw(axes)
    return whole


class _Shown(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows this without pyplot."""
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


class Canvas:
    """Draws panels as inline SVG. One pair of axes is reused, which is three times faster."""

    def __init__(self) -> None:
        with mpl.rc_context(STYLE):
            self.figure = Figure(figsize=SIZE)
            self.axes = self.figure.add_axes((0.17, 0.19, 0.8, 0.74))

    def svg(self, draw: Callable[[Axes], None]) -> str:
        axes, text = self.axes, io.StringIO()
        with mpl.rc_context(STYLE):
            for artist in (*axes.lines, *axes.collections):
                artist.remove()
            axes.set(xscale="linear", yscale="linear", xlabel="", ylabel="")
            axes.relim()
            axes.autoscale()
            _ticks(axes)
            draw(axes)
            self.figure.savefig(
                text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
            )
        svg = text.getvalue()
        svg = re.sub(
            r"<style.*?</style>|<metadata>.*?</metadata>",
            "",
            svg[svg.index("<svg") :],
            flags=re.DOTALL,
        )
        svg = re.sub(
            r' id="[a-z_.0-9]+_\d+"| xmlns(:xlink)?="[^"]*"|font-family: [^;"]*;? ?', "", svg
        )
        # Shorten coordinates, which stand inside tags, and leave the tick labels alone.
        return re.sub(
            r"<[^>]*>\s*",
            lambda tag: re.sub(r"\s+", " ", re.sub(r"(\.\d)\d{3,}", r"\1", tag[0].strip())),
            svg,
        )


def _ticks(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4))
        axis.set_major_formatter(ScalarFormatter())


def _density(marginal: dict[str, Any], axes: Axes) -> None:
    for key, style in (("sampled", SAMPLED), ("exact", EXACT)):
        picked = [0, 1, 2, *range(4, 47, 3), 48, 49]
        x = np.array(marginal[key], float)[picked]
        with np.errstate(divide="ignore"):
            axes.plot((x[1:] + x[:-1]) / 2, np.diff(LEVELS[picked]) / np.diff(x), **style)
    axes.set_ylim(bottom=0)
    axes.set_xlabel(marginal["variable"])


def _ecdf(marginal: dict[str, Any], axes: Axes) -> None:
    exact, sampled = (np.array(marginal[key], float) for key in ("exact", "sampled"))
    # The sampled ECDF at the exact percentiles. It is known only between its own 1% and 99%.
    reach = np.ptp(sampled) / 50
    knots = np.concatenate([[sampled[0] - 5 * reach], sampled, [sampled[-1] + 5 * reach]])
    ecdf = np.interp(exact, knots, [0, *LEVELS, 1])
    low, high = ecdf_utils.get_pointwise_confidence_band(
        _pointwise_level(), int(np.clip(marginal["ess"], 1, MAX_BAND_DRAWS)), LEVELS
    )
    axes.fill_between(LEVELS, 100 * (low - LEVELS), 100 * (high - LEVELS), **BAND)
    axes.plot(LEVELS[1:-1], 100 * (ecdf - LEVELS)[1:-1], **SAMPLED)
    axes.plot([0, 1], [0, 0], **EXACT)
    axes.set(xlabel="exact quantile", ylabel="percentage points")


@cache
def _pointwise_level() -> float:
    """Of a band that holds the whole ECDF 95% of the time. It hardly depends on the draws."""
    rng = np.random.default_rng(0)
    return ecdf_utils.simulate_confidence_bands(1000, 1, LEVELS, 0.95, n_simulations=1000, rng=rng)


def _pair(pair: dict[str, Any], axes: Axes) -> None:
    # Dots as very short strokes make one path, where markers would make an element each.
    x, y = (np.repeat(np.array(values, float), 3) for values in pair["draws"])
    x[1::3] += np.ptp(x) / 2000
    x[2::3] = np.nan
    (dots,) = axes.plot(x, y, color=SAMPLED["color"], linewidth=3, alpha=0.6, snap=False)
    dots.set_solid_capstyle("round")
    dots.get_path().should_simplify = False
    for contour in pair["contours"]:
        axes.plot(*np.array(contour, float), **EXACT)
    axes.set(xlabel=pair["variables"][0], ylabel=pair["variables"][1])


def _predictive(bands: dict[str, Any], axes: Axes) -> None:
    exact, sampled = (np.array(bands[key], float) for key in ("exact", "sampled"))
    for i, (low, middle, high) in enumerate(exact.T):
        axes.fill_between([i - 0.3, i + 0.3], low, high, **BAND)
        axes.plot([i - 0.3, i + 0.3], [middle, middle], **EXACT)
        axes.plot([i] * 3, sampled[:, i], marker="_", markersize=9, markeredgewidth=2, **SAMPLED)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.set(xlabel="new observation", xlim=(-0.7, exact.shape[1] - 0.3))


def _error(error: dict[str, Any], axes: Axes) -> None:
    draws = np.array(error["draws"], float)
    axes.loglog(draws, np.maximum(np.array(error["rms"], float), 0.01 / np.sqrt(draws)), **SAMPLED)
    axes.loglog(draws, 1 / np.sqrt(draws), **EXACT)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(numticks=5))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axis.set_minor_locator(NullLocator())
    axes.set_xlabel("draws")
