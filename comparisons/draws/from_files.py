"""Draws that were made elsewhere. Each file is one chain, or several."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from ..common.types import Array
from . import weights
from .formats import arrays, headerless, tables
from .formats.source import MAX_FILLING, Source, unequal
from .record import NEW, Draws, Expected
from .tables.limits import require_file
from .tables.reading import read_table

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

#: By a file's first bytes, xarray's engine.
ENGINES = {b"\x89HDF": "h5netcdf", b"CDF\x01": "scipy", b"CDF\x02": "scipy"}
ZARR_MARKS = ("zarr.json", ".zgroup")
NOT_READ = (".pkl", ".pickle", ".npy", ".rds", ".json", ".xls")
PACKED = (".zip", ".bz2", ".xz", ".zst", ".nc.gz", ".parquet.gz", ".tar.gz")


def read_files(expected: Expected, paths: Paths, rename: Mapping[str, str]) -> Draws:
    """The chains of all the files, side by side."""
    if not isinstance(paths, str | os.PathLike | Iterable):
        raise ValueError(f"paths must be a path or several, but it is {paths!r}")
    files = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files:
        raise ValueError("no file of draws was given")
    if len({file.resolve() for file in files}) < len(files):
        raise ValueError("a file of draws is named twice")
    wanted = [*expected.shapes, *([NEW] if expected.read_predictions else [])]
    for theirs, ours in rename.items():
        if ours not in wanted and not weights.name_among([ours]):
            raise ValueError(
                f"cannot rename {theirs} to {ours}: the case's variables are {', '.join(wanted)}"
            )
    parts = {str(file): _read(expected, file, rename) for file in _without_indexes(files)}
    return _joined(parts) if len(parts) > 1 else parts.popitem()[1]


def _without_indexes(files: list[Path]) -> list[Path]:
    """An index is read with the chains beside it, whether or not it is given."""
    indexes = {index.resolve() for file in files if (index := headerless.index_of(file))}
    for file in files:
        if headerless.is_index(file) and file.resolve() not in indexes:
            require_file(file)
            raise ValueError(f"{file} only names columns: give the chains that lie beside it too")
    return [file for file in files if file.resolve() not in indexes]


def _read(expected: Expected, path: Path, rename: Mapping[str, str]) -> Draws:
    try:
        return _source(path).draws(expected, rename)
    except ValueError as error:
        named = str(error).startswith(str(path))
        raise ValueError(str(error) if named else f"{path}: {error}") from None


def _source(path: Path) -> Source:
    if any((path / mark).is_file() for mark in ZARR_MARKS):
        return arrays.netcdf(path, "zarr")
    require_file(path)
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        engine = ENGINES.get(file.read(4))
    if engine or suffix in (".nc", ".netcdf"):
        return arrays.netcdf(path, engine or "h5netcdf")
    if suffix == ".npz":
        return arrays.npz(path)
    if path.name.lower().endswith(PACKED):
        raise ValueError("unpack it first: only a text table is read packed, and only as .gz")
    if suffix in NOT_READ:
        raise ValueError("draws must be NetCDF, Zarr, .npz, Parquet, xlsx, or text such as CSV")
    if index := headerless.index_of(path):
        return headerless.read(path, index)
    return tables.read(read_table(path))


def _joined(parts: dict[str, Draws]) -> Draws:
    """Weighted chains may differ in length."""
    each = list(parts.values())
    held = {NEW: [p.predictions for p in each], "a weight": [p.log_weights for p in each]}
    for name, found in held.items():
        if len({x is None for x in found}) > 1:
            raise ValueError(f"{name} is in some of these files but not in all: {', '.join(parts)}")
    lengths = {file: part.shape[1] for file, part in parts.items()}
    longest, chains = max(lengths.values()), sum(part.shape[0] for part in each)
    allowed = 1 if each[0].log_weights is None else MAX_FILLING
    if chains * longest > allowed * sum(part.size for part in each):
        raise unequal(lengths)

    def joined(found: list[Array], filling: float) -> Array:
        whole, start = np.full((chains, longest, *found[0].shape[2:]), filling), 0
        for x in found:
            whole[start : start + len(x), : x.shape[1]] = x
            start += len(x)
        return whole

    def if_in_all(found: list[Array | None], filling: float) -> Array | None:
        present = [x for x in found if x is not None]
        return joined(present, filling) if len(present) == len(found) else None

    return Draws(
        {name: joined([p.parameters[name] for p in each], np.nan) for name in each[0].parameters},
        predictions=if_in_all(held[NEW], np.nan),
        log_weights=if_in_all(held["a weight"], -np.inf),
        diverging=if_in_all([p.diverging for p in each], 0.0),
        unused=tuple(dict.fromkeys(name for part in each for name in part.unused)),
    )
