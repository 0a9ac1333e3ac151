"""Draws that were made elsewhere: NetCDF, .npz and tables."""

import os
import warnings
import zipfile
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..common.types import Array
from . import from_table
from .from_memory import DIVERGING, as_draws
from .record import NEW, Draws, Expected
from .tables.reading import MAX_BYTES, read_table, require_file

Readers = dict[str, Callable[[], Any]]
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read_files(expected: Expected, paths: Paths, rename: Mapping[str, str]) -> Draws:
    """The chains of all the files, side by side."""
    if not isinstance(paths, str | os.PathLike | Iterable):
        raise ValueError(f"paths must be a path or several, but it is {paths!r}")
    files = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files:
        raise ValueError("no file of draws was given")
    if len({file.resolve() for file in files}) < len(files):
        raise ValueError("a file of draws is named twice")
    parts = {str(file): _read(expected, file, rename) for file in files}
    if len({part.shape[1] for part in parts.values()}) > 1:
        found = ", ".join(f"{file}: {part.shape[1]}" for file, part in parts.items())
        raise ValueError(f"the chains have unequal numbers of draws ({found})")
    if len({part.predictions is None for part in parts.values()}) > 1:
        raise ValueError(f"{NEW} is in some of these files but not in all: {', '.join(parts)}")

    def joined(get: Callable[[Draws], Array | None]) -> Any:
        arrays = [x for part in parts.values() if (x := get(part)) is not None]
        return np.concatenate(arrays) if len(arrays) == len(parts) else None

    return Draws(
        {k: np.concatenate([p.parameters[k] for p in parts.values()]) for k in expected.shapes},
        predictions=joined(lambda part: part.predictions),
        diverging=joined(lambda part: part.diverging),
    )


def _read(expected: Expected, path: Path, rename: Mapping[str, str]) -> Draws:
    require_file(path)
    with path.open("rb") as file:
        is_hdf5 = file.read(4) == b"\x89HDF"
    if is_hdf5 or path.suffix.lower() in (".nc", ".netcdf"):
        readers = _netcdf(path)
    elif path.suffix.lower() == ".npz":
        readers = _npz(path)
    elif path.suffix.lower() in (".pkl", ".pickle", ".npy", ".rds", ".json", ".xls", ".gz", ".zip"):
        raise ValueError(f"{path}: draws must be NetCDF, .npz, xlsx, or a text table such as CSV")
    else:
        readers = from_table.variables(read_table(path))

    def find(name: str, required: bool) -> str | None:
        found = (
            [name] if name in readers else [k for k in readers if k.casefold() == name.casefold()]
        )
        if len(found) != 1 and required:
            held = [k for k in readers if k and not k.endswith("__") and k[-1] not in "]0123456789"]
            raise ValueError(
                f"{path} has no variable {name!r}; it has {', '.join(held[:20] or readers)}. "
                "If it goes by another name, use --rename THEIRS=OURS"
            )
        return found[0] if len(found) == 1 else None

    wanted = [*expected.shapes, *([NEW] if expected.read_predictions else [])]
    for theirs, ours in rename.items():
        if ours not in wanted:
            raise ValueError(
                f"cannot rename {theirs} to {ours}: the case's variables are {', '.join(wanted)}"
            )
    sources = {ours: theirs for theirs, ours in rename.items()}
    found = {name: find(sources.get(name, name), name != NEW or name in sources) for name in wanted}
    values = {name: readers[key]() for name, key in found.items() if key}
    stats = {name: readers[name]() for name in DIVERGING if name in readers}
    try:
        return as_draws(expected, {"posterior": values, "sample_stats": stats})
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _netcdf(path: Path) -> Readers:
    import xarray as xr

    def attempt(read: Callable[[Any], Any]) -> Any:
        try:
            with warnings.catch_warnings(), xr.open_datatree(path, engine="h5netcdf") as tree:
                warnings.simplefilter("ignore")
                return read(tree)
        except Exception as error:
            raise ValueError(
                f"{path} cannot be read as ArviZ NetCDF; is it cut short? ({error})"
            ) from None

    def contents(tree: Any) -> dict[str, str]:
        groups = [g for g in ("sample_stats", "posterior") if g in tree.children]
        # A posterior_predictive group is at the data's own inputs, unless it holds y_new.
        new = [
            g
            for g in ("posterior_predictive", "predictions")
            if g in tree.children and NEW in tree[g]
        ]
        places = {name: f"{group}/{name}" for group in groups for name in tree[group].data_vars}
        return (
            {name: name for name in tree.data_vars}
            | places
            | ({NEW: f"{new[-1]}/{NEW}"} if new else {})
        )

    def reader(place: str) -> Callable[[], Any]:
        return lambda: attempt(lambda tree: _small(tree[place]).load())

    return {name: reader(place) for name, place in attempt(contents).items()}


def _small(array: Any) -> Any:
    if array.nbytes > 4 * MAX_BYTES:
        raise ValueError(f"{array.name} unpacks to over the limit of {4 * MAX_BYTES >> 30} GB")
    return array


def _npz(path: Path) -> Readers:
    def read(name: str) -> Array:
        try:
            with np.load(path, allow_pickle=False) as archive:
                return archive[name]
        except Exception as error:
            raise ValueError(
                f"{path}: {name} cannot be read as an array of numbers ({error})"
            ) from None

    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise ValueError(f"{path} is cut short, or is not an .npz file") from None
    if sum(member.file_size for member in members) > 4 * MAX_BYTES:
        raise ValueError(f"{path} unpacks to over the limit of {4 * MAX_BYTES >> 30} GB")
    return {
        name: partial(read, name) for m in members for name in [m.filename.removesuffix(".npy")]
    }
