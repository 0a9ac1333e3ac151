"""Find the comments, the separator and the header of a table."""

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np

from .cells import GROUPED, NUMBER

SEPARATORS = [",", ";", "\t", "|", " "]
#: Words that are data, and so cannot be the header under a title.
WORD_VALUES = {"h", "t", "head", "heads", "tail", "tails", "true", "false", "yes", "no"}
WORD_VALUES |= {"na", "n/a", "nan", "null", "none", "inf", "-", "?"}


def comments_above(lines: list[str]) -> int:
    """How many lines come before the first that is neither a comment nor empty."""
    first = next((i for i, line in enumerate(lines) if not is_preamble(line)), 0)
    if first and lines[first - 1].startswith("# ") and _is_number(lines[first]):
        first -= 1  # NumPy's savetxt writes its header as a comment
        lines[first] = lines[first][2:]
    return first


def is_preamble(line: str) -> bool:
    return bool(re.match(r"#|sep=.$|\s*$", line))


def is_comment(line: str) -> bool:
    """Below the header a comment needs a space after its #, so that a row like #DIV/0! is kept."""
    return line.startswith("#") and not line[1:2].strip()


def has_decimal_commas(rows: list[list[str]]) -> bool:
    return any("," in cell and _is_number(cell) for row in rows for cell in row)


def unsettled_columns(rows: list[list[str]], mark: str) -> list[int]:
    """Those in which no cell shows that `mark` is a decimal mark, and not one of thousands."""
    grouped = re.compile(GROUPED % re.escape(mark))
    return [
        i
        for i, column in enumerate(zip(*rows, strict=False))
        if not any(mark in cell and not grouped.fullmatch(cell.strip()) for cell in column)
    ]


def split(lines: list[str], separator: str) -> list[list[str]]:
    rows = [_cells(line, separator) for line in lines]
    return [_rejoined(row) if separator == "," else row for row in rows]


def _cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else line.split(separator)
    line = line.strip() if separator == " " else line
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # for a cell that is too long, which a wrong separator gives
        return [line]


def separator_of(lines: list[str]) -> str:
    best = max(SEPARATORS, key=lambda separator: _fit(lines, separator))
    return best if _fit(lines, best)[0] else "\x1f"  # which no text has: a single column


def _rejoined(cells: list[str]) -> list[str]:
    """Mend a header such as cov[1,2] that was written without quotes."""
    mended: list[str] = []
    for cell in cells:
        if mended and "[" in mended[-1] and re.search(r"\[[\d, ]+$", mended[-1]):
            mended[-1] += f",{cell}"
        else:
            mended.append(cell)
    return mended


def _fit(lines: list[str], separator: str) -> tuple[int, bool]:
    """How many lines split into the usual number of cells, if a header does too."""
    rows = split(lines, separator)
    width = int(np.bincount([len(row) for row in rows[len(rows) // 2 :]]).argmax())
    headed = any(
        len(row) in (width, width - 1) and len(row) > 1 and not any(map(_is_number, row))
        for row in rows
    )
    count = sum(len(row) in (width, width - 1) for row in rows) if width > 1 and headed else 0
    return count, separator not in ", "  # on a tie, commas and spaces are inside the cells


def _is_number(cell: Any) -> bool:
    return bool(NUMBER.fullmatch(str(cell).strip()))


def _leading_blanks(row: list[str]) -> int:
    return next((i for i, cell in enumerate(row) if cell.strip()), 0)


def header_row(path: Path, rows: list[list[str]]) -> int:
    """The first row that is about as full as the rows below it, and is not itself data."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = int(np.median(filled[len(filled) // 2 :]))
    first_data = next(
        (i for i, row in enumerate(rows) if filled[i] >= usual and any(map(_is_number, row))), None
    )
    if first_data == 0:
        raise ValueError(f"{path} has no header: its first row must name the columns")
    candidates = [
        i for i in range(first_data or len(rows) - 1) if not any(map(_is_number, rows[i]))
    ]
    # An index has no name, and pandas writes it first.
    indexed = [i for i in candidates if filled[i] + max(_leading_blanks(rows[i]), 1) >= usual]
    full = [i for i in candidates if filled[i] >= usual] or indexed[-1:]
    if not full:
        raise ValueError(f"{path} has no header: no row above the data names the columns")
    # With one column a title is as full as the header, and only its spaces give it away.
    names = [i for i in full if rows[i][0].strip().casefold() not in WORD_VALUES]
    titles = [i for i in full if usual == 1 and " " in rows[i][0].strip() and i + 1 in names]
    return next(i for i in full if i not in titles)
