"""A regression's X and y, from named columns or from a formula."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ....analytic.core.least_squares import MAX_COLUMNS
from ...common.quiet import quiet
from ...common.types import Array
from ...draws.tables.cells import Table
from .columns import Columns

#: In backticks, or a word that is neither called nor a keyword. Text in quotes is passed over.
NAME = r"""'[^']*'|"[^"]*"|`([^`]+)`|\b([^\W\d]\w*)\b(?!\s*(?:\(|=[^=]))"""


class Design(NamedTuple):
    X: Array
    y: Array
    #: Of y, and of each column of X.
    response: str
    meanings: list[str]
    #: X for a table of new inputs.
    inputs: Callable[[Table], Array]


def from_columns(
    columns: Columns, response: str, predictors: list[str] | None, intercept: bool
) -> Design:
    table = columns.table
    names = [
        table.column(name) for name in predictors or [n for n in table.names if n and n != response]
    ]
    if response in names or len(set(names)) < len(names):
        raise ValueError("--predictors must name each column once, and must not name the response")
    _require_few(len(names) + intercept)
    useless = {name: why for name in names if (why := columns.useless(name))}
    for why in useless.values():
        if predictors:
            raise ValueError(f"{why}, so it cannot be a predictor")
        columns.notes.append(f"{why}. It is left out.")
    names = [name for name in names if name not in useless]
    if not names and not intercept:
        raise ValueError("there are no predictors and no intercept")
    frame = columns.read({response: columns.number} | dict.fromkeys(names, columns.predictor))
    categories = _categories(frame[names])
    # Without an intercept, the first category has a column for each of its levels.
    baselines = {name: frame[name].cat.categories[0] for name in categories[not intercept :]}
    columns.notes += [
        f"{name}: each category is compared with {level}." for name, level in baselines.items()
    ]

    def coded(rows: pd.DataFrame) -> pd.DataFrame:
        parts = [pd.DataFrame({"intercept": 1.0} if intercept else {}, index=rows.index)]
        for name in names:
            if name in categories:
                levels = pd.get_dummies(rows[name], drop_first=name in baselines, dtype=float)
                parts.append(levels.set_axis([f"{name}[{level}]" for level in levels], axis=1))
            else:
                parts.append(rows[name])
        return pd.concat(parts, axis=1)

    X = coded(frame)
    return Design(
        X.to_numpy(float),
        frame[response].to_numpy(),
        response,
        list(X),
        _new_inputs(frame[names], coded),
    )


def from_formula(columns: Columns, text: str) -> Design:
    """Only the formula is evaluated. The table's names and cells never are."""
    import formulaic

    table = columns.table

    def attempt(step: Callable[[], Any]) -> Any:
        try:
            with quiet():
                return step()
        except Exception as error:
            detail = str(error).strip().partition("\n")[0]
            raise ValueError(f"--formula {text!r} cannot be used: {detail}") from None

    available = {"__formulaic_variables_available__": [name for name in table.names if name]}
    formula = attempt(lambda: formulaic.Formula.from_spec(text, context=available))
    if not hasattr(formula, "lhs") or "|" in text:
        raise ValueError(
            f"--formula must have the form 'response ~ predictors', with no `|`, but it is {text!r}"
        )
    left, right = (_variables(side, table) for side in (formula.lhs, formula.rhs))
    for why in filter(None, map(columns.useless, right)):
        raise ValueError(f"{why}, so it cannot be a predictor")
    frame = columns.read(
        dict.fromkeys(right, columns.predictor) | dict.fromkeys(left, columns.number)
    )
    for name in _categories(frame):
        columns.notes.append(
            f"{name}: a category, whose first level is {frame[name].cat.categories[0]}."
        )
    y, X = attempt(lambda: formula.get_model_matrix(frame, context={}, na_action="ignore"))
    if y.shape[1] != 1 or not X.shape[1]:
        raise ValueError(
            f"--formula must have one response and at least one term, but it is {text!r}"
        )
    _require_finite(table, pd.concat([pd.DataFrame(y), pd.DataFrame(X)], axis=1))

    def coded(rows: pd.DataFrame) -> pd.DataFrame:
        return attempt(lambda: X.model_spec.get_model_matrix(rows, context={}))

    meanings = [
        "intercept" if name == "Intercept" else name.replace("[T.", "[") for name in X.columns
    ]
    return Design(
        X.to_numpy(float),
        y.to_numpy(float)[:, 0],
        y.columns[0],
        meanings,
        _new_inputs(frame[right], coded),
    )


def _variables(side: Any, table: Table) -> list[str]:
    """formulaic's own list leaves out the arguments of `scale`, `poly` and their like."""
    known = {name.casefold() for name in table.names}
    code = " ".join(factor.expr for term in side for factor in term.factors)
    named = {quoted or plain for quoted, plain in re.findall(NAME, code)}
    return sorted(
        {
            *map(str, side.required_variables),
            *(name for name in named if name.casefold() in known - {""}),
        }
    )


def _new_inputs(
    fitted: pd.DataFrame, coded: Callable[[pd.DataFrame], pd.DataFrame]
) -> Callable[[Table], Array]:
    def inputs(table: Table) -> Array:
        new = Columns(table, summaries=False)
        X = coded(new.read({name: new.like(fitted[name]) for name in fitted}))
        _require_finite(table, X)
        return X.to_numpy(float)

    return inputs


def _categories(frame: pd.DataFrame) -> list[str]:
    found = list(frame.select_dtypes("category"))
    _require_few(sum(len(frame[name].cat.categories) for name in found))
    for name in found:
        if len(frame[name].cat.categories) < 2:
            raise ValueError(
                f"{name} is {frame[name].iloc[0]!r} in every row, so it has no effect "
                "to estimate. Leave it out"
            )
    return found


def _require_few(count: int) -> None:
    if count > MAX_COLUMNS:
        raise ValueError(
            f"the regression would have {count:,} columns, and the limit is {MAX_COLUMNS:,}"
        )


def _require_finite(table: Table, terms: pd.DataFrame) -> None:
    bad = ~np.isfinite(terms.to_numpy(float))
    problems = [
        f"{name} is not finite in row {', '.join(map(str, terms.index[rows][:20]))}"
        for name, rows in zip(terms.columns, bad.T, strict=True)
        if rows.any()
    ]
    if problems:
        raise ValueError(f"{table.path}: {'; '.join(problems)}")
