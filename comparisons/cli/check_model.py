"""`exactzoo check-model`."""

import argparse
import inspect
from typing import Any

from ..common.names import load
from . import outputs, own_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("case", metavar="CASE")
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
    model = load(
        f"{args.model}:model" if args.model.endswith(".py") or ":" not in args.model else args.model
    )
    result = check_model(chosen, _build(model, chosen) if inspect.isfunction(model) else model)
    print(result)
    return outputs.exit_code([result])


def _build(function: Any, case: Any) -> Any:
    offered = case.arguments | {"case": case}
    wanted = inspect.signature(function).parameters
    try:
        return function(**{name: value for name, value in offered.items() if name in wanted})
    except Exception as error:
        raise ValueError(
            f"{function.__name__} raised {type(error).__name__}: {error}. "
            f"It may take any of: {', '.join(offered)}"
        ) from None
