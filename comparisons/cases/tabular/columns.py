"""A table's columns as numbers or categories, with all their problems listed at once."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import pandas as pd

from ...draws.tables.cells import NUMBER, BadCells, Table
from .summaries import summary_rows

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", "?", "-", "–", "."}
TRUTHS = [("true", "false"), ("yes", "no"), ("y", "n"), ("t", "f")]
WITH_UNIT = r"[$€£]?\s*[-+−]?\d[\d.,]*\s*[^\d\s]{0,4}"
ID_NAME = re.compile(r"(?i)(.*[\W_])?(id|index|no|nr|number|row|rownames|key|#)\.?|.*[a-z]I[Dd]")
MOSTLY_DISTINCT = 0.8  # text with this many values for each row labels the rows, and not groups
SHOWN = 10  # rows or levels in a note

#: From a table and a column's name, its values.
Reader = Callable[[Table, str], "np.ndarray | pd.Categorical"]


class Columns:
    """`notes` says all that was assumed or left out."""

    def __init__(self, table: Table, drop_missing: bool = False, summaries: bool = True) -> None:
        totals, self.notes = summary_rows(table) if summaries else ({}, [])
        if gaps := table.gaps:
            self.notes.append(f"Empty rows passed over: {len(gaps):,}, the first at row {gaps[0]}.")
        if totals:
            listed = _listed([f"row {row} ({why})" for row, why in totals.items()])
            self.notes.append(f"Left out as totals or summaries: {listed}.")
        self.table = table.rows(~table.cells.index.isin(list(totals)))
        self._drop_missing = drop_missing
        self._problems: list[str] = []

    def read(self, readers: Mapping[str, Reader]) -> pd.DataFrame:
        """Raises one error with every problem in these columns."""
        table = self.table
        missing = {name: _missing(table, name) for name in readers}
        dropped = (
            np.logical_or.reduce([np.zeros(len(table.cells), bool), *missing.values()])
            & self._drop_missing
        )
        found = {}
        for name, reader in readers.items():
            with self._listing():
                table.refuse(name, missing[name] & ~dropped, _why_missing)
            with self._listing():
                if len((usable := table.rows(~missing[name] & ~dropped)).cells):
                    found[name] = reader(usable, name)
        self._raise_problems(
            any(each.any() for each in missing.values()) and not self._drop_missing
        )
        rows = table.cells.index[~dropped]
        if not len(rows):
            raise ValueError(
                f"{table.path} has no row with a value in each of {', '.join(readers)}"
            )
        if dropped.any():
            listed = _listed(list(map(str, table.cells.index[dropped])))
            count = f"{dropped.sum():,} row{'s' * int(dropped.sum() > 1)}"
            self.notes.append(f"Dropped {count} of {len(dropped):,} for a missing value: {listed}.")
        return pd.DataFrame(found, index=rows)

    def number(self, table: Table, name: str) -> np.ndarray:
        """True and false count as 1 and 0."""
        if pair := _truths(table, name):
            self.notes.append(f"{name}: {pair[0]} counts as 1, and {pair[1]} as 0.")
            words = table.text(name).str.casefold()
            table.refuse(
                name, ~words.isin(pair), lambda cell: f"{cell!r} is neither {pair[0]} nor {pair[1]}"
            )
            return (words == pair[0]).to_numpy(float)
        return table.numbers(name)

    def predictor(self, table: Table, name: str) -> "np.ndarray | pd.Categorical":
        if not _is_category(table, name):
            values = self.number(table, name)
            counts_rows = np.array_equal(values - values[0], np.arange(len(values))) and values[
                0
            ] in (0, 1)
            if (counts_rows or ID_NAME.fullmatch(name)) and len(set(values)) == len(values) > 3:
                self.notes.append(
                    f"{name} looks like an ID, and is fitted as a number. If it is one, "
                    "leave it out with --predictors."
                )
            return values
        text = table.text(name)
        keys = _keys(text)
        spellings = text.groupby(keys).first()
        if len(spellings) < text.nunique():
            self.notes.append(
                f"{name}: spellings that differ only in case, spaces or a last full "
                "stop are one category."
            )
        return pd.Categorical(keys.map(spellings), spellings)

    def useless(self, name: str) -> str | None:
        """Why no model could use a column as a predictor, if none could."""
        table = self.table.rows(~_missing(self.table, name))
        if not len(table.cells):
            return f"{name} is empty"
        if not _is_category(table, name):
            return None
        levels = _keys(table.text(name)).nunique()
        if levels > max(MOSTLY_DISTINCT * len(table.cells), 2):
            return f"{name} looks like an ID, since nearly every row has its own value"
        return (
            f"{name} is {table.text(name).iloc[0]!r} wherever it is given" if levels == 1 else None
        )

    def like(self, fitted: pd.Series) -> Reader:
        """Reads new inputs as a column that was fitted."""
        if not isinstance(fitted.dtype, pd.CategoricalDtype):
            return self.number
        levels = fitted.cat.categories

        def read(table: Table, name: str) -> pd.Categorical:
            found = _keys(table.text(name)).map(
                dict(zip(_keys(levels.to_series()), levels, strict=True))
            )
            table.refuse(
                name,
                found.isna(),
                lambda cell: (
                    f"{cell!r} is not among the data's categories ({_listed(list(levels))})"
                ),
            )
            return pd.Categorical(found, levels)

        return read

    @contextmanager
    def _listing(self) -> Iterator[None]:
        try:
            yield
        except BadCells as bad:
            self._problems += bad.problems

    def _raise_problems(self, some_missing: bool) -> None:
        hint = (
            "--drop-missing leaves out the rows that have a missing value" if some_missing else ""
        )
        if len(self._problems) == 1:
            raise ValueError(
                ". ".join(filter(None, [f"{self.table.path}, {self._problems[0]}", hint]))
            )
        if self._problems:
            lines = [
                f"{self.table.path} has these problems:",
                *(f"  {each}" for each in self._problems),
                hint,
            ]
            raise ValueError("\n".join(lines).strip())


def _missing(table: Table, name: str) -> np.ndarray:
    cells = table.cells[table.column(name)]
    if cells.dtype.kind in "fiu":
        return cells.isna().to_numpy()
    return (cells.isna() | cells.astype(str).str.strip().str.casefold().isin(MISSING)).to_numpy()


def _why_missing(cell: str) -> str:
    return f"the value is missing ({cell})" if cell else "the cell is empty"


def _truths(table: Table, name: str) -> tuple[str, str] | None:
    """The pair of words that nearly all cells hold. A third answer that recurs makes a category."""
    if table.cells[table.column(name)].dtype.kind in "fiu":
        return None
    words = table.text(name).str.casefold()
    return next((pair for pair in TRUTHS if (~words.isin(pair)).sum() <= len(words) // 100), None)


def _is_category(table: Table, name: str) -> bool:
    """Among numbers, a word is a mistake. So is a unit, unless the values are a few that recur."""
    if (
        table.cells[table.column(name)].dtype.kind in "fiu"
        or not len(table.cells)
        or _truths(table, name)
    ):
        return False
    text = table.text(name)
    numeric = text.str.fullmatch(NUMBER) & ~text.str.contains(
        r"\d-\d|\..*\.\d{4}"
    )  # a date, or a range
    measured = text.str.fullmatch(WITH_UNIT).mean() > 0.5 and text.nunique() > len(text) / 2
    return bool(numeric.mean() < 0.5 and not measured)


def _keys(text: pd.Series) -> pd.Series:
    return text.str.normalize("NFKC").str.casefold().str.rstrip(". ").str.split().str.join(" ")


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - SHOWN:,} more" if len(items) > SHOWN else ""
    return ", ".join(items[:SHOWN]) + more
