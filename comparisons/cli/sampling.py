"""`exactzoo check` where it runs samplers: cells, progress, saving and resuming."""

import argparse
import ast
import re
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from ..results.file import Results
from ..results.result import Result
from ..runs import resume
from ..runs.cell import Cell
from ..runs.pools import on_cluster, on_this_machine
from ..samplers.registry import lookup, resolve, sampler_names
from . import own_data

MAX_TABLES = 6  # a larger run prints a line for each check
RATES = ("tolerance", "false_alarm_rate")
BUDGET = ("chains", "max_draws", "max_seconds", "replicates")


def given(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def check_samplers(
    args: argparse.Namespace, names: list[str], own_case: Any, limits: dict[str, Any]
) -> Results:
    limits = limits | given(args, BUDGET)
    if args.jobs is not None and (args.jobs < 1 or args.scheduler):
        raise ValueError("--jobs must be at least 1, and does not apply to a cluster")
    samplers = _samplers(
        args.sampler or ["pymc-nuts-preconditioned" if own_case else "pymc-nuts"], args.option or []
    )
    earlier = resume.unfinished(args.json, args.restart) if args.json else None
    seed = args.seed
    if seed is None:
        seed = earlier.settings.get("seed", 0) if earlier else secrets.randbelow(10**6)
    cells = [
        Cell(name, sampler, options, seed, limits, own_case, own_data.words(args))
        for name in names
        for sampler, options in samplers
    ]
    cells = list({cell.key: cell for cell in cells}.values())
    run = Results(settings=resume.settings(cells, [args.data, args.new]), complete=False)
    done = {(r.case, r.sampler): r for r in resume.kept(args.json, earlier, run)} if earlier else {}
    todo = [cell for cell in cells if cell.key not in done]
    if earlier:
        print(f"Resuming {args.json}: {len(done)} of {len(cells)} checks are done.\n")

    def save() -> None:
        run.results = [done[cell.key] for cell in cells if cell.key in done]
        run.complete = len(done) == len(cells)
        if args.json:
            run.save(args.json)

    results = (
        on_cluster(todo, args.scheduler) if args.scheduler else on_this_machine(todo, args.jobs)
    )
    try:
        with closing(results), _progress(len(done), len(cells)) as show:
            for result in results:
                done[result.case, result.sampler] = result
                try:
                    save()
                finally:
                    show(
                        f"{result}\n" if args.verbose or len(cells) <= MAX_TABLES else _line(result)
                    )
    except KeyboardInterrupt:
        saved = f"{len(done)} of {len(cells)} checks are in {args.json}; the same command resumes."
        raise KeyboardInterrupt(saved if args.json and done else "") from None
    if not todo:
        save()
    return run


def _samplers(specs: list[str], shared: list[str]) -> list[tuple[str, dict[str, Any]]]:
    found = []
    for spec in specs:
        name, *own = re.split(r",(?=\s*\w+=)", spec)
        options = dict(map(_option, [*shared, *own]))
        for each in (
            [n for n in sampler_names(installed=True) if n != "exact"] if name == "all" else [name]
        ):
            # Find mistakes before any sampling, but load a library only if options need it.
            if ":" in each or options:
                resolve(each, options)
            else:
                lookup(each)
            found.append((each, options))
    return found


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key.isidentifier():
        raise ValueError(f"an option must be KEY=VALUE, as in tune=500, but it is {text!r}")
    if key in ("case", "sampler", "seed", "draws", "progress", *RATES, *BUDGET):
        raise ValueError(
            f"{key} is not an option of the sampler, but of the check; see `exactzoo check --help`"
        )
    try:
        return key, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (ValueError, SyntaxError):
        return key, value


def _line(result: Result) -> str:
    detail = "" if result else f"\n{'':16}{result.message}"
    cell = f"{result.case} with {result.sampler} ({result.seconds:.1f} s)"
    return f"{result.verdict.upper():<16}{cell}{detail}"


@contextmanager
def _progress(done: int, total: int) -> Iterator[Callable[[str], None]]:
    """A function that prints a finished check, above a live count if this is a terminal."""
    if not sys.stderr.isatty():
        yield lambda text: print(text, flush=True)
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        "Checking",
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    bar = progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    task = bar.add_task("", completed=done, total=total)

    def show(text: str) -> None:
        bar.stop()
        print(text, flush=True)
        bar.advance(task)
        bar.start()

    with bar:
        yield show
