"""A family's arguments from the user's own table, with default priors that suit any units."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ... import analytic
from ...analytic.core.least_squares import DependentColumns
from ..common.names import flag
from ..common.types import Array

if TYPE_CHECKING:
    from ..draws.tables.cells import Table

SPELLINGS = [("1", "0"), ("true", "false"), ("h", "t"), ("heads", "tails"), ("head", "tail")]
VAGUE = 100  # the Gaussian mean's default prior is this many times wider than the data

#: The options that the user gave, and a family's arguments.
Given = dict[str, Any]


class Reading(NamedTuple):
    arguments: Given
    #: What each scalar variable means, in order.
    meanings: list[str]
    #: The model in words, with everything that was assumed.
    notes: list[str]


class TableForm(NamedTuple):
    #: From a table, the name of its response, and the options.
    read: Callable[["Table", str, Given], Reading]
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


def _coin(table: "Table", response: str, given: Given) -> Reading:
    words = table.text(response).str.casefold().str.replace(r"[.,]0+$", "", regex=True)
    spelling = next((pair for pair in SPELLINGS if words.iloc[0] in pair), SPELLINGS[0])
    if response.casefold() in spelling:
        raise ValueError(
            f"{table.path} seems to have no header: its first row, {response!r}, is a flip"
        )
    flips = words.map(dict(zip(spelling, (1, 0), strict=True)))
    why = "is not a flip: write them all as 1/0, as true/false or as H/T"
    table.refuse(response, flips.isna(), lambda cell: f"{cell!r} {why}")
    prior = {"alpha": 1.0, "beta": 1.0} | given
    notes = [
        f"{flips.sum():,.0f} are heads (1, true or H).",
        f"Prior: theta ~ Beta({prior['alpha']:g}, {prior['beta']:g}).",
    ]
    return Reading({"flips": flips.to_numpy(float)} | prior, ["P(heads)"], notes)


def _mean(table: "Table", response: str, given: Given) -> Reading:
    y = table.numbers(response)
    for key in ("prior_mean", "prior_sd"):
        if len(given.get(key, [0])) > 1:
            raise ValueError(f"{flag(key)} takes one number for gaussian_mean")
    noise_sd, noise_note = _noise(np.ones((len(y), 1)), y, ["the mean"], given)
    (mean,) = given.get("prior_mean", [0.0 if "prior_sd" in given else y.mean()])
    (sd,) = given.get("prior_sd", [VAGUE * (max(noise_sd, y.std()) + abs(y.mean() - mean))])
    origin = "" if "prior_sd" in given else ", made wide enough to have no say"
    note = f"Prior: theta ~ Normal(mean {mean:.6g}, sd {sd:.6g}){origin}."
    arguments = {"prior_mean": mean, "prior_sd": sd, "y": y, "noise_sd": noise_sd}
    return Reading(arguments, [f"mean of {response}"], [note, noise_note])


def _known_noise(table: "Table", response: str, given: Given) -> Reading:
    arguments, meanings, notes = _regression(table, response, given, prior_unit="")
    noise_sd, note = _noise(arguments["X"], arguments["y"], meanings, given)
    return Reading(arguments | {"noise_sd": noise_sd}, meanings, [*notes, note])


def _unknown_noise(table: "Table", response: str, given: Given) -> Reading:
    arguments, meanings, notes = _regression(table, response, given, prior_unit=" times sigma")
    shape, scale = given.get("noise_shape", 0.0), given.get("noise_scale", 0.0)
    decay = f" exp(−{scale:g}/sigma²)" if scale else ""
    return Reading(
        arguments | {"noise_shape": shape, "noise_scale": scale},
        [*meanings, "noise sd"],
        [*notes, f"Noise: p(sigma²) ∝ (sigma²)^({-shape - 1:g}){decay}."],
    )


def _regression(table: "Table", response: str, given: Given, prior_unit: str) -> Reading:
    others = [name for name in table.names if name and name != response]
    names = [table.column(name) for name in given.get("predictors", others)]
    if response in names or len(set(names)) < len(names):
        raise ValueError("--predictors must name each column once, and must not name the response")
    intercept = [] if "no_intercept" in given else ["intercept"]
    meanings = intercept + names
    if not meanings:
        raise ValueError("there are no predictors and no intercept")

    def inputs(source: "Table") -> Array:
        ones = np.ones((len(source.cells), len(intercept)))
        return np.column_stack([ones, *map(source.numbers, names)])

    data = {"y": table.numbers(response), "X": inputs(table)}
    data |= {"X_new": inputs(given["new"])} if "new" in given else {}
    for key in ("prior_mean", "prior_sd"):
        if len(given.get(key, [0])) not in (1, len(meanings)):
            raise ValueError(
                f"{flag(key)} takes one number, or one for each of {', '.join(meanings)}"
            )
    if "prior_sd" not in given:
        if "prior_mean" in given:
            raise ValueError("--prior-mean needs --prior-sd: without it the prior is flat")
        return Reading(
            data | {"prior_cov": None}, meanings, ["Prior: flat on w, which suits any units."]
        )
    mean = np.full(len(meanings), given.get("prior_mean", 0.0))
    sd = np.full(len(meanings), given["prior_sd"])
    if not np.all(sd > 0):
        raise ValueError("--prior-sd must be positive")
    note = f"Prior: w ~ Normal(mean {_listed(mean)}; sd {_listed(sd)}{prior_unit})."
    return Reading(data | {"prior_mean": mean, "prior_cov": sd**2}, meanings, [note])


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


def _coefficients_mle(X: Array, y: Array, **_: Any) -> Array:
    return analytic.regression_mle(X, y).w


def _joint_mle(X: Array, y: Array, **_: Any) -> Array:
    return np.append(*analytic.regression_mle(X, y))


def _joint_map(**arguments: Any) -> Array:
    return np.append(*analytic.linear_regression_unknown_noise(**arguments).mode.values())


_PRIOR = {"prior_mean", "prior_sd"}
_DESIGN = _PRIOR | {"predictors", "no_intercept", "new"}
COIN = TableForm(_coin, {"alpha", "beta"}, _coin_mle, analytic.coin_map)
MEAN = TableForm(_mean, _PRIOR | {"noise_sd"}, _mean_mle, analytic.gaussian_mean_map)
KNOWN_NOISE = TableForm(
    _known_noise, _DESIGN | {"noise_sd"}, _coefficients_mle, analytic.regression_map
)
UNKNOWN_NOISE = TableForm(
    _unknown_noise, _DESIGN | {"noise_shape", "noise_scale"}, _joint_mle, _joint_map
)
