"""A text table, passed to pandas as a stream of its rows, so that the text is never held whole."""

import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common.quiet import quiet
from . import layout
from .cells import Table
from .limits import MAX_COLUMNS, MAX_UNPACKED, over_limit, require_few_columns

PREVIEW_LINES = (4, 60)  # the least and the most that decide the separator and the header
PREVIEW_CHARACTERS = 100_000  # lines past the least are added up to this many
MAX_LINE = 100 * MAX_COLUMNS  # characters
MAX_QUOTED_LINES = 1000  # in one row
OPEN_QUOTE = re.compile(r'(?:^|[,;\t|]) *"')  # at the start of a cell, unlike the one in 5" pipe
#: Without this, pandas before 3.1 reads 0.000000000000000000012 as 0. Since then it is deprecated.
EXACT = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)

Line = tuple[int, str]


def read_text(path: Path) -> Table:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return _table(path, _Lines(path, file))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8, or as xlsx") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is cut short, or is not gzip ({error})") from None


class _Lines:
    """`filled` gives the lines that hold cells, with their numbers. The others are noted."""

    def __init__(self, path: Path, file: Any) -> None:
        self._path = path
        self.comments: dict[int, str] = {}
        self.hollow: set[int] = set()
        self.passed_over: list[int] = []
        self.filled = self._filled(self._records(self._bounded(file)))

    def _bounded(self, file: Any) -> Iterator[str]:
        size = 0
        for line in iter(partial(file.readline, MAX_LINE), ""):
            size += len(line)
            if size > MAX_UNPACKED:
                raise over_limit(str(self._path))
            if len(line) == MAX_LINE:
                raise ValueError(f"{self._path} has a line of over {MAX_LINE:,} characters")
            yield line.rstrip("\n")

    def _records(self, lines: Iterator[str]) -> Iterator[str]:
        """A line break inside quotes becomes a space. Rows then count as in a spreadsheet."""
        for number, line in enumerate(lines, 1):
            if line.count('"') % 2 and OPEN_QUOTE.search(line) and not line.startswith("#"):
                parts = [line]
                for more in itertools.islice(lines, MAX_QUOTED_LINES):
                    parts.append(more)
                    if more.count('"') % 2:
                        break
                else:
                    raise ValueError(
                        f"{self._path}, row {number}: a quotation mark is never closed"
                    )
                line = " ".join(parts)
            yield line

    def _filled(self, lines: Iterator[str]) -> Iterator[Line]:
        top = []
        for line in lines:
            top.append(line)
            if not layout.is_preamble(line):
                break
        above = layout.comments_above(top)
        for number, line in enumerate(itertools.chain(top, lines), 1):
            if number <= above or layout.is_comment(line):
                self.comments[number] = line
            # A lone "" is how a single column holds a missing value. It is a row, and not a gap.
            elif line.strip(' \t,;|"') or (line and not line.strip('"')):
                yield number, line
                continue
            elif line.strip():
                self.hollow.add(number)
            self.passed_over.append(number)


class _Body(io.TextIOBase):
    """The rows below the header. It raises for one of another width."""

    def __init__(self, path: Path, lines: Iterator[Line], separator: str, width: int) -> None:
        self._path, self._lines, self._separator, self._width = path, lines, separator, width
        self.rows = 0

    def read(self, size: int | None = -1) -> str:
        taken, length = [], 0
        for number, line in self._lines:
            if (width := _width(line, self._separator)) != self._width:
                cut = width < self._width and next(self._lines, None) is None
                raise ValueError(
                    f"{self._path}, row {number}: {width} cells, but the header has "
                    f"{self._width}{'; the file is cut short' if cut else ''}"
                )
            taken.append(line)
            length += len(line)
            if size is not None and 0 <= size <= length:
                break
        self.rows += len(taken)
        return "\n".join([*taken, ""])


def _table(path: Path, lines: _Lines) -> Table:
    preview = _preview(lines.filled)
    if len(preview) < 2:
        raise ValueError(f"{path} needs a header and at least one row")
    texts = [line for _, line in preview]
    require_few_columns(path, max(texts[-1].count(mark) for mark in ",;\t|") + 1)
    separator = layout.separator_of(texts)
    rows = layout.split(texts, separator)
    top = layout.header_row(path, rows)
    header = _full_header(rows[top], texts[top + 1 :], separator)
    require_few_columns(path, len(header))

    decimal_commas = layout.has_decimal_commas(rows[top + 1 :])
    decimal = "," if decimal_commas and separator != "," else "."
    # Where that mark could separate thousands, a column stays text until it is asked for.
    doubtful = decimal == ("." if separator == ";" else ",")
    as_text = layout.unsettled_columns(rows[top + 1 :], decimal) if doubtful else []
    body = _Body(path, itertools.chain(preview[top + 1 :], lines.filled), separator, len(header))
    unclosed = ValueError(f"{path} has a quotation mark that is not closed")
    try:
        with quiet():  # of a column that is numbers in one chunk, and text in another
            cells = pd.read_csv(
                body,
                sep=r"\s+" if separator == " " else separator,
                header=None,
                decimal=decimal,
                dtype=dict.fromkeys(as_text, str),
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                **EXACT,
            )
    except pd.errors.ParserError as error:
        raise (MemoryError() if "memory" in str(error) else unclosed) from None
    if len(cells) != body.rows:
        raise unclosed
    cells = cells.set_axis(_line_numbers(preview[top + 1][0], len(cells), lines.passed_over))
    return Table.of(path, cells, header, lines.comments, lines.hollow, separator, decimal_commas)


def _preview(lines: Iterator[Line]) -> list[Line]:
    """Short lines, such as titles, do not count towards the least."""
    taken, lengths = [], []
    for numbered in itertools.islice(lines, PREVIEW_LINES[1]):
        taken.append(numbered)
        lengths.append(len(numbered[1]))
        long_ones = sum(length > max(lengths) / 10 for length in lengths)
        if sum(lengths) > PREVIEW_CHARACTERS and long_ones > max(PREVIEW_LINES[0], len(taken) / 2):
            break
    return taken


def _width(line: str, separator: str) -> int:
    if '"' in line:
        return len(layout.split([line], separator)[0])
    return len(line.split()) if separator == " " else line.count(separator) + 1


def _full_header(header: list[str], body: list[str], separator: str) -> list[str]:
    """A name for each column."""
    if all(_width(line, separator) == len(header) + 1 for line in body):
        if all(line.rstrip().endswith(separator) for line in body):
            return [*header, ""]
        # R's write.table leaves its row names without a header. Decimal commas look the same.
        if separator != "," or body[0].startswith('"'):
            return ["", *header]
    return header


def _line_numbers(first: int, rows: int, passed_over: list[int]) -> Any:
    between = [number - first for number in passed_over if number > first]
    if not between or between[0] >= rows:
        return pd.RangeIndex(first, first + rows)
    return first + np.delete(np.arange(rows + len(between)), between)[:rows]
