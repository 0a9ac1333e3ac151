"""Which chain each row of a table belongs to, and which draw it is."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...common.types import Array
from ..tables.cells import Table
from ..weights import plain_name

CHAIN = ("chain", "chains", "chain_id", "walker", "run")
DRAW = ("iteration", "iter", "draw", "sample", "step")  # R's .draw counts across chains
#: What pandas calls an index that had no name.
_UNNAMED = re.compile(r"|Unnamed: \d+|index|level_\d")
_PAIR = r"^\((\d+), (\d+)\)$"  # ArviZ's (chain, draw)


class Steps(NamedTuple):
    #: Counted from 0.
    chain: Array
    draw: Array
    #: Of the chains.
    labels: list[str]


def find(table: Table, wanted: tuple[str, ...]) -> str | None:
    names = {plain_name(name): name for name in table.names}
    return next((names[name] for name in wanted if name in names), None)


def is_bookkeeping(name: str) -> bool:
    return plain_name(name) in CHAIN + DRAW or bool(_UNNAMED.fullmatch(name))


def of(table: Table, stacked: bool = True) -> Steps:
    """With `stacked`, a count of draws that starts again begins a new chain."""
    chain_column, draw_column = find(table, CHAIN), find(table, DRAW)
    if not chain_column and (pair := _pair_in_index(table)):
        return _labelled(*pair)
    draw = table.numbers(draw_column) if draw_column else np.arange(len(table.cells))
    if chain_column:
        return _labelled(table.labels(chain_column), draw)
    if not draw_column:
        _require_no_lost_row(table)
        draw = next(filter(_starts_again, _index_columns(table)), draw)
    chain = np.cumsum(draw == draw[0]) if stacked else np.ones(len(draw), int)
    return _labelled(chain, draw)


def _labelled(chain: Array, draw: Array) -> Steps:
    numbers, labels = pd.factorize(chain, sort=True)
    return Steps(numbers, np.asarray(draw), [f"chain {label}" for label in labels])


def _index_columns(table: Table) -> list[Array]:
    unnamed = [i for i, name in enumerate(table.names) if _UNNAMED.fullmatch(name)]
    return [_as_whole_numbers(table.cells.iloc[:, i]) for i in unnamed]


def _as_whole_numbers(cells: pd.Series) -> Array:
    """Where they are that. A sheet's cells are all text."""
    digits = cells.dtype.kind not in "fiu" and cells.astype(str).str.fullmatch(r"\d{1,15}").all()
    return cells.to_numpy(int if digits else None)


def _pair_in_index(table: Table) -> tuple[Array, Array] | None:
    """An index of two levels. There are fewer chains than draws in each."""
    columns = _index_columns(table)
    sample = [table.cells["sample"].to_numpy()] if "sample" in table.names else []
    for column in columns + sample:
        if re.match(_PAIR, str(column[0])):
            levels = pd.Series(column).str.extract(_PAIR)
            if levels.isna().any(axis=None):
                raise ValueError("its index is (chain, draw) in some rows, and not in others")
            return levels[0].to_numpy(int), levels[1].to_numpy(int)
    repeating = [x for x in columns if len(pd.unique(x)) < len(x)]
    if len(repeating) != 2 or pd.MultiIndex.from_arrays(repeating).has_duplicates:
        return None
    chain, draw = sorted(repeating, key=lambda x: len(pd.unique(x)))
    return (chain, draw) if draw.dtype.kind in "iu" else None


def _starts_again(index: Array) -> bool:
    """As that of tables which were joined does. That of shuffled or resampled rows does not."""
    if index.dtype.kind not in "iu" or len(index) < 2:
        return False
    restarts = index[1:] == index[0]
    rises = np.diff(index)[~restarts]
    return bool(restarts.any() and rises.size and rises.min() == rises.max() > 0)


def _require_no_lost_row(table: Table) -> None:
    if table.hollow and (lost := table.hollow.intersection(table.gaps)):
        raise ValueError(
            f"{table.path}, row {min(lost)}: every cell is empty, which is also how pandas writes "
            "a draw of NaN. Remove the row, or add a draw column"
        )
