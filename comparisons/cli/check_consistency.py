"""`exactzoo check-consistency`."""

import argparse

from . import outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="FILE.py[:NAME]", help="a pm.Model, or a function that makes one"
    )
    parser.add_argument(
        "--seed", type=int, metavar="N", help="default: a fresh one, which is printed"
    )


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from ..cases.model_files import load_model
    from ..checks.consistency import check_consistency

    result = check_consistency(load_model(args.model), seed=args.seed)
    print(replace(result, case=args.model))
    return outputs.exit_code([result])
