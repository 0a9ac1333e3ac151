"""Read a table as people save it, into cells that remember their line."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from . import layout
from .cells import Table

MAX_BYTES = 2 << 30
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
    comments = layout.comment_lines(lines)
    # A lone "" is how a single column holds a missing value. It is a row, and not a gap.
    filled = {n: line for n, line in enumerate(lines, 1) if n not in comments and line.strip()}
    hollow = {n for n, line in filled.items() if not line.strip(' \t,;|"') and line.strip('"')}
    numbers = [n for n in filled if n not in hollow]
    lines = [filled[n] for n in numbers]
    if len(lines) < 2:
        raise ValueError(f"{path} needs a header and at least one row")
    separator = layout.separator_of(lines[:_PREVIEW])
    preview = layout.split(lines[:_PREVIEW], separator)
    top = layout.header_row(path, preview)
    body, numbers = lines[top + 1 :], numbers[top + 1 :]
    header = _full_header(path, preview[top], body, numbers, separator)
    cells = pd.read_csv(
        io.StringIO("\n".join(body)),
        sep=r"\s+" if separator == " " else separator,
        header=None,
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        dtype=str if separator == ";" else None,
    )
    if len(cells) != len(body):
        raise ValueError(f"{path} has a quotation mark that is not closed on its line")
    return Table(path, _named(cells.set_axis(numbers), header), comments, hollow, separator)


def _full_header(
    path: Path, header: list[str], body: list[str], numbers: list[int], separator: str
) -> list[str]:
    """A name for each column. Raises for a row of another length."""

    def width(line: str) -> int:
        plain = '"' not in line and separator != " "
        return line.count(separator) + 1 if plain else len(layout.split([line], separator)[0])

    widths = np.array([width(line) for line in body])
    if np.all(widths == len(header) + 1):
        if all(line.rstrip().endswith(separator) for line in body):
            return [*header, ""]
        # R's write.table leaves its row names without a header. Decimal commas look the same.
        if separator != "," or body[0].startswith('"'):
            return ["", *header]
    for at in np.flatnonzero(widths != len(header))[:1]:
        hint = "; the file is cut short" if at == len(body) - 1 and widths[at] < len(header) else ""
        raise ValueError(
            f"{path}, row {numbers[at]}: {widths[at]} cells, but the header has {len(header)}{hint}"
        )
    return header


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
    hollow = set(cells.index[(cells == "").all(axis=1)])
    cells = cells.drop(index=list(hollow))
    top = layout.header_row(path, cells.head(_PREVIEW).to_numpy().tolist())
    return Table(path, _named(cells.iloc[top + 1 :], list(cells.iloc[top])), {}, hollow)
