"""Draws from a table: CmdStan's, or a plain one from R, Julia, pandas or a spreadsheet."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..common.types import Array
from .tables.cells import Table

_ELEMENT = re.compile(r"(.+?)(?:\[([\d, ]+)\]|\(([\d, ]+)\)|((?:[._]+\d+)+)\.?)")
CHAIN = ("chain", "chains", "chain_id", "walker")
DRAW = ("iteration", "iter", "draw", "sample", "step")  # R's .draw counts across chains


def variables(table: Table) -> dict[str, Callable[[], Array]]:
    """A reader of `(chain, draw, ...)` for each variable. Other columns are never judged."""
    table = _without_warm_up(table)
    order = _order(table)
    elements: dict[str, list[tuple[tuple[int, ...], str]]] = defaultdict(list)
    for header in table.names:
        elements[header].append(((), header))
        if match := _ELEMENT.fullmatch(header):
            index = tuple(int(i) for i in re.findall(r"\d+", "".join(match.groups("")[1:])))
            elements[match[1].strip()].append((index, header))

    def reader(name: str) -> Callable[[], Array]:
        return lambda: _assemble(table, name, elements[name])[order]

    return {name: reader(name) for name in elements}


def _assemble(table: Table, name: str, elements: list[tuple[tuple[int, ...], str]]) -> Array:
    indices, headers = zip(*elements, strict=True)
    if len(set(indices)) < len(indices) or len({len(index) for index in indices}) > 1:
        raise ValueError(
            f"{table.path}: the columns of {name} repeat or clash: {', '.join(headers[:8])}"
        )
    if indices == ((),):
        return table.numbers(name, finite=False)
    first = min(1, *map(min, indices))
    shape = tuple(max(axis) + 1 - first for axis in zip(*indices, strict=True))
    if np.prod(shape, dtype=float) != len(indices):
        raise ValueError(
            f"{table.path}: some columns of {name} are missing; it has {', '.join(headers[:8])}"
        )
    columns = [table.numbers(header, finite=False) for _, header in sorted(elements)]
    return np.column_stack(columns).reshape(-1, *shape)


def _find(table: Table, wanted: tuple[str, ...]) -> str | None:
    names = {name.casefold().strip("._"): name for name in table.names}
    return next((names[name] for name in wanted if name in names), None)


def _order(table: Table) -> Array:
    """Row numbers as `(chain, draw)`."""
    chain_column, draw_column = _find(table, CHAIN), _find(table, DRAW)
    rows = np.arange(len(table.cells))
    if not (chain_column or draw_column) and (lost := table.hollow.intersection(table.gaps)):
        raise ValueError(
            f"{table.path}, row {min(lost)}: every cell is empty, which is also how pandas writes "
            "a draw of NaN. Remove the row, or add a draw column"
        )
    draw = table.numbers(draw_column) if draw_column else rows
    if chain_column:
        chain, labels = pd.factorize(table.text(chain_column).str.casefold(), sort=True)
    else:  # chains that are stacked show it by a draw count that starts again
        chain = np.cumsum(draw == draw[0]) - 1
        labels = range(1, chain[-1] + 2)
    lengths = np.bincount(chain)
    if len(set(lengths)) > 1:
        found = ", ".join(f"chain {k}: {n}" for k, n in list(zip(labels, lengths, strict=True))[:8])
        raise ValueError(f"{table.path}: the chains have unequal numbers of draws ({found})")
    order = np.lexsort((draw, chain)).reshape(len(lengths), -1)
    if draw_column:
        repeated = np.isin(rows, order[:, 1:][np.diff(draw[order]) == 0])
        table.refuse(draw_column, repeated, lambda cell: f"draw {cell} appears twice in one chain")
    return order


def _without_warm_up(table: Table) -> Table:
    """CmdStan's comments say how many rows are warm-up, and how many there should be."""
    text = "\n".join(table.comments.values())
    settings = dict(reversed(re.findall(r"^#\s*(\w+) ?= ?(\S+)", text, re.MULTILINE)))
    if "stan_version_major" not in settings or settings.get("method") not in (
        None,
        "sample",
        "variational",
    ):
        return table
    if settings.get("method") == "variational":
        return replace(table, cells=table.cells.iloc[1:])  # the first row is the mean
    try:
        thin, warm_up = int(settings["thin"]), int(settings.get("num_warmup") or settings["warmup"])
        samples = int(settings.get("num_samples") or int(settings["iter"]) - warm_up)
    except (KeyError, ValueError):
        raise ValueError(
            f"{table.path}: the Stan header does not give the numbers of draws"
        ) from None
    saved = (
        settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param"
    )
    skipped, expected = -(-warm_up // thin) * saved, -(-samples // thin)
    if len(table.cells) != skipped + expected or "Elapsed Time" not in text:
        raise ValueError(
            f"{table.path} is cut short or altered: it has {len(table.cells)} rows, but its header "
            f"promises {skipped + expected}"
            + ("" if "Elapsed Time" in text else ", and no closing lines")
        )
    return replace(table, cells=table.cells.iloc[skipped:])
