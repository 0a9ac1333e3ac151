"""Read a lesson's one source, and run it.

A lesson is Markdown with `$` mathematics. Its fenced Python blocks run in order, as a notebook's
cells do, and a block that ends in an expression shows that value. A word after `python` gives the
block a role:

    hidden      runs, but only its value is shown
    figure      runs, and its code is folded away
    exercise    the starter, which the student edits
    solution    an answer to the exercise
"""

import ast
import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib import resources
from typing import Any, NamedTuple

from ...common.quiet import quiet
from .course import LESSONS, folder

FENCE = re.compile(r"^```python *(\w*)\n(.*?)\n```$", re.MULTILINE | re.DOTALL)

SOURCES = (
    "Lecture A is Nando de Freitas's *Probabilistic linear prediction and maximum likelihood* "
    "(UBC, 2013). Lecture B is *Linear Regression by Maximum Likelihood, Maximum A Posteriori and "
    "Bayesian Learning* (2018), which follows sections 3.1 to 3.3 of Bishop's *Pattern Recognition "
    "and Machine Learning*."
)


class Block(NamedTuple):
    #: "text", "code" or one of the roles above.
    role: str
    source: str
    value: Any = None
    printed: str = ""


def title(name: str) -> str:
    return f"{list(LESSONS).index(name) + 1}. {LESSONS[name]}"


def asset(filename: str, package: str = __package__) -> str:
    return (resources.files(package) / filename).read_text(encoding="utf-8")


def read(name: str) -> list[Block]:
    def blocks(text: str, *rest: str) -> Iterator[Block]:
        if text.strip():
            yield Block("text", text.strip())
        if rest:
            yield Block(rest[0] or "code", rest[1])
            yield from blocks(*rest[2:])

    return list(blocks(*FENCE.split(asset("lesson.md", folder(name)))))


def source_of(name: str, role: str) -> str:
    return next(block.source for block in read(name) if block.role == role)


def run(name: str) -> Iterator[Block]:
    """The lesson's blocks, each with its value as soon as that is known."""
    namespace: dict[str, Any] = {}
    for block in read(name):
        value, printed = None, io.StringIO()
        if block.role in ("code", "hidden", "figure"):
            with quiet(), redirect_stdout(printed):
                value = execute(block.source, namespace, f"<lesson {name}>")
        yield block._replace(value=value, printed=printed.getvalue().rstrip())


def execute(source: str, namespace: dict[str, Any], filename: str) -> Any:
    """Run a cell, and return the value of its last line if that is an expression."""
    module = ast.parse(source, filename)
    last = module.body[-1] if module.body else None
    if isinstance(last, ast.Expr):
        module.body.pop()
    exec(compile(module, filename, "exec"), namespace)
    if isinstance(last, ast.Expr):
        return eval(compile(ast.Expression(last.value), filename, "eval"), namespace)
    return None


def marking_help(name: str) -> str:
    return (
        f"Write the starter to a file with `exactzoo learn {name} --exercise answer.py`, edit it, "
        f"and have it marked with `exactzoo learn {name} --mark answer.py`. To change and rerun "
        f"the whole lesson, use `exactzoo learn {name} --notebook {name}.ipynb`."
    )
