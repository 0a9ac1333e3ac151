"""Run the manual's examples, page by page, in an empty folder.

A block with title="NAME" is written to that file. Python blocks share one namespace.
"""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    pattern = r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$'
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def with_language(language):
    pages = [page for page in PAGES if any(block[0] == language for block in blocks(page))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def follow(page, run_command=None):
    namespace = {}
    for language, title, text in blocks(page):
        if title:
            Path(title).write_text(text, encoding="utf-8")
        if title.startswith("test_"):
            subprocess.run([sys.executable, "-m", "pytest", "-q", title], check=True)
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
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


def test_the_catalogue_is_current():
    generated = runpy.run_path(str(ROOT / "docs" / "make_catalogue.py"))["catalogue"]()
    assert (ROOT / "docs" / "catalogue.md").read_text(encoding="utf-8") == generated


def test_links_lead_somewhere():
    links = [
        page.parent / link
        for page in PAGES
        for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []
