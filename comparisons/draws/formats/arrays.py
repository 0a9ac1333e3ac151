"""Files that hold whole arrays: NetCDF, Zarr and .npz."""

import importlib.util
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...common.quiet import quiet
from ...common.types import Array
from ..record import NEW
from ..tables.limits import MAX_UNPACKED, over_limit
from .source import Source


def netcdf(path: Path, engine: str) -> Source:
    """As ArviZ or xarray save them. `engine` is xarray's name for the format."""
    import xarray as xr

    if engine == "zarr" and not importlib.util.find_spec("zarr"):
        raise ValueError("reading Zarr needs the zarr package: `pip install zarr`")

    def attempt(read: Callable[[Any], Any]) -> Any:
        try:
            with quiet(), _opened(xr, path, engine) as tree:
                return read(tree)
        except MemoryError:
            raise
        except Exception as error:
            kind = "Zarr" if engine == "zarr" else "NetCDF"
            raise ValueError(f"it cannot be read as {kind}; is it cut short? ({error})") from None

    def reader(place: str) -> Callable[[], Any]:
        return lambda: attempt(lambda tree: _small(tree[place]).load())

    return Source({name: reader(place) for name, place in attempt(_places).items()})


def _opened(xr: Any, path: Path, engine: str) -> Any:
    if engine == "scipy":  # classic NetCDF has no groups
        return xr.open_dataset(path, engine=engine)
    return xr.open_datatree(path, engine=engine)


def _places(tree: Any) -> dict[str, str]:
    groups = getattr(tree, "children", {})

    def within(group: str, wanted: Callable[[str], bool] = bool) -> dict[str, str]:
        names = _over_draws(tree[group]) if group in groups else []
        return {name: f"{group}/{name}" for name in names if wanted(name)}

    return (
        {name: name for name in _over_draws(tree)}
        | within("sample_stats")
        | within("posterior")
        # These groups are at the data's own inputs, unless they hold y_new.
        | within("posterior_predictive", NEW.__eq__)
        | within("predictions", NEW.__eq__)
    )


def _over_draws(group: Any) -> list[str]:
    """Its variables, and any coordinate that could hold weights."""
    return [*group.data_vars, *(name for name, x in group.coords.items() if name not in x.dims)]


def _small(array: Any) -> Any:
    if array.nbytes > MAX_UNPACKED:
        raise over_limit(array.name)
    return array


def npz(path: Path) -> Source:
    def read(name: str) -> Array:
        try:
            with np.load(path, allow_pickle=False) as archive:
                return archive[name]
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(f"{name} cannot be read as an array of numbers ({error})") from None

    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        raise ValueError("it is cut short, or is not an .npz file") from None
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise over_limit("it")
    names = [member.filename.removesuffix(".npy") for member in members]
    return Source({name: partial(read, name) for name in names})
