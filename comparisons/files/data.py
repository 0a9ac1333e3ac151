"""A case from the user's own table, with default priors that suit any units."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ... import analytic
from ...analytic.arguments import Array
from ..zoo import Case
from .cells import Table
from .tables import read_table

FAMILIES = ("gaussian_mean", "coin", "linear_regression", "linear_regression_unknown_noise")
SPELLINGS = [("1", "0"), ("true", "false"), ("h", "t"), ("heads", "tails"), ("head", "tail")]
VAGUE = 100  # the Gaussian mean's default prior is this many times wider than the data


@dataclass
class Problem:
    case: Case
    #: What each scalar variable means, in order.
    meanings: list[str]
    #: The model in words, with everything that was assumed.
    notes: list[str] = field(default_factory=list)


def problem(
    family: str,
    path: Path,
    *,
    response: str | None,
    predictors: list[str] | None,
    intercept: bool,
    new: Path | None,
    **given: Any,
) -> Problem:
    """`given` holds the prior and the noise, as far as the user stated them."""
    if family not in FAMILIES:
        raise ValueError(f"--data works with {', '.join(FAMILIES)}, and not with {family}")
    table = read_table(path)
    named = [name for name in table.names if name]
    if response is None and len(named) != 1:
        raise ValueError(
            f"{path} has several columns ({', '.join(named[:20])}); choose one with --response"
        )
    response = table.column(response or named[0])
    regression = family.startswith("linear")
    allowed = {
        "coin": {"alpha", "beta"},
        FAMILIES[3]: {"prior_mean", "prior_sd", "noise_shape", "noise_scale"},
    }.get(family, {"prior_mean", "prior_sd", "noise_sd"})
    stray = [key for key in given if key not in allowed]
    if not regression:
        stray += [
            key
            for key, value in (
                ("predictors", predictors),
                ("new", new),
                ("no_intercept", not intercept),
            )
            if value
        ]
    if stray:
        raise ValueError(f"--{stray[0].replace('_', '-')} does not apply to {family}")

    if family == "coin":
        found = _coin(table, response, given)
    elif regression:
        found = _regression(family, table, response, predictors, intercept, new, given)
    else:
        found = _gaussian_mean(table.numbers(response), response, given)
    found.notes.insert(
        0, f"Data: {len(table.cells):,} rows of {path.name}; the response is {response}."
    )
    if gaps := table.gaps:
        found.notes.insert(1, f"Empty rows passed over: {len(gaps):,}, the first at row {gaps[0]}.")
    return found


def _coin(table: Table, response: str, given: dict[str, Any]) -> Problem:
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
    case = Case("coin", "coin", {"flips": flips.to_numpy(float)} | prior)
    notes = [
        f"{flips.sum():,.0f} are heads (1, true or H).",
        f"Prior: theta ~ Beta({prior['alpha']:g}, {prior['beta']:g}).",
    ]
    return Problem(case, ["P(heads)"], notes)


def _gaussian_mean(y: Array, response: str, given: dict[str, Any]) -> Problem:
    for key in ("prior_mean", "prior_sd"):
        if key in given:
            if len(given[key]) > 1:
                raise ValueError(f"--{key.replace('_', '-')} takes one number for gaussian_mean")
            given[key] = given[key][0]
    noise_sd, noise_note = _noise(np.ones((len(y), 1)), y, given)
    prior = {"prior_mean": y.mean(), "prior_sd": VAGUE * max(noise_sd, y.std())} | given
    if "prior_mean" in given and "prior_sd" not in given:
        prior["prior_sd"] += VAGUE * abs(y.mean() - given["prior_mean"])
    if "prior_sd" in given and "prior_mean" not in given:
        prior["prior_mean"] = 0.0
    origin = "" if "prior_sd" in given else ", made wide enough to have no say"
    note = "Prior: theta ~ Normal(mean {prior_mean:.6g}, sd {prior_sd:.6g}){}.".format(
        origin, **prior
    )
    case = Case("gaussian_mean", "gaussian_mean", prior | {"y": y, "noise_sd": noise_sd})
    return Problem(case, [f"mean of {response}"], [note, noise_note])


def _regression(
    family: str,
    table: Table,
    response: str,
    predictors: list[str] | None,
    intercept: bool,
    new: Path | None,
    given: dict[str, Any],
) -> Problem:
    names = (
        [table.column(name) for name in predictors]
        if predictors
        else [n for n in table.names if n and n != response]
    )
    if response in names or len(set(names)) < len(names):
        raise ValueError("--predictors must name each column once, and must not name the response")
    meanings = ["intercept"] * intercept + names
    if not meanings:
        raise ValueError("there are no predictors and no intercept")

    def inputs(source: Table) -> Array:
        return np.column_stack(
            [np.ones(len(source.cells))] * intercept + [source.numbers(n) for n in names]
        )

    y, X = table.numbers(response), inputs(table)
    arguments: dict[str, Any] = {
        "X": X,
        "y": y,
        "prior_cov": None,
        "X_new": inputs(read_table(new)) if new else None,
    }
    notes = ["Prior: flat on w, which suits any units."]
    for key in ("prior_mean", "prior_sd"):
        if len(given.get(key, [0])) not in (1, len(meanings)):
            raise ValueError(
                f"--{key.replace('_', '-')} takes one number, "
                f"or one for each of {', '.join(meanings)}"
            )
    if "prior_sd" in given:
        mean, sd = (
            np.broadcast_to(given.get(key, 0.0), len(meanings))
            for key in ("prior_mean", "prior_sd")
        )
        if not np.all(sd > 0):
            raise ValueError("--prior-sd must be positive")
        arguments |= {"prior_mean": mean.copy(), "prior_cov": sd**2}
        unit = " times sigma" if family == FAMILIES[3] else ""
        notes = [f"Prior: w ~ Normal(mean {_listed(mean)}; sd {_listed(sd)}{unit})."]
    elif "prior_mean" in given:
        raise ValueError("--prior-mean needs --prior-sd: without it the prior is flat")
    try:
        if family == FAMILIES[3]:
            arguments |= {key: given.get(key, 0.0) for key in ("noise_shape", "noise_scale")}
            shape, scale = arguments["noise_shape"], arguments["noise_scale"]
            notes.append(
                f"Noise: p(sigma²) ∝ (sigma²)^({-shape - 1:g})"
                + (f" exp(−{scale:g}/sigma²)." if scale else ".")
            )
        else:
            arguments["noise_sd"], note = _noise(X, y, given)
            notes.append(note)
        case = Case(family, family, arguments)
    except ValueError as error:
        key = ", ".join(f"{i} is {name}" for i, name in enumerate(meanings))
        raise ValueError(
            f"{error}. Among the columns, {key}"
            if "dependent columns" in str(error)
            else str(error)
        ) from None
    return Problem(case, meanings + ["noise sd"] * (family == FAMILIES[3]), notes)


def _noise(X: Array, y: Array, given: dict[str, Any]) -> tuple[float, str]:
    if "noise_sd" in given:
        return given["noise_sd"], f"Noise: sd {given['noise_sd']:g}, as given."
    try:
        fit = analytic.linear_regression_unknown_noise(X, y)
    except ValueError as error:
        raise ValueError(f"the noise cannot be estimated, so give --noise-sd: {error}") from None
    sd = float(np.sqrt(fit.b / fit.a))
    return sd, f"Noise: sd {sd:.6g}, estimated from the residuals and then taken as known."


def _listed(values: Array) -> str:
    return ", ".join(f"{value:g}" for value in (values[:1] if np.ptp(values) == 0 else values))
