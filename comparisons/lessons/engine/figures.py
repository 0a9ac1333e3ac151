"""Figures made of separate panels, which share a row on a desktop and stack on a phone."""

import base64
import io
from dataclasses import dataclass
from html import escape

from matplotlib.axes import Axes
from matplotlib.figure import Figure

#: Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]


@dataclass(frozen=True, repr=False)
class Panels:
    caption: str
    axes: list[Axes]
    columns: int

    def __repr__(self) -> str:
        return f"Figure: {self.caption}"

    def _repr_html_(self) -> str:
        style = f"flex:1 1 {90 // self.columns}%;min-width:220px;max-width:420px;width:0"
        images = "".join(
            f'<img style="{style}" alt="{escape(ax.get_title())}" src="{_png(ax)}">'
            for ax in self.axes
        )
        row = "display:flex;flex-wrap:wrap;align-items:start;justify-content:center;gap:8px"
        caption = f"<figcaption>{escape(self.caption)}</figcaption>"
        return f'<figure><div style="{row}">{images}</div>{caption}</figure>'


def panels(count: int, caption: str, *, columns: int = 2) -> tuple[Panels, list[Axes]]:
    """A figure to show, and its Matplotlib axes to draw on. It needs no backend."""
    size = (4.2, 3.3) if columns < 3 else (3.1, 2.7)
    axes = [Figure(figsize=size, layout="constrained").subplots() for _ in range(count)]
    for ax in axes:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
    return Panels(caption, axes, columns), axes


def _png(ax: Axes) -> str:
    image = io.BytesIO()
    assert isinstance(ax.figure, Figure)
    ax.figure.savefig(image, format="png", dpi=170)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
