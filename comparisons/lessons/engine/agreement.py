"""A table of exact values, beside the same quantities measured by another route."""

import math
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ....analytic.core import arguments
from ...results.result import Result

#: An estimate strays this many standard errors less than once in a million times.
STANDARD_ERRORS = 5


class Row(NamedTuple):
    label: str
    exact: float
    measured: float
    allowed: float

    @property
    def agrees(self) -> bool:
        return abs(self.measured - self.exact) <= self.allowed

    def cells(self) -> list[str]:
        """Values are shown to about the precision at which they are compared."""
        places = min(max(1 - math.floor(math.log10(self.allowed or 1e-6)), 0), 6)
        gap = f"{abs(self.measured - self.exact):.2g}"
        relation = f"{gap} {'≤' if self.agrees else '>'} {self.allowed:.2g}"
        values = (f"{value:z.{places}f}" for value in (self.exact, self.measured))
        return [self.label, *values, relation, "agrees" if self.agrees else "DIFFERS"]


class Agreement:
    """True if every row agrees. `route` names the other route, such as "PyMC"."""

    def __init__(self, route: str) -> None:
        self.header = ["", "Exact", route, "Gap and limit", ""]
        self.rows: list[Row] = []

    def add(self, label: str, exact: ArrayLike, measured: ArrayLike, *, within: ArrayLike) -> None:
        """One row for a number, or one for each entry of a vector."""
        exact, measured = arguments.floats("exact", exact), arguments.floats("measured", measured)
        if exact.shape != measured.shape:
            raise ValueError(f"exact has shape {exact.shape} but measured has {measured.shape}")
        limits = np.broadcast_to(arguments.finite("within", within), exact.shape)
        for at in np.ndindex(exact.shape):
            values = (float(array[at]) for array in (exact, measured, limits))
            self.rows.append(Row(f"{label}{list(at) or ''}", *values))

    def add_average(self, label: str, exact: ArrayLike, values: ArrayLike) -> None:
        """Compare with the mean of independent values, allowing for its standard error."""
        values = arguments.floats("values", values)
        error = values.std(axis=0) / np.sqrt(len(values))
        self.add(label, exact, values.mean(axis=0), within=STANDARD_ERRORS * error)

    def add_draws(self, result: Result) -> None:
        """Compare the means and sds of a check, allowing for their Monte Carlo errors."""
        if not result.variables:
            raise ValueError(f"result has no estimates to compare: {result.message}")
        for row in result.variables:
            for key in ("mean", "sd"):
                label, limit = f"{key} of {row['variable']}", STANDARD_ERRORS * row[f"{key}_mcse"]
                self.add(label, row[f"exact_{key}"], row[key], within=limit)

    def __bool__(self) -> bool:
        return all(row.agrees for row in self.rows)

    def __repr__(self) -> str:
        table = [self.header, *(row.cells() for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join(
            "  ".join(map(format, cells, map("{}{}".format, "<>>><", widths))).rstrip()
            for cells in table
        )

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{escape(cell)}</th>" for cell in self.header)
        body = "".join(
            f'<tr class="{"agrees" if row.agrees else "differs"}">'
            + "".join(f"<td>{escape(cell)}</td>" for cell in row.cells())
            + "</tr>"
            for row in self.rows
        )
        return (
            f'<table class="agreement"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
        )
