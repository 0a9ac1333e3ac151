"""The HTML report."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2

from ..cases.catalogue import ENTRIES
from ..results.file import Results
from ..results.html import templates
from ..results.plots import Canvas, panels
from ..results.result import Result
from . import summaries
from .baseline import Change


def page(run: Results, changes: list[Change] | None = None) -> str:
    canvas, results = Canvas(), run.results

    def plots(result: Result) -> list[tuple[str, str]]:
        return [(title, canvas.svg(draw)) for title, draw in panels(result)]

    samplers, rows = summaries.grid(results)
    template = templates(Path(__file__).parent).get_template("page.html")
    try:
        return template.render(
            headline=summaries.headline(run),
            results=results,
            samplers=samplers,
            rows=rows,
            ranking=_ranking(results),
            changes=changes,
            plots=plots,
            why={name: entry.why for name, entry in ENTRIES.items()},
        )
    except (ArithmeticError, LookupError, TypeError, ValueError, jinja2.UndefinedError) as error:
        raise ValueError(f"the results are damaged: {type(error).__name__}: {error}") from error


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
