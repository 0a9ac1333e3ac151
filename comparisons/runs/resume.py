"""Go on with an unfinished results file, but only under the settings that it was begun with."""

import hashlib
import importlib.metadata
import platform
from pathlib import Path
from typing import Any

from ..cases.model_files import model_file
from ..common.names import source_file
from ..common.plain import plain
from ..results.file import Results, load_results
from ..results.result import Result
from ..samplers.registry import lookup
from .cell import Cell

RESTART = "Choose another file, or pass --restart to discard it."


def settings(cells: list[Cell], data: list[Path | None]) -> dict[str, Any]:
    """What the results depend on: the seed, limits, versions, data and the user's code."""
    named = {cell.sampler for cell in cells if ":" not in cell.sampler}
    extras = {extra for name in named if (extra := lookup(name).package)}
    packages = ["exactzoo", "numpy", "scipy", "pymc", *sorted(extras)]
    code = [path for cell in cells for path in (source_file(cell.sampler), model_file(cell.case))]
    files = {path for path in (*data, *code) if path}
    found = {
        "seed": cells[0].seed,
        "limits": cells[0].limits,
        "cases": sorted({cell.case for cell in cells}),
        "samplers": sorted({cell.label for cell in cells}),
        "data": cells[0].words,
        "files": {
            p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in sorted(files) if p.is_file()
        },
        "versions": {"python": platform.python_version()}
        | {p: importlib.metadata.version(p) for p in packages},
    }
    return plain(found)


def unfinished(path: Path, restart: bool) -> Results | None:
    """None if there is no run to go on with. A file that is not ours is never replaced."""
    if not path.is_file() or path.stat().st_size == 0:
        return None
    with path.open("rb") as file:
        if b'"format"' not in file.read(40):
            raise ValueError(f"{path} exists and is not a results file. Choose another file.")
    try:
        earlier = None if restart else load_results(path)
    except ValueError as error:
        raise ValueError(f"{str(error).rstrip('.')}. {RESTART}") from None
    return earlier if earlier and not earlier.complete else None


def require_replaceable(path: Path, restart: bool) -> None:
    if unfinished(path, restart):
        raise ValueError(f"{path} holds an unfinished run. {RESTART}")


def kept(path: Path, earlier: Results, now: Results) -> list[Result]:
    for key, value in now.settings.items():
        if earlier.settings.get(key) != value:
            raise ValueError(
                f"{path} holds an unfinished run with other settings ({key} was "
                f"{earlier.settings.get(key)}, and is now {value}). {RESTART}"
            )
    return earlier.results
