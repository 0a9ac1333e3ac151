"""The files that `check` and `report` can write, and the exit code."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from ..common.output import require_writable, write
from ..report.baseline import compare
from ..results.file import Results, load_results
from ..results.record import Verdict
from ..results.result import Result

FORMS = {
    "html": "a self-contained page",
    "markdown": "a summary for a pull request",
    "junit": "JUnit XML",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reports")
    for name, meaning in FORMS.items():
        group.add_argument(f"--{name}", type=Path, metavar="FILE", help=meaning)
    group.add_argument(
        "--baseline",
        type=Path,
        metavar="OLD.json",
        help="list what changed; the exit code is then 1 only for a regression",
    )


def prepare(args: argparse.Namespace, inputs: Iterable[Path | None]) -> Results | None:
    """Refuse bad paths before any work is done, and read the baseline."""
    taken = {path.resolve() for path in (*inputs, args.baseline) if path}
    for name in ("json", *FORMS):
        if path := getattr(args, name, None):
            if path.resolve() in taken:
                raise ValueError(f"--{name} would overwrite {path}, which this command also uses")
            require_writable(path)
            taken.add(path.resolve())
    return load_results(args.baseline) if args.baseline else None


def finish(args: argparse.Namespace, run: Results, baseline: Results | None) -> int:
    from ..report import summaries

    changes = compare(baseline.results, run.results) if baseline else None
    print(summaries.headline(run))
    if changes is not None:
        print(
            f"Since {args.baseline}:",
            *(f"  {change}" for change in [*map(str, changes)] or ["nothing changed"]),
            sep="\n",
        )
    if args.markdown:
        write(args.markdown, summaries.markdown(run, changes))
    if args.junit:
        write(args.junit, summaries.junit(run.results))
    if args.html:
        from ..report.page import page

        write(args.html, page(run, changes))
    code = exit_code(run.results) if changes is None else int(any(c.regression for c in changes))
    return code if run.complete else code or 3


def exit_code(results: list[Result]) -> int:
    verdicts = {result.verdict for result in results}
    if verdicts & {Verdict.FAIL, Verdict.ERROR}:
        return 1
    return 3 if Verdict.INCONCLUSIVE in verdicts else 0
