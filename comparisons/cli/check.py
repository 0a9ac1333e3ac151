"""`exactzoo check`."""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..cases.catalogue import ENTRIES, cases
from ..cases.model_files import model_file
from ..common.names import flag, source_file, unknown
from ..results.file import Results
from ..results.result import Result
from . import outputs, own_data, sampling

SAMPLING = ("sampler", "option", *sampling.BUDGET, "jobs", "scheduler")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "cases",
        nargs="*",
        metavar="CASE",
        help="a name, or a PyMC model's FILE.py[:NAME] (the three lecture cases)",
    )
    add(
        "--tag",
        action="append",
        default=[],
        help="add the cases with this tag, such as quick or full",
    )
    add("--seed", type=int, metavar="N", help="default: a fresh one, which is printed")
    add(
        "--tolerance",
        type=float,
        metavar="T",
        help="the error that a pass rules out (0.05; 0.25 with --draws)",
    )
    add(
        "--false-alarm-rate",
        type=float,
        metavar="P",
        help="for each check (1e-5; 1e-3 with --draws)",
    )
    add(
        "--json",
        type=Path,
        metavar="FILE",
        help="save each result as it comes; an unfinished run resumes",
    )
    add("--verbose", action="store_true", help="print every table, however many checks there are")

    add = parser.add_argument_group("samplers").add_argument
    add(
        "--sampler",
        action="append",
        metavar="NAME[,KEY=VALUE...]",
        help="a name, module:function, or all (pymc-nuts)",
    )
    add(
        "--option",
        action="append",
        metavar="KEY=VALUE",
        help="for every sampler, such as target_accept=0.95",
    )
    add("--chains", type=int, metavar="N")
    add("--max-draws", type=int, metavar="N", help="for each check (5000 / tolerance²)")
    add("--max-seconds", type=float, metavar="S", help="for each check (300)")
    add(
        "--replicates",
        type=int,
        metavar="N",
        help="further runs after a pass, to measure the true ESS",
    )
    add(
        "--jobs",
        type=int,
        metavar="N",
        help="checks to run side by side (default: one for each core)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--restart", action="store_true", default=None, help="discard an unfinished --json file")

    add = parser.add_argument_group("draws made elsewhere").add_argument
    add(
        "--draws",
        type=Path,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="NetCDF, Zarr, .npz, CmdStan CSV, CODA, GetDist, Parquet or a table",
    )
    add("--rename", action="append", default=[], metavar="THEIRS=OURS")
    own_data.add_arguments(parser)
    outputs.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    for name in args.cases:
        path = model_file(name)
        if path and not path.is_file():
            raise ValueError(f"{path}: no such file")
        if not path and name not in ENTRIES:
            raise unknown("case", name, ENTRIES)
    names = list(dict.fromkeys([*args.cases, *(name for tag in args.tag for name in cases(tag))]))
    sources = [source_file(spec.split(",")[0]) for spec in args.sampler or []]
    sources += map(model_file, names)
    baseline = outputs.prepare(args, [args.data, args.new, *sources, *(args.draws or [])])
    problem = own_data.problem(args, names)
    own_case = problem.case if problem else None
    limits = sampling.given(args, sampling.RATES)
    if problem:
        print(own_data.estimates(problem), end="\n\n", flush=True)
    if args.draws:
        done = _check_files(args, names, own_case, limits)
    elif args.rename:
        raise ValueError("--rename needs --draws")
    else:
        done = sampling.check_samplers(args, names or cases("lecture"), own_case, limits)
    return outputs.finish(args, done, baseline)


def _check_files(
    args: argparse.Namespace, names: list[str], own_case: Any, limits: dict[str, Any]
) -> Results:
    from ..cases.zoo import as_case, read_draws
    from ..checks.draws import check_draws
    from ..runs.resume import require_replaceable

    for name in sampling.given(args, SAMPLING):
        raise ValueError(f"{flag(name)} does not apply to --draws")
    if len(names) != 1:
        raise ValueError(
            "--draws needs exactly one case, named before it: `check CASE --draws FILE`"
        )
    if any(pair.count("=") != 1 for pair in args.rename):
        raise ValueError("--rename takes THEIRS=OURS, as in --rename beta=w")
    if args.json:
        require_replaceable(args.json, args.restart)
    case = as_case(own_case or names[0])
    draws = read_draws(case, args.draws, rename=dict(pair.split("=") for pair in args.rename))
    result: Result = check_draws(case, draws, seed=args.seed or 0, **limits)
    words = ["exactzoo", "check", names[0], "--draws", *map(str, args.draws), *own_data.words(args)]
    words += [f"--rename={pair}" for pair in args.rename]
    words += [f"{flag(key)}={value}" for key, value in limits.items()]
    result = replace(
        result, command=shlex.join(words), library=", ".join(path.name for path in args.draws)
    )
    print(result, end="\n\n")
    done = Results([result])
    if args.json:
        done.save(args.json)
    return done
