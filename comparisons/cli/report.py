"""`exactzoo report`."""

import argparse
from pathlib import Path

from ..results.file import load_results
from . import outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    outputs.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Without a baseline, making the report is the whole job, so the verdicts set no exit code."""
    baseline = outputs.prepare(args, [args.results])
    code = outputs.finish(args, load_results(args.results), baseline)
    return code if baseline else 0
