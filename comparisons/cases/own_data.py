"""A case from the user's own table, and its estimates."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..common.names import flag
from ..common.types import Array
from ..draws.tables.reading import read_table
from .case import Case
from .families import FAMILIES
from .reference import Reference
from .tabular.columns import Columns
from .tabular.forms import TableForm, naming_columns

INTERVAL = np.array([0.025, 0.975])
PRIOR_OPTIONS = {"prior_mean", "prior_sd", "alpha", "beta", "noise_shape", "noise_scale"}
#: A prior overwhelms the data if it gives this share of the posterior's precision, or moves the
#: estimate this many posterior sds from the data's own.
DOMINANT, DRAGGED = 0.5, 3


class Estimates(NamedTuple):
    """One entry for each scalar. NaN where there is none."""

    label: Array
    mean: Array
    sd: Array
    low: Array
    high: Array
    maximum_likelihood: Array
    maximum_a_posteriori: Array


class Problem(NamedTuple):
    case: Case
    #: Of each scalar, and then of each prediction.
    meanings: list[str]
    estimates: Estimates
    notes: list[str]


def problem(family: str, path: Path, drop_missing: bool = False, **given: Any) -> Problem:
    """`given` holds the options that the user stated."""
    forms = {name: each.form for name, each in FAMILIES.items() if each.form}
    if family not in forms:
        raise ValueError(f"--data works with {', '.join(forms)}, and not with {family}")
    form, given = forms[family], {key: value for key, value in given.items() if value is not None}
    for stray in [key for key in given if key not in (*form.options, "response")]:
        raise ValueError(f"{flag(stray)} does not apply to {family}")
    columns = Columns(read_table(path), drop_missing)
    if "new" in given:
        given["new"] = read_table(given["new"])

    read = form.read(columns, given)
    with naming_columns(read.meanings):
        case = FAMILIES[family].case(family, read.arguments)
    estimates = _estimates(case, form)
    new_rows = given["new"].cells.index if "new" in given else []
    meanings = [*read.meanings, *(f"prediction for row {row}" for row in new_rows)]
    source = f"Data: {read.rows:,} rows of {path.name}; the response is {read.response}."
    warnings = _overwhelmed(case, estimates, read.meanings) if PRIOR_OPTIONS & set(given) else []
    return Problem(case, meanings, estimates, [*warnings, source, *columns.notes, *read.notes])


def _estimates(case: Case, form: TableForm) -> Estimates:
    reference, maxima = Reference.of(case, "X_new" in case.new), []
    for estimate in (form.maximum_likelihood, form.maximum_a_posteriori):
        values = np.full(len(reference.labels), np.nan)
        with suppress(ValueError):  # no single maximum
            values[~reference.is_new] = estimate(**case.arguments)
        maxima.append(values)
    labels = np.array(reference.labels)
    return Estimates(labels, reference.mean, reference.sd, *reference.quantiles(INTERVAL), *maxima)


def _overwhelmed(case: Case, estimates: Estimates, meanings: list[str]) -> list[str]:
    reference = Reference.of(case, False)
    estimates = Estimates(*(each[: len(meanings)] for each in estimates))
    prior_sd = reference.columns(reference.prior.sd) if reference.prior else np.inf
    with np.errstate(all="ignore"):
        dominant = (estimates.sd / prior_sd) ** 2 > DOMINANT
        dragged = np.abs(estimates.mean - estimates.maximum_likelihood) > DRAGGED * estimates.sd
    names = [name for name, bad in zip(meanings, dominant | dragged, strict=True) if bad]
    if not names:
        return []
    listed = ", ".join(names[:10]) + ", and more" * (len(names) > 10)
    return [
        f"The prior overwhelms the data for {listed}. Compare the estimate with the "
        "maximum likelihood, and check the prior's units."
    ]
