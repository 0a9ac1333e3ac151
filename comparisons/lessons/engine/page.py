"""Lessons as one HTML page that needs no network, scripts or other files."""

from collections.abc import Mapping
from html import escape
from typing import Any

from jinja2 import Template
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from . import formulas, script
from .course import LESSONS
from .listings import highlighted
from .script import Block


def page(lessons: Mapping[str, list[Block]]) -> str:
    """`lessons` holds the blocks of each lesson, after they have run."""
    sections = [
        {
            "name": name,
            "title": script.title(name),
            "body": "\n".join(_block(name, block) for block in blocks),
            "following": dict(zip(LESSONS, list(LESSONS)[1:], strict=False)).get(name),
        }
        for name, blocks in lessons.items()
    ]
    return Template(script.asset("page.html"), autoescape=True).render(
        sections=sections,
        questions=LESSONS,
        style=script.asset("page.css"),
        sources=_markdown(script.SOURCES),
    )


def _block(name: str, block: Block) -> str:
    value, code = _value(block.printed or None) + _value(block.value), highlighted(block.source)
    match block.role:
        case "text":
            return _markdown(block.source)
        case "hidden":
            return value
        case "figure":
            return f"{value}<details><summary>The figure's code</summary>{code}</details>"
        case "exercise":
            return code + _markdown(script.marking_help(name))
        case "solution":
            return f"<details><summary>A solution</summary>{code}</details>"
    return code + value


def _value(value: Any) -> str:
    if value is None:
        return ""
    if hasattr(value, "_repr_html_"):
        return value._repr_html_()
    return f'<pre class="output">{escape(str(value))}</pre>'


def _markdown(text: str) -> str:
    parser = MarkdownIt().use(dollarmath_plugin, allow_labels=False, renderer=_formula)
    return parser.render(text)


def _formula(latex: str, options: dict[str, Any]) -> str:
    if not options["display_mode"]:
        return formulas.mathml(latex)
    return "".join(formulas.mathml(piece, display=True) for piece in formulas.pieces(latex))
