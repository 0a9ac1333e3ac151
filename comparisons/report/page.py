"""The HTML report, and a result in a notebook."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..catalogue import ENTRIES
from ..files.results import Results
from ..result import Result
from . import summaries, text
from .baseline import Change


def page(run: Results, changes: list[Change] | None = None) -> str:
    from .plots import Canvas, panels

    canvas, results = Canvas(), run.results

    def plots(result: Result) -> list[tuple[str, str]]:
        return [(title, canvas.svg(draw)) for title, draw in panels(result)]

    samplers, rows = summaries.grid(results)
    try:
        return (
            _templates()
            .get_template("page.html")
            .render(
                headline=summaries.headline(run),
                results=results,
                samplers=samplers,
                rows=rows,
                ranking=_ranking(results),
                changes=changes,
                plots=plots,
                why={name: entry.why for name, entry in ENTRIES.items()},
            )
        )
    except (ArithmeticError, LookupError, TypeError, ValueError, jinja2.UndefinedError) as error:
        raise ValueError(f"the results are damaged: {type(error).__name__}: {error}") from error


def notebook(result: Result) -> str:
    return _templates().get_template("result.html").render(result=result)


def _ranking(results: list[Result]) -> dict[str, list[tuple[int, dict[str, Any]]]]:
    """For each case, the samplers that passed, fastest first."""
    by_case = defaultdict(list)
    for i, result in enumerate(results):
        if result and result.efficiency:
            by_case[result.case].append((i, defaultdict(lambda: None, result.efficiency)))
    return {
        case: sorted(rows, key=lambda row: -(row[1]["ess_per_second"] or 0))
        for case, rows in by_case.items()
    }


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(text=text, marks=summaries.MARKS)
    environment.filters["number"] = text.number
    return environment
