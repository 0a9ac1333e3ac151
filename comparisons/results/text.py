"""A result as plain text, and the tables that other formats share."""

import math
import textwrap
from typing import Any

from ..draws.record import EVIDENCE, NEW
from .record import Record

MAX_ROWS = 12
MAX_NAMES = 20
WIDTH = 100
EVIDENCE_HEADER = ["cell", "exact", "mean", "runs", "bias under", "error claimed", "error made"]
UNCHECKED = {
    NEW: "the case has no new inputs",
} | dict.fromkeys(EVIDENCE, "that takes check_sampler, and Run(draws, log_evidence=...)")
STATISTICS = {"mean": "mean", "sd": "sd", "q5": "5%", "q50": "50%", "q95": "95%"}


def describe(result: Record) -> str:
    lines = [f"{result.verdict.upper()}  {result.case} with {result.sampler}"]
    lines += _wrapped(result.message)
    for finding in result.findings[1:]:
        lines += _wrapped(f"Also: {finding.text}.")
    if result.variables:
        lines += ["", *aligned(table(result)), ""]
    for note in [*table_notes(result), provenance(result)]:
        lines += _wrapped(note)
    return "\n".join(lines)


def aligned(rows: list[list[str]]) -> list[str]:
    """Two columns of labels, and then numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<<" + ">" * (len(widths) - 2)
    return [
        "".join(f"  {c:{s}{w}}" for c, s, w in zip(row, sides, widths, strict=True)).rstrip()
        for row in rows
    ]


def table(result: Record) -> list[list[str]]:
    """A header, and three rows for each variable: exact, sampled, and the Monte Carlo error."""
    rows = [["", "", *STATISTICS.values(), "R-hat", "ESS"]]
    for row in _shown(result):
        width = (row["exact_q95"] or 0) - (row["exact_q5"] or 0)
        exact = [_fixed(row[f"exact_{k}"], width, "none") for k in STATISTICS]
        sampled = [_fixed(row[k], width) for k in STATISTICS]
        errors = [_fixed(row[f"{k}_mcse"], width) for k in STATISTICS]
        rows += [
            [row["variable"], "exact", *exact, "", ""],
            ["", "sampled", *sampled, number(row["r_hat"], ".3f"), number(row["ess"], ",.0f")],
            ["", "± MCSE", *errors, "", ""],
        ]
    return rows


def table_notes(result: Record) -> list[str]:
    notes = []
    if len(result.variables) > MAX_ROWS:
        notes.append(f"These are the worst {MAX_ROWS} of {len(result.variables):,} variables.")
    if heavy := [row["variable"] for row in result.variables if row["exact_sd"] is None]:
        notes.append(
            f"No exact sd exists for {', '.join(heavy[:MAX_ROWS])}, so quantiles are compared."
        )
    if weights := result.weights:
        notes.append(
            f"Read as weighted: a run has {weights['particles']:,} distinct particles, "
            f"which are worth {weights['effective']:,.0f} equal ones."
        )
    if result.evidence:
        notes.append(_evidence(result))
    return notes + _unused(result.unused)


def evidence_row(result: Record) -> list[str]:
    """Under `EVIDENCE_HEADER`."""
    found = result.evidence
    keys = ("bound", "error_claimed", "error_made", "error_made_low", "error_made_high")
    bound, claimed, made, low, high = (number(found.get(key), ".2g") for key in keys)
    made = f"{made} ({low} to {high})" if "error_made" in found else made
    values = [f"{found['exact']:.3f}", f"{found['mean']:.3f}", f"{found['runs']:,}"]
    return [f"{result.case} with {result.sampler}", *values, bound, claimed, made]


def _evidence(result: Record) -> str:
    _, exact, mean, runs, _, claimed, made = evidence_row(result)
    errors = {"claims an error of": claimed, "makes an error of": made}
    known = " and ".join(f"{words} {x}" for words, x in errors.items() if x != "-")
    means = f"Log evidence: exact {exact}, and {mean} over {runs} run{'s' * (runs != '1')}."
    return f"{means} A run {known}." if known else means


def _unused(names: list[str]) -> list[str]:
    notes = [f"{name} was not checked: {why}." for name, why in UNCHECKED.items() if name in names]
    if others := [name for name in names if name not in UNCHECKED]:
        more = f" and {len(others) - MAX_NAMES:,} more" if len(others) > MAX_NAMES else ""
        notes.append(f"Not used: {', '.join(others[:MAX_NAMES])}{more}.")
    return notes


def provenance(result: Record) -> str:
    facts = [f"{result.draws:,} draws"] if result.draws else []
    if result.divergences is not None:
        facts.append(f"{result.divergences:,} divergences")
    facts.append(f"{result.seconds:.2g} s" if result.seconds < 10 else f"{result.seconds:.0f} s")
    if result.seed is not None and result.sampler != "draws":
        facts.append(f"seed {result.seed}")
    facts += [result.library] if result.library else []
    return ", ".join(facts + [f"{key}={value}" for key, value in result.options.items()])


def number(value: float | None, form: str = ",.3g") -> str:
    if value is None:
        return "-"
    return format(value, ",.0f" if form == ",.3g" and abs(value) >= 999.5 else form)


def _shown(result: Record) -> list[dict[str, Any]]:
    named = {finding.variable for finding in result.findings}

    def badness(i: int) -> tuple[bool, float]:
        row = result.variables[i]
        errors = [
            abs(row[key] - row[f"exact_{key}"]) / row[f"{key}_mcse"]
            for key in STATISTICS
            if row[f"{key}_mcse"] and None not in (row[key], row[f"exact_{key}"])
        ]
        return row["variable"] in named, max(errors, default=0)

    worst = sorted(range(len(result.variables)), key=badness)[-MAX_ROWS:]
    return [result.variables[i] for i in sorted(worst)]


def _fixed(value: float | None, width: float, missing: str = "-") -> str:
    """To about a thousandth of the posterior's width."""
    if value is None:
        return missing
    decimals = 3 - math.floor(math.log10(width)) if width > 0 else 2
    if -3 < decimals < 10 and abs(value) < 1e15:
        return f"{value:.{max(decimals, 0)}f}"
    digits = decimals + math.floor(math.log10(abs(value) or 1))
    return f"{value:.{min(max(digits, 1), 6)}e}"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )
