"""A lesson in the terminal."""

import re
from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.padding import Padding
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from . import formulas, script
from .figures import Panels
from .listings import SideBySide
from .script import Block

PROSE_WIDTH = 100
TWO_COLUMNS = 160  # the least width at which code is shown side by side


def show(name: str, blocks: Iterable[Block]) -> list[Block]:
    """Print each block as it arrives, and return them all."""
    console, shown = Console(highlight=False), []
    console.print(Text(script.title(name), "bold underline"), end="\n\n")
    for block in blocks:
        for part in _parts(name, block, console.width):
            wide = isinstance(part, Table)
            console.print(part, width=None if wide else min(console.width, PROSE_WIDTH))
            console.print()
        shown.append(block)
    console.print(Markdown(script.SOURCES, style="dim"), width=min(console.width, PROSE_WIDTH))
    return shown


def _parts(name: str, block: Block, width: int) -> Iterator[RenderableType]:
    if block.role == "text":
        yield from _prose(block.source)
    elif block.role in ("code", "exercise"):
        yield Padding(_code(block.source), (0, 0, 0, 2), expand=False)
    if block.role == "exercise":
        yield Markdown(script.marking_help(name))

    if block.printed:
        yield Text(block.printed, "cyan")
    if isinstance(block.value, SideBySide):
        yield from _listings(block.value, width)
    elif isinstance(block.value, Panels):
        hint = f"To see it: exactzoo learn {name} --html {name}.html"
        yield Text(f"{block.value}\n{hint}", "italic")
    elif block.value is not None:
        yield Text(str(block.value), "cyan")


def _prose(source: str) -> Iterator[RenderableType]:
    def inline(formula: re.Match[str]) -> str:
        return re.sub(r"([*_\[\]<])", r"\\\1", formulas.unicode(formula[1]))

    for i, part in enumerate(source.split("$$")):
        if i % 2:
            yield Text("\n".join(f"    {formulas.unicode(p)}" for p in formulas.pieces(part)))
        elif part.strip():
            text = re.sub(r"\$([^$]+)\$", inline, part.strip())
            yield Markdown(re.sub(r"^## (.*)", r"**\1**", text, flags=re.MULTILINE))


def _listings(pair: SideBySide, width: int) -> Iterator[RenderableType]:
    columns = list(pair.columns.items())
    for group in [columns] if width >= TWO_COLUMNS else [[column] for column in columns]:
        table = Table(*(heading for heading, _ in group), box=None)
        table.add_row(*(_code(code) for _, code in group))
        yield table


def _code(source: str) -> Syntax:
    return Syntax(source, "python", theme="ansi_dark", word_wrap=True)
