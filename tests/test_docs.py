"""Run the manual's examples, page by page, in an empty folder.

A block with title="NAME" is written to that file. Python blocks share one namespace. A text
block that comes straight after one shows its output, and the first line of that must be printed.
"""

import contextlib
import io
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LONG = {"validate.md"}  # its examples start pytest itself


def blocks(page):
    pattern = r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$'
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def with_language(language):
    pages = [page for page in PAGES if any(block[0] == language for block in blocks(page))]
    marked = [
        pytest.param(p, marks=[pytest.mark.slow] * (p.name in LONG), id=p.name) for p in pages
    ]
    return pytest.mark.parametrize("page", marked)


def follow(page, run_command=None):
    namespace, printed = {}, None
    for language, title, text in blocks(page):
        if language == "text" and printed:
            assert text.splitlines()[0] in printed
        printed = None
        if title:
            Path(title).write_text(text, encoding="utf-8")
        if title.startswith("test_"):
            subprocess.run([sys.executable, "-m", "pytest", "-q", title], check=True)
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(text, page.name, "exec"), namespace)
            printed = output.getvalue()
        elif language == "sh" and run_command:
            for line in re.findall(r"^exactzoo (.*)", text.replace("\\\n", ""), re.MULTILINE):
                run_command(shlex.split(line, comments=True))


@with_language("python")
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(page)


@pytest.mark.slow
@with_language("sh")
def test_command_examples(page, cli):
    def run(words):
        if "--scheduler" in words:
            return  # test_runs.py starts a cluster for this
        few = ["--max-draws=800"] if words[0] == "check" and "--draws" not in words else []
        code, printed = cli(*words, *few)
        assert code != 2, printed
        assert not re.search("^ERROR", printed, re.MULTILINE), printed

    follow(page, run)


@pytest.mark.parametrize("name", ["catalogue", "reference"])
def test_generated_pages_are_current(name):
    generated = runpy.run_path(str(ROOT / "docs" / f"make_{name}.py"))[name]()
    written = (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")
    assert written == generated, f"run python docs/make_{name}.py"


def without_code(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def links(page):
    """The file and the anchor of each link that stays in the repository."""
    found = re.findall(r"\]\(([\w./-]*)(?:#([^)\s]+))?\)", without_code(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", without_code(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path, at) for path, at in links(page) if at and at not in anchors(path)] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert {page.resolve() for page in others} <= {path for path, _ in links(readme)}
