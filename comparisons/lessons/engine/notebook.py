"""A lesson as a Jupyter notebook, for the student to run and edit."""

from collections.abc import Iterator
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from . import script
from .exercises import exercise_of

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def notebook(name: str) -> str:
    """The notebook's JSON. Nothing is run, so the same lesson always gives the same file."""
    cells = list(_cells(name))
    for number, cell in enumerate(cells):
        cell["id"] = f"{name}-{number}"
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": KERNEL})) + "\n"


def _cells(name: str) -> Iterator[Any]:
    yield new_markdown_cell(f"# {script.title(name)}")
    for role, source, *_ in script.read(name):
        if role == "text":
            yield new_markdown_cell(source)
        elif role == "solution":
            folded = (
                f"<details><summary>A solution</summary>\n\n```python\n{source}\n```\n\n</details>"
            )
            yield new_markdown_cell(folded)
        elif role == "exercise":
            yield new_code_cell(
                f'{source}\n\n\nlessons.mark("{name}", {exercise_of(name).FUNCTION})'
            )
        else:
            yield new_code_cell(source)
    yield new_markdown_cell(script.SOURCES)
