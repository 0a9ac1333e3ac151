"""`exactzoo export`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("case", metavar="CASE")
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument("--draws", type=int, default=4000, metavar="N", help="exact draws (4000)")
    parser.add_argument("--seed", type=int, default=0, metavar="N")


def run(args: argparse.Namespace) -> int:
    from ..cases.export import export

    print(*export(args.case, args.folder, draws=args.draws, seed=args.seed), sep="\n")
    return 0
