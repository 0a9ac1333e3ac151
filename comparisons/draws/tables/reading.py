"""Read a table as people save it, into cells that remember their line."""

import importlib.util
import zipfile
from pathlib import Path

import pandas as pd

from . import layout
from .cells import Table
from .limits import MAX_SHEET_BYTES, MAX_UNPACKED, over_limit, require_few_columns, require_file
from .text import PREVIEW_LINES, read_text


def read_table(path: Path) -> Table:
    """CSV with any common separator, xlsx or Parquet. Titles and empty rows are passed over."""
    require_file(path)
    readers = {".xlsx": _sheet, ".xlsm": _sheet, ".parquet": _parquet, ".pq": _parquet}
    return readers.get(path.suffix.lower(), read_text)(path)


def _parquet(path: Path) -> Table:
    if not importlib.util.find_spec("pyarrow"):
        raise ValueError(f"{path}: reading Parquet needs pyarrow: `pip install pyarrow`")
    import pyarrow.parquet

    try:
        size = pyarrow.parquet.read_metadata(path)
        require_few_columns(path, size.num_columns)
        if 8 * size.num_rows * size.num_columns > MAX_UNPACKED:
            raise over_limit(str(path))
        cells = pd.read_parquet(path)
    except (pyarrow.ArrowInvalid, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet; is it cut short? ({error})") from None
    if cells.empty:
        raise ValueError(f"{path} needs at least one row")
    header = [str(name or "") for name in cells.index.names] + list(map(str, cells.columns))
    cells = cells.set_axis(range(cells.shape[1]), axis=1).rename_axis(header[: cells.index.nlevels])
    cells = cells.reset_index(allow_duplicates=True).set_axis(pd.RangeIndex(1, len(cells) + 1))
    return Table.of(path, cells, header, {}, set())


def _sheet(path: Path) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_SHEET_BYTES:
                raise ValueError(f"it unpacks to over {MAX_SHEET_BYTES >> 20} MB")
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
    top = layout.header_row(path, cells.head(PREVIEW_LINES[1]).to_numpy().tolist())
    return Table.of(path, cells.iloc[top + 1 :], list(cells.iloc[top]), {}, hollow)
