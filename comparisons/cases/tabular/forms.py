"""A family's arguments from the user's own table, with default priors that suit any units."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .... import analytic
from ....analytic.core.least_squares import DependentColumns
from ...common.names import flag
from ...common.types import Array

if TYPE_CHECKING:
    from ...draws.tables.cells import Table
    from .columns import Columns

SPELLINGS = [
    *(("1", "0"), ("true", "false"), ("yes", "no"), ("y", "n")),
    *(("h", "t"), ("t", "f"), ("heads", "tails"), ("head", "tail")),
]
VAGUE_RATE = 1e-6  # Jeffreys's prior on a rate has 0 here, and is improper
VAGUE = 100  # the Gaussian mean's default prior is this many times wider than the data

#: The options that the user gave, and a family's arguments.
Given = dict[str, Any]


class Reading(NamedTuple):
    arguments: Given
    #: What each scalar variable means, in order.
    meanings: list[str]
    #: What was modelled, and how many rows of it.
    response: str
    rows: int
    #: The model in words, with everything that was assumed.
    notes: list[str]


class TableForm(NamedTuple):
    #: From a table's columns and the options.
    read: Callable[["Columns", Given], Reading]
    options: set[str]
    #: Each takes the family's arguments, and gives a number for each scalar variable.
    maximum_likelihood: Callable[..., Any]
    maximum_a_posteriori: Callable[..., Any]


@contextmanager
def naming_columns(meanings: list[str]) -> Iterator[None]:
    """An error about the columns of X gives their numbers. This adds their names."""
    try:
        yield
    except DependentColumns as error:
        key = ", ".join(f"{i} is {name}" for i, name in enumerate(meanings))
        raise ValueError(f"{error}. Among the columns, {key}") from None


def _response(columns: "Columns", given: Given) -> str:
    table = columns.table
    named = [name for name in table.names if name]
    if "response" not in given and len(named) != 1:
        listed = ", ".join(named[:20])
        raise ValueError(f"{table.path} has several columns ({listed}); choose one with --response")
    return table.column(given.get("response", named[0]))


def _flips(table: "Table", name: str) -> Array:
    words = table.text(name).str.casefold().str.replace(r"[.,]0+$", "", regex=True)
    spelling = max(SPELLINGS, key=lambda pair: words.isin(pair).sum())
    if name.casefold() in spelling and name.casefold() != "y":  # which is a usual header too
        raise ValueError(
            f"{table.path} seems to have no header: its first row, {name!r}, is a flip"
        )
    why = "is not a flip: write them all as 1/0, as true/false, as yes/no or as H/T"
    table.refuse(name, ~words.isin(spelling), lambda cell: f"{cell!r} {why}")
    return (words == spelling[0]).to_numpy(float)


def _coin(columns: "Columns", given: Given) -> Reading:
    response = _response(columns, given)
    flips = columns.read({response: _flips})[response].to_numpy()
    alpha, beta = given.get("alpha", 1.0), given.get("beta", 1.0)
    notes = [
        f"{flips.sum():,.0f} are heads (1, true, yes or H).",
        f"Prior: theta ~ Beta({alpha:g}, {beta:g}).",
    ]
    return Reading(
        {"flips": flips, "alpha": alpha, "beta": beta},
        [f"P({response})"],
        response,
        len(flips),
        notes,
    )


def _counts(table: "Table", name: str) -> Array:
    counts = table.numbers(name)
    why = "is not a count, which is a whole number from 0 up"
    table.refuse(name, (counts < 0) | (counts % 1 != 0), lambda cell: f"{cell!r} {why}")
    return counts


def _rate(columns: "Columns", given: Given) -> Reading:
    response = _response(columns, given)
    counts = columns.read({response: _counts})[response].to_numpy()
    alpha, beta = given.get("alpha", 0.5), given.get("beta", VAGUE_RATE)
    note = f"Prior: rate ~ Gamma(shape {alpha:g}, rate {beta:g})."
    return Reading(
        {"counts": counts, "alpha": alpha, "beta": beta},
        [f"rate of {response}"],
        response,
        len(counts),
        [note],
    )


def _mean(columns: "Columns", given: Given) -> Reading:
    response = _response(columns, given)
    y = columns.read({response: columns.number})[response].to_numpy()
    for key in ("prior_mean", "prior_sd"):
        if len(given.get(key, [0])) > 1:
            raise ValueError(f"{flag(key)} takes one number for gaussian_mean")
    noise_sd, noise_note = _noise(np.ones((len(y), 1)), y, ["the mean"], given)
    (mean,) = given.get("prior_mean", [0.0 if "prior_sd" in given else y.mean()])
    (sd,) = given.get("prior_sd", [VAGUE * (max(noise_sd, y.std()) + abs(y.mean() - mean))])
    origin = "" if "prior_sd" in given else ", made wide enough to have no say"
    note = f"Prior: theta ~ Normal(mean {mean:.6g}, sd {sd:.6g}){origin}."
    arguments = {"prior_mean": mean, "prior_sd": sd, "y": y, "noise_sd": noise_sd}
    return Reading(arguments, [f"mean of {response}"], response, len(y), [note, noise_note])


def _known_noise(columns: "Columns", given: Given) -> Reading:
    read = _regression(columns, given, prior_unit="")
    noise_sd, note = _noise(read.arguments["X"], read.arguments["y"], read.meanings, given)
    return read._replace(
        arguments=read.arguments | {"noise_sd": noise_sd}, notes=[*read.notes, note]
    )


def _unknown_noise(columns: "Columns", given: Given) -> Reading:
    read = _regression(columns, given, prior_unit=" times sigma")
    shape, scale = given.get("noise_shape", 0.0), given.get("noise_scale", 0.0)
    decay = f" exp(−{scale:g}/sigma²)" if scale else ""
    return read._replace(
        arguments=read.arguments | {"noise_shape": shape, "noise_scale": scale},
        meanings=[*read.meanings, "noise sd"],
        notes=[*read.notes, f"Noise: p(sigma²) ∝ (sigma²)^({-shape - 1:g}){decay}."],
    )


def _regression(columns: "Columns", given: Given, prior_unit: str) -> Reading:
    from . import design  # pandas is slow to load

    if "formula" not in given:
        intercept = "no_intercept" not in given
        made = design.from_columns(
            columns, _response(columns, given), given.get("predictors"), intercept
        )
    elif clashing := {"response", "predictors", "no_intercept"} & set(given):
        raise ValueError(
            f"--formula says what {flag(min(clashing))} does, so give only one of them"
        )
    else:
        made = design.from_formula(columns, given["formula"])
    meanings = made.meanings
    data = {"y": made.y, "X": made.X}
    data |= {"X_new": made.inputs(given["new"])} if "new" in given else {}
    for key in ("prior_mean", "prior_sd"):
        if len(given.get(key, [0])) not in (1, len(meanings)):
            raise ValueError(
                f"{flag(key)} takes one number, or one for each of {', '.join(meanings)}"
            )
    if "prior_sd" not in given:
        if "prior_mean" in given:
            raise ValueError("--prior-mean needs --prior-sd: without it the prior is flat")
        note = "Prior: flat on w, which suits any units."
        return Reading(data | {"prior_cov": None}, meanings, made.response, len(made.y), [note])
    mean = np.full(len(meanings), given.get("prior_mean", 0.0))
    sd = np.full(len(meanings), given["prior_sd"])
    if not np.all(sd > 0):
        raise ValueError("--prior-sd must be positive")
    note = f"Prior: w ~ Normal(mean {_listed(mean)}; sd {_listed(sd)}{prior_unit})."
    return Reading(
        data | {"prior_mean": mean, "prior_cov": sd**2},
        meanings,
        made.response,
        len(made.y),
        [note],
    )


def _noise(X: Array, y: Array, meanings: list[str], given: Given) -> tuple[float, str]:
    if "noise_sd" in given:
        return given["noise_sd"], f"Noise: sd {given['noise_sd']:g}, as given."
    try:
        with naming_columns(meanings):
            fit = analytic.linear_regression_unknown_noise(X, y)
    except ValueError as error:
        raise ValueError(f"the noise cannot be estimated, so give --noise-sd: {error}") from error
    sd = float(np.sqrt(fit.b / fit.a))
    return sd, f"Noise: sd {sd:.6g}, estimated from the residuals and then taken as known."


def _listed(values: Array) -> str:
    return ", ".join(f"{value:g}" for value in (values[:1] if np.ptp(values) == 0 else values))


def _coin_mle(flips: Array, **_: Any) -> float:
    return analytic.coin_mle(flips)


def _mean_mle(y: Array, **_: Any) -> float:
    return analytic.gaussian_mean_mle(y)


def _rate_mle(counts: Array, **_: Any) -> float:
    return float(counts.mean())


def _rate_map(counts: Array, alpha: float, beta: float) -> float:
    return float(max(alpha + counts.sum() - 1, 0) / (beta + len(counts)))


def _coefficients_mle(X: Array, y: Array, **_: Any) -> Array:
    return analytic.regression_mle(X, y).w


def _joint_mle(X: Array, y: Array, **_: Any) -> Array:
    return np.append(*analytic.regression_mle(X, y))


def _joint_map(**arguments: Any) -> Array:
    return np.append(*analytic.linear_regression_unknown_noise(**arguments).mode.values())


_PRIOR = {"prior_mean", "prior_sd"}
_DESIGN = _PRIOR | {"predictors", "no_intercept", "formula", "new"}
COIN = TableForm(_coin, {"alpha", "beta"}, _coin_mle, analytic.coin_map)
RATE = TableForm(_rate, {"alpha", "beta"}, _rate_mle, _rate_map)
MEAN = TableForm(_mean, _PRIOR | {"noise_sd"}, _mean_mle, analytic.gaussian_mean_map)
KNOWN_NOISE = TableForm(
    _known_noise, _DESIGN | {"noise_sd"}, _coefficients_mle, analytic.regression_map
)
UNKNOWN_NOISE = TableForm(
    _unknown_noise, _DESIGN | {"noise_shape", "noise_scale"}, _joint_mle, _joint_map
)
