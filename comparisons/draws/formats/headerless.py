"""Plain numbers whose names are in a second file: CODA, from JAGS or BUGS, and GetDist's chains."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from ...common.quiet import quiet
from ...common.types import Array
from .source import Source

_CODA_CHAIN = re.compile(r"(.*)chain\d+\.txt|(.*?)\d*\.out", re.IGNORECASE)
_CODA_INDEX = re.compile(r"(.*)index\.txt|(.*)\.ind", re.IGNORECASE)
_GETDIST_CHAIN = re.compile(r"(.*?)(?:[._]\d+)?\.txt")


def is_index(path: Path) -> bool:
    """Does it name the columns of other files?"""
    return path.suffix == ".paramnames" or bool(_CODA_INDEX.fullmatch(path.name))


def index_of(path: Path) -> Path | None:
    """The file beside this one that names its columns."""
    names = []
    if coda := _CODA_CHAIN.fullmatch(path.name):
        names += [f"{coda[1]}index.txt", f"{coda[1]}Index.txt"] if coda[1] is not None else []
        names += [f"{coda[2]}.ind"] if coda[2] is not None else []
    if getdist := _GETDIST_CHAIN.fullmatch(path.name):
        names += [f"{path.stem}.paramnames", f"{getdist[1]}.paramnames"]
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def read(path: Path, index: Path) -> Source:
    with quiet():
        try:
            numbers = np.loadtxt(path, ndmin=2, encoding="utf-8-sig")
        except ValueError as error:
            raise ValueError(f"it is cut short, or is not plain numbers ({error})") from None
    lines = [line for line in index.read_text("utf-8-sig").splitlines() if line.strip()]
    columns = (_getdist if index.suffix == ".paramnames" else _coda)(numbers, lines, index)
    return Source({name: partial(np.atleast_2d, column) for name, column in columns.items()})


def _getdist(numbers: Array, lines: list[str], index: Path) -> dict[str, Array]:
    """A derived parameter has a star after its name."""
    names = ["weight", "minuslogpost", *(line.split()[0].rstrip("*") for line in lines)]
    if len(set(names)) != numbers.shape[1]:
        raise ValueError(
            f"it has {numbers.shape[1]} columns, but should have a weight, a log density, and the "
            f"{len(lines)} different parameters of {index}"
        )
    return dict(zip(names, numbers.T, strict=True))


def _coda(numbers: Array, lines: list[str], index: Path) -> dict[str, Array]:
    """The index gives each variable's first and last row. A row is an iteration and a value."""
    entries = [re.fullmatch(r"\s*(\S.*?)\s+(\d+)\s+(\d+)\s*", line) for line in lines]
    if not entries or not all(entries):
        raise ValueError(f"each line of {index} must have a name, a first row and a last row")
    spans = {entry[1]: slice(int(entry[2]) - 1, int(entry[3])) for entry in entries if entry}
    promised = max(span.stop for span in spans.values())
    if numbers.shape != (promised, 2):
        raise ValueError(
            f"it is cut short or altered: {index} promises {promised} rows of 2 numbers, "
            f"and it has {len(numbers)} of {numbers.shape[1]}"
        )
    return {name: numbers[span, 1] for name, span in spans.items()}
