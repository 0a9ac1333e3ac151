"""Rows that sum up the others, and so are not data."""

import numpy as np
import pandas as pd

from ...common.types import Array
from ...draws.tables.cells import Table

TOTAL_WORDS = "totals?|totale|totaal|sums?|summe|somme|suma|gesamt|overall"
TOTAL = rf"(?:.*\W)?(?:(?:grand|sub)\W?)?(?:{TOTAL_WORDS})(?:\W.*)?"
PLAINLY_TOTAL = r"(?:grand\W|sub\W?)?totals?:?|sum:?"
STATISTIC = (
    r"(?:mean|average|avg|median|sd|std|stdev|std\.? ?dev|min|max|minimum|maximum|count)[.:]?"
)
STATISTICS = ("sum", "mean", "median", "std", "min", "max", "count")
ROUNDED = 5e-3  # a shown total may be off by this share
MIN_ROWS = 3  # that a row must sum up, before that is taken for more than chance


def summary_rows(table: Table) -> tuple[dict[int, str], list[str]]:
    """By row number, what gives each away; and notes on rows that only may be such."""
    cells = table.cells.set_axis(range(table.cells.shape[1]), axis=1)
    text = (
        cells.select_dtypes(exclude="number").astype(str).apply(lambda column: column.str.strip())
    )
    guessed = text.apply(
        lambda column: pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    )
    numbers = pd.concat([cells.select_dtypes("number"), guessed], axis=1).astype(float)

    labels: dict[int, str] = {}
    for _, column in text.items():
        labels |= column[column.str.fullmatch(f"{TOTAL}|{STATISTIC}", case=False)].to_dict()
    data = numbers.drop(index=list(labels))
    last = data.index[-1] if len(data) else 0
    found = {}
    for row, label in labels.items():
        # Those of a category such as "Average" are many. A summary is alone, or adds up.
        alone = (
            sum(other == label for other in labels.values()) == 1 if len(labels) < 100 else False
        )
        plain = pd.Series([label]).str.fullmatch(PLAINLY_TOTAL, case=False).item()
        if row > last and alone and (plain or _agrees(numbers.loc[row], data, STATISTICS)):
            found[row] = repr(label)
        elif len(labels) < len(data) and pd.Series([label]).str.fullmatch(TOTAL, case=False).item():
            since = max((other for other in labels if other < row), default=0)
            if any(
                _agrees(numbers.loc[row], some, ["sum"]) for some in (data, data.loc[since:row])
            ):
                found[row] = repr(label)

    if (
        len(data) <= MIN_ROWS
        or any(row > last for row in found)
        or not _agrees(data.loc[last], data[:-1], ["sum"], every=True)
    ):
        return found, []
    # One column of small counts can add up by chance. Several, or one with blanks beside it,
    # cannot.
    if data.loc[last].notna().sum() > 1 or (text.loc[last] == "").any():
        return found | {last: "the sum of the rows above"}, []
    return found, [f"Row {last} is the sum of the rows above. If it is a total, remove it."]


def _agrees(
    row: pd.Series,
    data: pd.DataFrame,
    statistics: "list[str] | tuple[str, ...]",
    every: bool = False,
) -> bool:
    """Is the row one statistic of the data, in at least half of its numbers, or in `every` one?"""
    given = row.dropna()
    if len(data) < 2 or not given.any():
        return False

    def matches(statistic: str) -> Array:
        return np.isclose(
            given, data[given.index].agg(statistic), rtol=1e-9 if every else ROUNDED, atol=0
        )

    return any(matches(each).mean() >= (1 if every else 0.5) for each in statistics)
