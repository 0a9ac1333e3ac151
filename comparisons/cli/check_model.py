"""`exactzoo check-model`."""

import argparse

from ..cases.model_files import load_model
from . import outputs, own_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "case", metavar="CASE", help="a name, or the FILE.py[:NAME] of a model to solve"
    )
    parser.add_argument(
        "model",
        metavar="FILE.py[:NAME]",
        help="a pm.Model, or a function that makes one from the case or its arguments; "
        "NAME is `model` by default",
    )
    own_data.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ..cases.zoo import case
    from ..checks.model import check_model

    problem = own_data.problem(args, [args.case])
    chosen = problem.case if problem else case(args.case)
    result = check_model(chosen, load_model(args.model, chosen.arguments | {"case": chosen}))
    print(result)
    return outputs.exit_code([result])
