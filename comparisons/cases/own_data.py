"""A case from the user's own table, and its estimates side by side."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..common.names import flag
from ..draws.tables.reading import read_table
from .case import Case
from .families import FAMILIES
from .reference import Reference
from .table_forms import TableForm, naming_columns


class Problem(NamedTuple):
    case: Case
    form: TableForm
    meanings: list[str]
    notes: list[str]

    def estimates(self) -> dict[str, list[float | None]]:
        """For each scalar: maximum likelihood, MAP, exact mean and exact sd, or None for each."""
        reference, columns = Reference.of(self.case, False), []
        for estimate in (self.form.maximum_likelihood, self.form.maximum_a_posteriori):
            try:
                columns.append(np.hstack([estimate(**self.case.arguments)]))
            except ValueError:  # no single maximum
                columns.append(np.full(len(reference.labels), np.nan))
        rows = np.column_stack([*columns, reference.mean, reference.sd]).tolist()
        return {
            label: [x if np.isfinite(x) else None for x in row]
            for label, row in zip(reference.labels, rows, strict=True)
        }


def problem(family: str, path: Path, response: str | None = None, **given: Any) -> Problem:
    """`given` holds the options that the user stated."""
    forms = {name: each.form for name, each in FAMILIES.items() if each.form}
    if family not in forms:
        raise ValueError(f"--data works with {', '.join(forms)}, and not with {family}")
    form, table = forms[family], read_table(path)
    named = [name for name in table.names if name]
    if response is None and len(named) != 1:
        raise ValueError(
            f"{path} has several columns ({', '.join(named[:20])}); choose one with --response"
        )
    response = table.column(response or named[0])
    for stray in [key for key in given if key not in form.options]:
        raise ValueError(f"{flag(stray)} does not apply to {family}")
    if "new" in given:
        given["new"] = read_table(given["new"])

    arguments, meanings, notes = form.read(table, response, given)
    with naming_columns(meanings):
        case = FAMILIES[family].case(family, arguments)
    source = [f"Data: {len(table.cells):,} rows of {path.name}; the response is {response}."]
    if gaps := table.gaps:
        source.append(f"Empty rows passed over: {len(gaps):,}, the first at row {gaps[0]}.")
    return Problem(case, form, meanings, source + notes)
