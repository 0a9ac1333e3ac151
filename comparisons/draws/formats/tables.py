"""Draws in a table: a row for each draw, a row for each value, or a column for each chain."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...common.types import Array
from ..from_memory import DIVERGING
from ..record import NEW
from ..tables.cells import Table
from . import stan, steps
from .source import MAX_FILLING, Columns, Source, unequal
from .steps import Steps

WARM_UP = ("warmup", "warm_up", "is_warmup", "burnin", "burn_in")
PARAMETER, VALUE = ("parameter", "variable", "param"), ("value",)
#: R's draws_array and RStan's arrays, as write.csv gives them: 1.w[2], X1.w.2. or chain.1.w.2.
_OF_A_CHAIN = re.compile(r"(?:X|chain[:.])?(\d+)\.(.+)")
#: ArviZ 0's headers, such as ('posterior', 'w[0]', 'slope'). The group and the labels are optional.
_GROUPS = r"(?:warmup_)?(?:posterior|prior|predictions|sample_stats|log_likelihood|log_prior)\w*"
_TUPLE = re.compile(rf"\((?:'({_GROUPS})', )?'([^']+)'(?:, (.+)|,)?\)")


def read(table: Table) -> Source:
    table = _without_warm_up(_with_plain_headers(stan.only_draws(table)))
    names = [name for name in table.names if not steps.is_bookkeeping(name)]
    if names and all(map(_OF_A_CHAIN.fullmatch, names)):
        return _side_by_side(table, names)
    named_values = bool(steps.find(table, PARAMETER) and steps.find(table, VALUE))
    found = steps.of(table, stacked=not named_values)
    order = np.lexsort((found.draw, found.chain))
    same_step = (np.diff(found.draw[order]) == 0) & (np.diff(found.chain[order]) == 0)
    if same_step.any() or named_values:
        return _long(table, names, found, order, np.append(False, same_step))
    rows, lengths = _by_chain(found, order)
    return Source({name: partial(_column, table, name, rows) for name in names}, lengths)


def _long(table: Table, names: list[str], found: Steps, order: Array, again: Array) -> Source:
    """`again` marks the rows, in that order, whose draw is that of the row before."""
    step = np.empty(len(order), int)
    step[order] = np.cumsum(~again) - 1
    parameter, value = steps.find(table, PARAMETER), steps.find(table, VALUE)
    axes, places = _grid(table, step, [parameter] if parameter and value else names)
    if places is None:
        row = table.cells.index[order[again.argmax()]]
        raise ValueError(
            f"{table.path}, row {row}: a draw appears twice in one chain. In a long table, each "
            "needs one row for every element: is the file cut short?"
        )
    first_rows, lengths = _by_chain(found, order[~again])
    rows = places[step[first_rows]]
    if not (parameter and value):
        return Source(_columns_but(table, names, set(axes), rows), lengths)
    values = table.numbers(value, finite=False)  # as ggmcmc has them
    labels = table.cells[parameter].iloc[rows[0, 0]].astype(str).str.strip()
    columns: Columns = {k: partial(values.take, rows[..., i]) for i, k in enumerate(labels)}
    return Source(columns | _columns_but(table, names, {parameter, value}, rows), lengths)


def _column(table: Table, name: str, rows: Array) -> Array:
    return (table.flags(name) if name in DIVERGING else table.numbers(name, finite=False))[rows]


def _by_chain(found: Steps, order: Array) -> tuple[Array, dict[str, int]]:
    """The rows as `(chain, draw)`. A shorter chain is filled out with its last one."""
    lengths = np.bincount(found.chain[order])
    if lengths.min() == lengths.max():
        return order.reshape(len(lengths), -1), {}
    if len(lengths) * lengths.max() > MAX_FILLING * len(order):
        raise unequal(dict(zip(found.labels, lengths, strict=True)))
    within = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
    rows = order[(lengths.cumsum() - lengths)[:, None] + within]
    return rows, dict(zip(found.labels, lengths.tolist(), strict=True))


def _grid(table: Table, step: Array, names: list[str]) -> tuple[list[str], Array | None]:
    """In a long table: the columns that tell one step's rows apart, and `(step, *axes)` rows.

    xarray writes those columns first, with a row for every combination of their values.
    """
    key, shape = step, [step.max() + 1]
    axes: list[str] = []
    for name in names:
        if np.prod(shape, dtype=float) >= len(step):
            break
        codes, labels = pd.factorize(table.cells[name])
        if labels.dtype.kind in "iu" and labels.max() - labels.min() == len(labels) - 1:
            codes = labels.to_numpy()[codes] - labels.min()
        key, shape, axes = key * len(labels) + codes, [*shape, len(labels)], [*axes, name]
    complete = np.prod(shape, dtype=float) == len(step) == len(np.unique(key))
    return axes, np.argsort(key).reshape(shape) if complete and shape[0] > 1 else None


def _columns_but(table: Table, names: list[str], left_out: set[str], rows: Array) -> Columns:
    """xarray repeats a variable along the axes that it does not have."""

    def without_repeats(name: str) -> Array:
        x = _column(table, name, rows)
        for axis in range(x.ndim - 1, 1, -1):
            first = x.take([0], axis)
            if np.all((x == first) | (np.isnan(x) & np.isnan(first))):
                x = first.squeeze(axis)
        return x

    return {name: partial(without_repeats, name) for name in names if name not in left_out}


def _side_by_side(table: Table, names: list[str]) -> Source:
    headers: dict[str, dict[int, str]] = defaultdict(dict)
    for match in filter(None, map(_OF_A_CHAIN.fullmatch, names)):
        headers[match[2]][int(match[1])] = match[0]
    if len({frozenset(chains) for chains in headers.values()}) > 1:
        raise ValueError("it has a column for each chain of a variable, but some are missing")

    def stacked(chains: dict[int, str]) -> Array:
        return np.array([table.numbers(chains[k], finite=False) for k in sorted(chains)])

    return Source({name: partial(stacked, chains) for name, chains in headers.items()})


def _with_plain_headers(table: Table) -> Table:
    def plain(header: str) -> str:
        if not (match := _TUPLE.fullmatch(header)):
            return header
        group, name, labels = match.groups()
        name = f"{name}[{labels}]" if labels and "[" not in name else name
        predicted = group in ("predictions", "posterior_predictive") and name.startswith(NEW)
        wanted = predicted or group in (None, "posterior", "sample_stats")
        return name if wanted else f"{group}/{name}"

    return replace(table, cells=table.cells.set_axis(list(map(plain, table.names)), axis=1))


def _without_warm_up(table: Table) -> Table:
    if not (name := steps.find(table, WARM_UP)):
        return table
    kept = table.flags(name) == 0
    if not kept.any():
        raise ValueError(f"its column {name!r} marks every row as warm-up")
    return replace(table, cells=table.cells.loc[kept].drop(columns=name), hollow=set())
