"""A table's cells as numbers or text, with errors that name the row and the column."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common.names import unknown
from ...common.types import Array

NUMBER = re.compile(r"[-+−]?[.,]?\d[-+\d.,;eE\s]*")
GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"
FLAGS = dict.fromkeys(["true", "t", "yes"], 1.0) | dict.fromkeys(["false", "f", "no"], 0.0)
MAX_LISTED = 20  # bad cells of one kind in one column


class BadCells(ValueError):
    """The message names the first, and `problems` has a line for each."""

    def __init__(self, message: str, problems: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.problems = problems


@dataclass(frozen=True)
class Table:
    path: Path
    #: Text, or numbers where a whole column is plainly numeric. The index is the line number.
    cells: pd.DataFrame
    #: By line number.
    comments: dict[int, str]
    #: The numbers of rows whose cells are all empty. They are not in `cells`.
    hollow: set[int]
    separator: str | None = None
    #: Do the first rows have decimal commas?
    decimal_commas: bool = False

    @classmethod
    def of(cls, path: Path, cells: pd.DataFrame, header: list[str], *rest: Any) -> "Table":
        """Without the columns that have neither a name nor a value."""
        names = [name.strip() for name in header]
        used = [bool(name) or _holds_something(cells.iloc[:, i]) for i, name in enumerate(names)]
        cells = cells.set_axis(names, axis=1)
        return cls(path, cells if all(used) else cells.loc[:, used], *rest)

    @cached_property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def gaps(self) -> list[int]:
        """The empty rows that lie between rows of data."""
        rows = self.cells.index
        return sorted(set(range(rows[0], rows[-1])) - set(rows) - set(self.comments))

    def column(self, name: str) -> str:
        """The header that `name` means: itself, or else the only one that differs just in case."""
        found = [name] * self._counts[name] or [
            n for n in self.names if n.casefold() == name.strip().casefold()
        ]
        if len(found) > 1:
            raise ValueError(f"{self.path} has {len(found)} columns called {name!r}")
        if not found:
            raise ValueError(f"{self.path}: {unknown('column', name, self.names)}")
        return found[0]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.names)

    def labels(self, name: str) -> Array:
        """Whole numbers as they are, and other cells as text in one case."""
        cells = self.cells[self.column(name)]
        return (cells if cells.dtype.kind in "iu" else self.text(name).str.casefold()).to_numpy()

    def flags(self, name: str) -> Array:
        """From true and false, or from numbers."""
        if self.cells[self.column(name)].dtype.kind not in "fiu":
            words = self.text(name).str.casefold().map(FLAGS)
            if words.notna().any():
                self.refuse(name, words.isna(), lambda cell: f"{cell!r} is not true or false")
                return words.to_numpy(float)
        return self.numbers(name)

    def text(self, name: str) -> pd.Series:
        cells = self.cells[self.column(name)]
        text = cells.astype(str).str.strip()
        self.refuse(name, cells.isna() | (text == ""), lambda _: "the cell is empty")
        return text

    def numbers(self, name: str, finite: bool = True) -> Array:
        """With `finite=False`, NaN, NA and Inf are values rather than errors."""
        cells = self.cells[self.column(name)]
        if cells.dtype.kind in "fiu":
            values = cells.to_numpy(float, na_value=np.nan)
            if not finite or np.isfinite(values).all():
                return values
        text = self.text(name).str.replace("−", "-")
        why = "may have a thousands separator; save without one, and with one decimal mark"
        self.refuse(name, self._ambiguous(text), lambda cell: f"{cell!r} {why}")
        plain = text.str.replace(",", ".")
        values = pd.to_numeric(plain, errors="coerce").to_numpy(float)
        special = plain.str.fullmatch(r"[-+]?(nan|na|inf|infinity)", case=False).to_numpy(bool)
        self.refuse(
            name, special & finite, lambda cell: f"the value is missing or infinite ({cell})"
        )
        self.refuse(name, ~np.isfinite(values) & ~special, lambda cell: f"{cell!r} is not a number")
        exact = plain.where(~special, "0").astype(float)  # to_numeric can lose the last bit
        return np.where(special, values, exact)

    def _ambiguous(self, text: pd.Series) -> pd.Series:
        """1,234 or 1.234 may be a thousand, unless the separator or another cell rules that out."""
        commas, dots = (text.str.contains(mark, regex=False) for mark in ",.")
        if commas.any() and dots.any():
            return dots & text.str.fullmatch(NUMBER)
        if self.separator != ";":
            marked, mark = commas, ","
        elif dots.all() and not self.decimal_commas:
            return commas  # all have a point, and nothing in the file has a decimal comma
        else:
            marked, mark = dots, r"\."
        grouped = marked.any() and text[marked].str.fullmatch(GROUPED % mark).all()
        return marked & grouped

    def refuse(self, name: str, bad: Any, why: Callable[[str], str]) -> None:
        """Raise for the rows that are `bad`."""
        if np.any(bad):
            cells = self.cells[self.column(name)][np.asarray(bad)]
            listed = cells.head(MAX_LISTED).items()
            problems = [
                f"row {row}, column {name!r}: {why(str(cell).strip())}" for row, cell in listed
            ]
            if len(cells) > MAX_LISTED:
                problems.append(
                    f"column {name!r}: the same in {len(cells) - MAX_LISTED:,} more rows"
                )
            raise BadCells(f"{self.path}, {problems[0]}", problems)

    def rows(self, kept: Any) -> "Table":
        return replace(self, cells=self.cells[np.asarray(kept)])


def _holds_something(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu" or bool((column.astype(str).str.strip() != "").any())
