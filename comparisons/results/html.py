"""The templates that show a result, in a notebook or inside a report."""

from functools import cache
from pathlib import Path

import jinja2

from . import text
from .record import MARKS


@cache
def templates(*folders: Path) -> jinja2.Environment:
    loader = jinja2.FileSystemLoader([Path(__file__).parent, *folders])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(text=text, marks=MARKS)
    environment.filters["number"] = text.number
    return environment
