"""A whole run in brief: a sentence, a grid, Markdown and JUnit XML."""

import re
from collections import Counter
from xml.etree import ElementTree

from ..results import text
from ..results.file import Results
from ..results.record import MARKS, Verdict
from ..results.result import Result
from .baseline import Change


def headline(run: Results) -> str:
    counts = Counter(result.verdict for result in run.results)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    sentence = (
        f"{len(run.results)} check{'s' * (len(run.results) != 1)}: {tally or 'none has finished'}."
    )
    if len({result.sampler for result in run.results}) > 1:
        failing = Counter(r.sampler for r in run.results if r.verdict == Verdict.FAIL)
        worst = [f"{name} ({n} case{'s' * (n > 1)})" for name, n in failing.most_common(4)]
        more = f" and {len(failing) - 4} more" if len(failing) > 4 else ""
        sentence += f" The failures are in {', '.join(worst)}{more}." if failing else ""
    return sentence + ("" if run.complete else " The run is unfinished.")


def grid(results: list[Result]) -> tuple[list[str], dict[str, list[int | None]]]:
    """The samplers, and for each case the position in `results` of each sampler's cell."""
    samplers = list(dict.fromkeys(result.sampler for result in results))
    at = {(result.case, result.sampler): i for i, result in enumerate(results)}
    cases = dict.fromkeys(result.case for result in results)
    return samplers, {case: [at.get((case, sampler)) for sampler in samplers] for case in cases}


def markdown(run: Results, changes: list[Change] | None) -> str:
    samplers, rows = grid(run.results)
    words = [f"{MARKS[result.verdict]} {result.verdict}" for result in run.results]
    cells = [[case, *("" if i is None else words[i] for i in row)] for case, row in rows.items()]
    parts = ["## exactzoo", _escaped(headline(run)), _table(["case", *samplers], cells)]
    if estimates := [text.evidence_row(result) for result in run.results if result.evidence]:
        parts += ["### Log evidence, in nats", _table(text.EVIDENCE_HEADER, estimates)]
    if changes is not None:
        listed = "\n".join(f"- {_escaped(str(change))}" for change in changes)
        parts += ["### Since the baseline", listed or "Nothing changed."]
    open_cells = [r for r in run.results if r.verdict not in (Verdict.PASS, Verdict.NOT_APPLICABLE)]
    if open_cells:
        lines = (
            f"- **{r.verdict}**, {_escaped(f'{r.case} with {r.sampler}: {r.message}')}"
            for r in open_cells
        )
        parts += ["### Findings", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_escaped, line))} |" for line in lines)


def junit(results: list[Result]) -> str:
    """An inconclusive check is a failure here, because CI would show a skip as green."""
    tags = {
        Verdict.FAIL: "failure",
        Verdict.INCONCLUSIVE: "failure",
        Verdict.ERROR: "error",
        Verdict.NOT_APPLICABLE: "skipped",
    }
    counts = Counter(tags.get(result.verdict) for result in results)
    root = ElementTree.Element("testsuites")
    totals = {
        "tests": len(results),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    suite = ElementTree.SubElement(
        root, "testsuite", {k: str(v) for k, v in totals.items()}, name="exactzoo"
    )
    for r in results:
        test = ElementTree.SubElement(
            suite, "testcase", classname=r.sampler, name=r.case, time=f"{r.seconds:.3f}"
        )
        if r.verdict in tags:
            ElementTree.SubElement(
                test, tags[r.verdict], type=r.verdict, message=r.message
            ).text = str(r)
    ElementTree.indent(root)
    xml = ElementTree.tostring(root, encoding="unicode")
    legal = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", xml)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{legal}\n'


def _escaped(words: str) -> str:
    """Markup, HTML and mentions stay text. An underscore inside a word is harmless."""
    return re.sub(
        r"([\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(words.split())
    )
