"""Draws that were made elsewhere: NetCDF, .npz and tables."""

import os
import warnings
import zipfile
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...analytic.arguments import Array
from ..checks.named_draws import named_draws
from ..zoo import NEW, Case, as_case
from . import draw_tables
from .tables import MAX_BYTES, read_table, require_file

Readers = dict[str, Callable[[], Any]]
DIVERGING = ("diverging", "divergent__")


def read_draws(
    case: Case | str,
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    rename: Mapping[str, str] | None = None,
) -> dict[str, dict[str, Array]]:
    """The case's variables from one file or several, whose chains are put side by side.

    `rename` maps names in the files to names in the case. The result goes to `check_draws`.
    """
    case = as_case(case)
    if not isinstance(paths, str | os.PathLike | Iterable):
        raise ValueError(f"paths must be a path or several, but it is {paths!r}")
    files = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files or len({file.resolve() for file in files}) < len(files):
        raise ValueError(
            "a file of draws is named twice" if files else "no file of draws was given"
        )
    parts = [_read(case, file, rename or {}) for file in files]
    lengths = {
        str(f): next(iter(part.values())).shape[1] for f, part in zip(files, parts, strict=True)
    }
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{file}: {length}" for file, length in lengths.items())
        raise ValueError(f"the chains have unequal numbers of draws ({found})")
    if len({NEW in part for part in parts}) > 1:
        raise ValueError(f"{NEW} is in some of these files but not in all: {', '.join(lengths)}")
    joined = {
        k: np.concatenate([p[k] for p in parts]) for k in parts[0] if all(k in p for p in parts)
    }
    stats = {"diverging": joined.pop("diverging")} if "diverging" in joined else {}
    return {"posterior": joined, "sample_stats": stats}


def _read(case: Case, path: Path, rename: Mapping[str, str]) -> dict[str, Array]:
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
        readers = draw_tables.variables(read_table(path))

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

    wanted = [*case.exact.shapes, *([NEW] if case.predictive else [])]
    for theirs, ours in rename.items():
        if ours not in wanted:
            raise ValueError(
                f"cannot rename {theirs} to {ours}: the case's variables are {', '.join(wanted)}"
            )
    sources = {ours: theirs for theirs, ours in rename.items()}
    found = {name: find(sources.get(name, name), name != NEW or name in sources) for name in wanted}
    values = {name: readers[key]() for name, key in found.items() if key}
    try:
        draws = named_draws(case, values)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    flags = next((np.asarray(readers[name]()) for name in DIVERGING if name in readers), None)
    return draws if flags is None else draws | {"diverging": flags}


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
