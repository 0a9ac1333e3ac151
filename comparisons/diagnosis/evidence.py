"""Add what a sampler's estimates of the log evidence show to the conclusion on its draws."""

from dataclasses import replace
from typing import Any

from ..results.record import Conclusion, Finding, Verdict
from ..stats.log_evidence import UNDERSTATED, Errors, Outcome
from . import wording
from .conclude import OUT_OF_TIME

WORST_FIRST = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS]


def with_evidence(
    draws: Conclusion, outcome: Outcome, exact: float, tolerance: float
) -> Conclusion:
    verdict = min(draws.verdict, Verdict(outcome.verdict), key=WORST_FIRST.index)
    found = [_finding(outcome.errors, alarm) for alarm in outcome.alarms]
    draws = replace(draws, verdict=verdict, evidence=_summary(outcome, exact))
    if outcome.verdict == "pass":
        return replace(draws, message=f"{draws.message} {_bounded(outcome)}")
    if outcome.verdict == "inconclusive":
        said = "" if draws.findings and not found else _open(outcome, found, tolerance)
        late = outcome.out_of_time and OUT_OF_TIME not in draws.message
        return replace(
            draws, message=f"{draws.message} {said} {OUT_OF_TIME if late else ''}".strip()
        )
    if draws.findings:
        return replace(draws, findings=[*draws.findings, *found])
    message = f"{found[0].text}. As for the draws: {draws.message}"
    return replace(draws, findings=found, message=message, bound=None, draws_needed=None)


def _finding(errors: Errors, alarm: str) -> Finding:
    if alarm == "bias":
        low, high = errors.of_log()
        return wording.evidence_bias(errors.mean, float(low), float(high))
    ratio = float(errors.scores.std(ddof=1))
    low, high = ratio * errors.sd_limits()
    return wording.evidence_error(ratio, float(low), float(high))


def _bounded(outcome: Outcome) -> str:
    errors = outcome.errors
    bias = f"The log evidence has no bias above {outcome.bound:.2g} nats"
    if errors.claimed is None:
        return f"{bias}."
    return f"{bias}, and its error is under {UNDERSTATED} times what it claims."


def _open(outcome: Outcome, suspected: list[Finding], tolerance: float) -> str:
    errors = outcome.errors
    runs = f"{len(errors):,} run{'s' * (len(errors) > 1)}"
    if suspected:
        return f"Suspected from {runs}, which are too few to confirm it: {suspected[0].text}."
    if outcome.bound is None:
        return f"The log evidence cannot be judged from {runs}."
    bound, allowed = outcome.bound, errors.allowed(tolerance)
    if bound >= allowed:
        return (
            f"In the log evidence, {runs} leave room for a bias of {bound:.2g} nats, "
            f"and a pass must rule out {allowed:.2g}."
        )
    return f"Whether the log evidence is as precise as it claims needs more than {runs}."


def _summary(outcome: Outcome, exact: float) -> dict[str, Any]:
    errors = outcome.errors
    summary: dict[str, Any] = {"exact": exact, "mean": exact + errors.mean, "runs": len(errors)}
    summary["error_claimed"] = errors.typical_claim
    if len(errors) > 1:
        low, high = errors.sd * errors.sd_limits()
        summary |= {"bound": outcome.bound, "error_made": errors.sd}
        summary |= {"error_made_low": float(low), "error_made_high": float(high)}
    return summary
