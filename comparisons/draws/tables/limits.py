"""Limits on files, set above real use."""

from pathlib import Path

MAX_BYTES = 2 << 30
MAX_UNPACKED = 8 << 30
MAX_SHEET_BYTES = 512 << 20  # each cell of a sheet becomes a Python object
MAX_COLUMNS = 200_000


def require_file(path: Path) -> None:
    if not path.is_file():
        raise ValueError(f"{path}: {'this is a folder' if path.is_dir() else 'no such file'}")
    if not path.stat().st_size:
        raise ValueError(f"{path} is empty")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES >> 30} GB")


def require_few_columns(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"{path} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


def over_limit(what: str) -> ValueError:
    return ValueError(f"{what} unpacks to over the limit of {MAX_UNPACKED >> 30} GB")
