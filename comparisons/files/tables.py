"""Read a table as people save it, into cells that remember their line."""

import csv
import io
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .cells import NUMBER, Table

MAX_BYTES = 2 << 30
SEPARATORS = [",", ";", "\t", "|", " "]
_PREVIEW = 60  # lines that decide the separator and the header


def require_file(path: Path) -> None:
    if not path.is_file():
        raise ValueError(f"{path}: {'this is a folder' if path.is_dir() else 'no such file'}")
    if not 0 < path.stat().st_size <= MAX_BYTES:
        raise ValueError(
            f"{path} "
            + (f"is over the limit of {MAX_BYTES >> 30} GB" if path.stat().st_size else "is empty")
        )


def read_table(path: Path) -> Table:
    """CSV with any common separator, or xlsx. Titles and empty rows are passed over."""
    require_file(path)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _sheet(path)
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8, or as xlsx") from None
    comments = _comments(lines)
    numbers = [n for n, line in enumerate(lines, 1) if n not in comments and line.strip(' \t,;|"')]
    lines = [lines[n - 1] for n in numbers]
    if len(lines) < 2:
        raise ValueError(f"{path} needs a header and at least one row")
    separator = max(SEPARATORS, key=lambda s: _fit(lines[:_PREVIEW], s))
    if not _fit(lines[:_PREVIEW], separator)[0]:
        separator = "\x1f"  # a single column
    top = _header_row(path, _split(lines[:_PREVIEW], separator))
    (header,), body, numbers = (
        _split(lines[top : top + 1], separator),
        lines[top + 1 :],
        numbers[top + 1 :],
    )
    widths = np.array(
        [
            len(_split([x], separator)[0])
            if '"' in x or separator == " "
            else x.count(separator) + 1
            for x in body
        ]
    )
    if np.all(widths == len(header) + 1):
        # R's write.table leaves its row names without a header.
        header = (
            [*header, ""] if all(x.rstrip().endswith(separator) for x in body) else ["", *header]
        )
    for at in np.flatnonzero(widths != len(header))[:1]:
        hint = "; the file is cut short" if at == len(body) - 1 and widths[at] < len(header) else ""
        raise ValueError(
            f"{path}, row {numbers[at]}: {widths[at]} cells, but the header has {len(header)}{hint}"
        )
    cells = pd.read_csv(
        io.StringIO("\n".join(body)),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        na_filter=False,
        skipinitialspace=True,
        low_memory=False,
        dtype=str if separator == ";" and any("," in x for x in body) else None,
    )
    if len(cells) != len(body):
        raise ValueError(f"{path} has a quotation mark that is not closed on its line")
    return Table(path, _named(cells.set_axis(numbers), header), comments, separator)


def _comments(lines: list[str]) -> dict[int, str]:
    """Below the header a comment needs a space after its #, so that a row like #DIV/0! is kept."""
    first = next((i for i, line in enumerate(lines) if not re.match(r"#|sep=.$|\s*$", line)), 0)
    if first and lines[first - 1].startswith("# ") and _is_number(lines[first]):
        first -= 1  # NumPy's savetxt writes its header as a comment
        lines[first] = lines[first][2:]
    return {i + 1: line for i, line in enumerate(lines) if i < first or re.match(r"#(\s|$)", line)}


def _split(lines: list[str], separator: str) -> list[list[str]]:
    lines = [line.strip() if separator == " " else line for line in lines]
    try:
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
        ]
    except csv.Error as error:
        raise ValueError(f"this is not a table: {error}") from None
    return [_rejoined(row) if separator == "," else row for row in rows]


def _rejoined(cells: list[str]) -> list[str]:
    """Mend a header such as cov[1,2] that was written without quotes."""
    mended: list[str] = []
    for cell in cells:
        if mended and re.search(r"\[[\d, ]+$", mended[-1]):
            mended[-1] += f",{cell}"
        else:
            mended.append(cell)
    return mended


def _fit(lines: list[str], separator: str) -> tuple[int, bool]:
    """How many lines split into the usual number of cells, if a header does too."""
    rows = _split(lines, separator)
    width = int(np.bincount([len(row) for row in rows[len(rows) // 2 :]]).argmax())
    headed = any(
        len(row) in (width, width - 1) and len(row) > 1 and not any(map(_is_number, row))
        for row in rows
    )
    count = sum(len(row) in (width, width - 1) for row in rows) if width > 1 and headed else 0
    return count, separator not in ", "  # on a tie, commas and spaces are inside the cells


def _is_number(cell: Any) -> bool:
    return bool(NUMBER.fullmatch(str(cell).strip()))


def _header_row(path: Path, rows: list[list[str]]) -> int:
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
    full = [i for i in candidates if filled[i] >= usual] or [
        i for i in candidates if filled[i] == usual - 1
    ][-1:]
    if not full:
        raise ValueError(f"{path} has no header: no row above the data names the columns")
    # With one column a title is as full as the header, and only its spaces give it away.
    titles = [i for i in full if usual == 1 and " " in rows[i][0].strip() and i + 1 in full]
    return next(i for i in full if i not in titles)


def _named(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    cells = cells.set_axis([name.strip() for name in header], axis=1)
    used = [
        bool(name) or (cells.iloc[:, i].astype(str).str.strip() != "").any()
        for i, name in enumerate(cells.columns)
    ]
    return cells.loc[:, used]


def _sheet(path: Path) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES // 4:
                raise ValueError(f"it unpacks to over {MAX_BYTES >> 22} MB")
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except Exception as error:
        raise ValueError(f"{path} cannot be read as xlsx: {error}") from None
    sheets = {name: sheet for name, sheet in sheets.items() if len(sheet) > 1}
    if len(sheets) != 1:
        raise ValueError(
            f"{path} must have one sheet with a table, but has {list(sheets) or 'none'}"
        )
    (sheet,) = sheets.values()
    cells = sheet.fillna("#error").map(lambda cell: str(cell).strip()).set_axis(sheet.index + 1)
    cells = cells[(cells != "").any(axis=1)]
    top = _header_row(path, cells.head(_PREVIEW).to_numpy().tolist())
    return Table(path, _named(cells.iloc[top + 1 :], list(cells.iloc[top])), {})
