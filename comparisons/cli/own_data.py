"""The options for the user's own data, and the table of estimates."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.names import flag
from ..results import text

if TYPE_CHECKING:
    from ..cases.own_data import Problem

NUMBERS = {
    "noise_sd": "known noise sd (default: estimated from the residuals)",
    "alpha": "the coin's Beta prior (1), or the shape of a rate's Gamma prior (0.5)",
    "beta": "the coin's Beta prior (1), or the rate of a rate's Gamma prior (1e-6)",
    "noise_shape": "inverse gamma prior on an unknown noise variance (0)",
    "noise_scale": "inverse gamma prior on an unknown noise variance (0)",
}
LISTS = {
    "prior_mean": "one, or one for each coefficient (0)",
    "prior_sd": "one, or one for each coefficient (default: flat)",
}
OPTIONS = (
    "response",
    "predictors",
    "no_intercept",
    "formula",
    "drop_missing",
    "new",
    *LISTS,
    *NUMBERS,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("your own data")
    group.add_argument("--data", type=Path, metavar="FILE", help="CSV, TSV or xlsx")
    group.add_argument("--response", metavar="COLUMN")
    group.add_argument(
        "--predictors", nargs="+", metavar="COLUMN", help="default: all other named columns"
    )
    group.add_argument("--no-intercept", action="store_true", default=None)
    group.add_argument(
        "--formula", metavar="'Y ~ X'", help="in place of those three, such as 'log(y) ~ x * group'"
    )
    group.add_argument(
        "--drop-missing",
        action="store_true",
        default=None,
        help="leave out rows with a missing value",
    )
    group.add_argument("--new", type=Path, metavar="FILE", help="a table of inputs to predict at")
    for name, meaning in LISTS.items():
        group.add_argument(flag(name), type=float, nargs="+", metavar="X", help=meaning)
    for name, meaning in NUMBERS.items():
        group.add_argument(flag(name), type=float, metavar="X", help=meaning)


def problem(args: argparse.Namespace, cases: list[str]) -> "Problem | None":
    given = {name: getattr(args, name) for name in OPTIONS if getattr(args, name) is not None}
    if args.data is None:
        for name in given:
            raise ValueError(f"{flag(name)} needs --data")
        return None
    if len(cases) != 1:
        raise ValueError("--data needs exactly one model, as in `linear_regression --data FILE`")
    from ..cases import own_data

    return own_data.problem(cases[0], args.data, **given)


def estimates(problem: "Problem") -> str:
    rows = [["", "", "estimate", "sd", "2.5%", "97.5%", "max. likelihood", "MAP"]]
    for meaning, label, *numbers in zip(problem.meanings, *problem.estimates, strict=True):
        rows.append([meaning, label, *(f"{x:.6g}" if math.isfinite(x) else "-" for x in numbers)])
    return "\n".join([*text.aligned(rows), "", *(f"  {note}" for note in problem.notes)])


def words(args: argparse.Namespace) -> list[str]:
    """These options as they would be typed again."""
    typed = []
    for name in ("data", *OPTIONS):
        if (value := getattr(args, name)) is not None:
            values = value if isinstance(value, list) else [] if value is True else [value]
            typed += [flag(name), *map(str, values)]
    return typed
