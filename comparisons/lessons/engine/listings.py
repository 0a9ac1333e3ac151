"""Code on show. A library function is read from its real source, so a lesson cannot drift."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer


@dataclass(frozen=True, repr=False)
class SideBySide:
    #: The code under each heading.
    columns: dict[str, str]

    def __repr__(self) -> str:
        return "\n\n".join(f"# {heading}\n{code}" for heading, code in self.columns.items())

    def _repr_html_(self) -> str:
        columns = "".join(
            f'<div style="flex:1 1 26rem;min-width:0"><h4>{heading}</h4>{highlighted(code)}</div>'
            for heading, code in self.columns.items()
        )
        return f'<div class="pair" style="display:flex;flex-wrap:wrap;gap:0 1rem">{columns}</div>'


def side_by_side(
    analytic: Sequence[Callable[..., Any]], pymc: Sequence[Callable[..., Any]]
) -> SideBySide:
    def code(functions: Sequence[Callable[..., Any]]) -> str:
        return "\n\n".join(textwrap.dedent(inspect.getsource(f)) for f in functions).rstrip()

    return SideBySide({"By formula": code(analytic), "In PyMC": code(pymc)})


def highlighted(code: str) -> str:
    """HTML with one element to a line, so that a long line can wrap under its own indent."""
    painted = highlight(code, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)).split("\n")
    lines = "".join(
        f'<span class="line" style="--indent:{len(plain) - len(plain.lstrip()) + 2}ch">'
        f"{line}\n</span>"
        for plain, line in zip(code.split("\n"), painted, strict=False)
    )
    return f'<pre class="code" style="white-space:pre-wrap">{lines}</pre>'
