"""From the outcome of the tests to a `Conclusion`."""

from functools import partial
from typing import Any

import numpy as np

from ..cases.reference import PERCENTILES
from ..results.record import Conclusion, Finding, Verdict
from ..stats.decision import MIN_ESS
from ..stats.evidence import LEVELS
from ..stats.sequential import Outcome
from . import explain, wording
from .observation import Observation
from .pictures import sketch


def conclude(outcome: Outcome[Observation], tolerance: float, shown: float = 1) -> Conclusion:
    """The draws show the share `shown` of any error."""
    sample, seen = outcome.sample, outcome.assessment
    bound = float(seen.bound(outcome.risk)) / shown
    found, needed = [], None
    if outcome.verdict == "fail":
        found = explain.findings(sample.reference, seen, outcome.alarms)
        means_right = "mean" not in outcome.alarms and all(f.kind != "mean" for f in found)
        message = wording.message(found, means_right) + _laggard(outcome, found[0])
    elif outcome.verdict == "pass":
        message = f"No mean is off by more than {bound:.2g} sd, "
        message += f"and no sd by more than {100 * bound:.2g}%."
    else:
        needed, message = _undecided(outcome, tolerance * shown)
    return Conclusion(
        verdict=Verdict(outcome.verdict),
        message=message,
        findings=found,
        bound=bound if seen.trusted else None,
        draws_needed=needed,
        variables=_table(sample),
        sketch=partial(sketch, sample, found),
    )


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
