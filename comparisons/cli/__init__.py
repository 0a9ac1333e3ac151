"""The `exactzoo` command. Each subcommand imports its libraries only when it runs."""

import argparse
import importlib.metadata
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..common.names import unknown
from . import check, check_consistency, check_model, export, learn, listing, report

COMMANDS = {
    "check": (check, "check samplers, or draws from files, against exact posteriors"),
    "list": (listing, "list the cases, samplers and lessons"),
    "check-model": (check_model, "mark your own PyMC model, with no sampling"),
    "check-consistency": (check_consistency, "check any PyMC model against itself"),
    "export": (export, "write a case for use in another language"),
    "report": (report, "make a report from saved results"),
    "learn": (learn, "read a lesson"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Exit codes: 0 pass, 1 fail or error, 2 bad input, 3 inconclusive, 130 interrupted."""
    argv = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="replace")
    try:
        return _dispatch(argv)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except MemoryError as error:
        detail = f" ({error})" if str(error) else ""
        print(f"exactzoo: error: it ran out of memory{detail}. Try less input.", file=sys.stderr)
        return 2
    except (ValueError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if getattr(error, "filename", None) else error  # type: ignore[union-attr]
        print(f"exactzoo: error: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interruption:
        print(f"exactzoo: interrupted. {interruption}".strip(), file=sys.stderr)
        return 130


def _dispatch(argv: list[str]) -> int:
    if argv and argv[0] in COMMANDS:
        module, summary = COMMANDS[argv[0]]
        parser = Parser(
            prog=f"exactzoo {argv[0]}",
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
        )
        module.add_arguments(parser)
        return int(module.run(parser.parse_intermixed_args(argv[1:])))
    if argv and not argv[0].startswith("-"):
        raise unknown("command", argv[0], COMMANDS)
    commands = "\n".join(f"  {name:<19}{summary}" for name, (_, summary) in COMMANDS.items())
    parser = Parser(
        prog="exactzoo",
        usage="exactzoo COMMAND [options]",
        description=f"Check samplers against exact posteriors.\n\ncommands:\n{commands}",
        epilog="exit codes: 0 pass, 1 fail or error, 2 bad usage or input, 3 inconclusive",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action="version", version=f"exactzoo {importlib.metadata.version('exactzoo')}"
    )
    parser.parse_args(argv)
    parser.print_help()
    return 2
