"""`exactzoo learn`: read a lesson, take it away as a page or a notebook, and have it marked."""

import argparse
import io
import sys
from pathlib import Path

from ..common.output import require_writable, write
from ..lessons.engine import script
from ..lessons.engine.course import LESSONS, lesson_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "lesson", nargs="?", metavar="LESSON", help="a name or a number; leave it out for the list"
    )
    for option, text in {
        "--html": "write the lesson as an offline page; with no LESSON, all of them",
        "--notebook": "write the lesson as a Jupyter notebook",
        "--exercise": "write the exercise's starter as a Python file",
        "--mark": "mark the answer in this Python file",
    }.items():
        parser.add_argument(option, type=Path, metavar="FILE", help=text)


def run(args: argparse.Namespace) -> int:
    """1 for a wrong answer, or for a lesson whose two routes disagree; otherwise 0."""
    name = None if args.lesson is None else lesson_name(args.lesson)
    options = ("html", "notebook", "exercise", "mark")
    paths = {key: getattr(args, key) for key in options if getattr(args, key) is not None}
    _check(name, paths)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has Greek letters

    if name is None:
        return _write_page(list(LESSONS), args.html) if args.html else _list()
    if args.mark:
        return _mark(name, args.mark)
    if not paths:
        from ..lessons.engine.terminal import show

        return _exit_code({name: show(name, script.run(name))})
    _hand_out(name, args.notebook, args.exercise)
    return _write_page([name], args.html) if args.html else 0


def _check(name: str | None, paths: dict[str, Path]) -> None:
    for option, path in paths.items():
        if name is None and option != "html":
            raise ValueError(f"--{option} needs a lesson: exactzoo learn LESSON --{option} {path}")
        if option == "mark":
            if len(paths) > 1:
                raise ValueError("--mark writes nothing, so it takes no other option")
        else:
            require_writable(path)
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ValueError(f"--{' and --'.join(paths)} need a file each, but two are the same")
    if "html" in paths and paths["html"].suffix in (".ipynb", ".py"):
        raise ValueError(f"--html writes a page, so it will not write to {paths['html']}")


def _list() -> int:
    for number, (name, question) in enumerate(LESSONS.items(), 1):
        print(f"{number}  {name:<{max(map(len, LESSONS))}}  {question}")
    print(f"\nStart with:          exactzoo learn {next(iter(LESSONS))}")
    print("All, with figures:   exactzoo learn --html lessons.html")
    return 0


def _mark(name: str, path: Path) -> int:
    from ..lessons.engine.exercises import mark_file

    mark = mark_file(name, path)
    print(mark)
    return 0 if mark else 1


def _hand_out(name: str, notebook_path: Path | None, exercise_path: Path | None) -> None:
    """Write the files that a student edits, unless that would lose an edit."""
    files = {}
    if notebook_path:
        from ..lessons.engine.notebook import notebook

        files[notebook_path] = notebook(name), f"Open it with: jupyter lab {notebook_path}"
    if exercise_path:
        advice = f"Edit it, then run: exactzoo learn {name} --mark {exercise_path}"
        files[exercise_path] = script.source_of(name, "exercise") + "\n", advice
    for path, (text, _) in files.items():
        if path.is_file() and path.read_text(encoding="utf-8", errors="replace") not in ("", text):
            raise ValueError(f"{path} exists and may hold your work. Delete it, or use a new name.")
    for path, (text, advice) in files.items():
        write(path, text)
        print(f"Wrote {path}. {advice}")


def _write_page(names: list[str], path: Path) -> int:
    from ..lessons.engine.page import page

    lessons = {}
    for name in names:
        print(f"Running lesson {script.title(name)}", file=sys.stderr)
        lessons[name] = list(script.run(name))
    write(path, page(lessons))
    print(f"Wrote {path}")
    return _exit_code(lessons)


def _exit_code(lessons: dict[str, list[script.Block]]) -> int:
    from ..lessons.engine.agreement import Agreement

    differing = [
        name
        for name, blocks in lessons.items()
        if any(isinstance(block.value, Agreement) and not block.value for block in blocks)
    ]
    if differing:
        print(f"The two routes disagree in: {', '.join(differing)}", file=sys.stderr)
    return 1 if differing else 0
