"""From the outcome of the tests to a `Result`."""

import importlib.metadata
import platform
import sys
from collections.abc import Iterable
from functools import cache, partial
from numbers import Integral
from typing import Any

import numpy as np

from ...analytic import arguments
from ..result import Finding, Verdict
from ..stats.decision import MIN_ESS
from ..stats.evidence import LEVELS
from ..stats.sequential import Outcome
from . import explain, wording
from .observation import Impossible, Observation
from .pictures import sketch
from .reference import PERCENTILES


def limits(false_alarm_rate: float, tolerance: float) -> dict[str, float]:
    rate = arguments.positive("false_alarm_rate", false_alarm_rate)
    if not 1e-12 <= rate < 1:
        raise ValueError(f"false_alarm_rate must be at least 1e-12 and below 1, but it is {rate:g}")
    if not 1e-5 <= arguments.positive("tolerance", tolerance) <= 1:
        raise ValueError(f"tolerance must be between 1e-5 and 1, but it is {tolerance:g}")
    return {"false_alarm_rate": rate, "tolerance": float(tolerance)}


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number that is not negative, but it is {seed!r}")
    return int(seed)


def versions(packages: Iterable[str] = ()) -> dict[str, str]:
    used = ["exactzoo", "numpy", "scipy", "arviz-stats", *packages]
    used += ["pymc", "pytensor"] if "pymc" in sys.modules else []
    return {"python": platform.python_version()} | {name: _version(name) for name in used}


_version = cache(importlib.metadata.version)


def impossible(error: Impossible) -> dict[str, Any]:
    found = [error.finding]
    return {"verdict": Verdict.FAIL, "findings": found, "message": wording.message(found)}


def conclude(outcome: Outcome[Observation], tolerance: float, shown: float = 1) -> dict[str, Any]:
    """The fields of a result that the draws determine. They show the share `shown` of any error."""
    sample, seen = outcome.sample, outcome.assessment
    table = _table(sample)
    fields: dict[str, Any] = {"verdict": Verdict(outcome.verdict), "variables": table}
    if seen.trusted:
        fields["bound"] = float(seen.bound(outcome.risk)) / shown
    if outcome.verdict == "fail":
        found = fields["findings"] = explain.findings(sample.reference, seen, outcome.alarms)
        means_right = "mean" not in outcome.alarms and all(f.kind != "mean" for f in found)
        fields["message"] = wording.message(found, means_right) + _laggard(outcome, found[0])
    elif outcome.verdict == "pass":
        bound = fields["bound"]
        fields["message"] = (
            f"No mean is off by more than {bound:.2g} sd, "
            f"and no sd by more than {100 * bound:.2g}%."
        )
    else:
        fields["draws_needed"], fields["message"] = _undecided(outcome, tolerance * shown)
    return fields | {"sketch": partial(sketch, sample, fields.get("findings", []))}


def _laggard(outcome: Outcome[Observation], first: Finding) -> str:
    """A variable that mixes far more slowly than the rest is often the source of their errors,
    while its own error is too uncertain to come first."""
    seen = outcome.assessment
    ess, coordinate = seen.slowest
    name = outcome.sample.reference.coordinates[coordinate]
    lags = ess < np.median(seen.evidence.tallies["mean"].ess) / 4
    if not lags or name == first.variable or first.kind == "wild":
        return ""
    return f" {name} mixes far more slowly than the rest, and may be the source."


def _undecided(outcome: Outcome[Observation], tolerance: float) -> tuple[int | None, str]:
    seen, reference = outcome.assessment, outcome.sample.reference
    if (frozen := seen.evidence.frozen) is not None:
        return (
            None,
            f"{reference.labels[frozen]} never moves, or almost never, in at least one chain.",
        )
    needed = max(
        seen.draws_needed(tolerance, outcome.risk), 2 * seen.evidence.n * bool(outcome.alarms)
    )
    needed = int(float(f"{needed:.2g}"))
    ess, coordinate = seen.slowest
    slowest = f"{reference.coordinates[coordinate]} has about {ess:,.0f} effective draws"
    if outcome.alarms:
        suspect = explain.findings(reference, seen, outcome.alarms)[0].text
        why = f"Suspected, but the budget ran out before it was confirmed: {suspect}."
    elif seen.drifting is not None and ess >= MIN_ESS:
        name = reference.coordinates[seen.drifting]
        why = (
            f"{name} drifts over the whole length of the chains, so its error cannot be estimated."
        )
    elif not seen.trusted:
        why = f"{slowest}, and a pass needs at least {MIN_ESS}."
    else:
        why = (
            f"Nothing is off, but an error of {seen.bound(outcome.risk):.2g} is not ruled out, "
            f"and the tolerance is {tolerance:g}; {slowest}."
        )
    return (
        needed,
        f"{why} {'About' if seen.trusted else 'At least'} {needed:,} draws would decide it.",
    )


def _table(sample: Observation) -> list[dict[str, Any]]:
    reference, tallies = sample.reference, sample.evidence.tallies
    centre, scale, quantiles, continuous, _ = reference.marginals
    mean, log_sd = explain.mean_and_sd(tallies["x"], tallies["x2"], 1)
    sd, has_sd = scale * np.exp(log_sd.size), np.isfinite(reference.sd)
    columns = {
        "exact_mean": reference.mean,
        "mean": centre + scale * mean.size,
        "mean_mcse": np.where(has_sd, scale * mean.error, np.nan),
        "exact_sd": reference.sd,
        "sd": sd,
        "sd_mcse": np.where(has_sd, sd * log_sd.error, np.nan),
    }
    ess = tallies["quantile"].ess.reshape(len(LEVELS), -1)
    for row, level in enumerate(LEVELS):
        error = np.sqrt(level * (1 - level) / ess[row]) * reference.sparsity[row]
        name = f"q{100 * level:.0f}"
        columns[f"exact_{name}"] = quantiles[row]
        columns[name] = sample.percentiles[np.abs(PERCENTILES - level).argmin()]
        columns[f"{name}_mcse"] = np.where(continuous[row], error, np.nan)
    columns |= {"r_hat": sample.r_hat, "ess": sample.ess}
    values = np.column_stack(list(columns.values()))
    rows = np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
    return [
        {"variable": label} | dict(zip(columns, row, strict=True))
        for label, row in zip(reference.labels, rows, strict=True)
    ]
