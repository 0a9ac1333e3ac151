"""Every lesson runs, agrees with itself, renders in each form, and marks its exercise."""

import argparse
import re
from functools import partial
from pathlib import Path

import nbformat
import pymc as pm
import pytensor
import pytest

from exactzoo import analytic
from exactzoo.comparisons.cli import learn
from exactzoo.comparisons.lessons import Agreement, mark
from exactzoo.comparisons.lessons.engine import formulas, script
from exactzoo.comparisons.lessons.engine.course import LESSONS
from exactzoo.comparisons.lessons.engine.exercises import exercise_of
from exactzoo.comparisons.lessons.engine.page import page
from exactzoo.comparisons.lessons.engine.terminal import show

ROOT = Path(__file__).parents[3]


@pytest.fixture(autouse=True)
def _uncompiled_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield


def command(line):
    parser = argparse.ArgumentParser()
    learn.add_arguments(parser)
    return learn.run(parser.parse_args(line.split()))


def marked(name, source):
    namespace = {}
    exec(source, namespace)
    return mark(name, namespace[exercise_of(name).FUNCTION])


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_runs_agrees_and_renders(name, capsys, monkeypatch):
    monkeypatch.setattr(pm, "sample", partial(pm.sample, draws=500, tune=300, nuts_sampler="pymc"))
    blocks = show(name, script.run(name))
    tables = [block.value for block in blocks if isinstance(block.value, Agreement)]
    assert tables
    assert all(table.rows and table for table in tables), tables
    text, html = capsys.readouterr().out, page({name: blocks})
    assert not re.search(r"\$|\\[a-z]{2}", text)
    for part in ("<math", "data:image/png", 'class="pair"', 'class="agreement"'):
        assert part in html
    assert not re.search(r'\$|\\[a-z]{2}|<script|(src|href)="(?!data:|#)', html)
    if name == "diagnostics":
        assert re.search(r"Without them: R-hat (1\.00|0\.99)\d, verdict fail", text)


def test_a_disagreement_shows_and_sets_the_exit_code(monkeypatch, capsys):
    monkeypatch.setattr(analytic, "ridge_penalty", lambda noise_sd, prior_sd: 1 / prior_sd**2)
    assert command("ridge") == 1
    assert "DIFFERS" in capsys.readouterr().out


@pytest.mark.parametrize("name", LESSONS)
def test_the_solution_passes_and_the_starter_does_not(name):
    assert marked(name, script.source_of(name, "solution"))
    assert not marked(name, script.source_of(name, "exercise"))


@pytest.mark.parametrize(
    ("name", "right", "wrong", "feedback"),
    [
        ("gaussian", ").T", ")", "z @ B.T"),
        ("gaussian", "return", "_ =", "returned nothing"),
        ("likelihood", "sigma=2", "sigma=4", "variance"),
        ("least-squares", "np.sqrt", "", "square root"),
        ("least-squares", "np.mean", "np.maen", "AttributeError on line"),
        ("coin", "beta=5", "beta=4", "prior differs"),
        ("estimators", "bias**2", "bias", "Square the bias"),
        ("ridge", "noise_sd / penalty", "1 / penalty", "prior differs"),
        ("sequential", "noise_sd**2", "noise_sd", "Square `noise_sd`"),
        ("prediction", "noise_sd**2 + ", "", "noise-free"),
        ("diagnostics", "< log_ratio", "< 2 * log_ratio", "too narrow"),
    ],
)
def test_a_usual_mistake_is_named(name, right, wrong, feedback):
    result = marked(name, script.source_of(name, "solution").replace(right, wrong))
    assert not result
    assert feedback in result.feedback


def test_notebook_runs_marks_itself_and_keeps_edits():
    for _ in range(2):
        assert command("least-squares --notebook a.ipynb") == 0
    notebook, namespace = nbformat.read("a.ipynb", 4), {}
    nbformat.validate(notebook)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    values = [script.execute(cell, namespace, "cell") for cell in cells]
    assert repr(values[-1]).startswith("Not yet")

    notebook.cells[0].source = "my notes"
    nbformat.write(notebook, "a.ipynb")
    with pytest.raises(ValueError, match="may hold your work"):
        command("least-squares --notebook a.ipynb")
    assert "my notes" in Path("a.ipynb").read_text(encoding="utf-8")


def test_exercise_from_the_command_line():
    assert command("5 --exercise a.py") == 0
    assert command("5 --mark a.py") == 1
    Path("a.py").write_text(script.source_of("estimators", "solution"))
    assert command("estimators --mark a.py") == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("con", "Did you mean 'coin'"),
        ("--html missing/a.html", "no folder"),
        ("coin --html .", "is a folder"),
        ("coin --html a.ipynb", "writes a page"),
        ("coin --html a --notebook a", "the same"),
        ("--notebook a.ipynb", "needs a lesson"),
        ("coin --mark a.py", "cannot read"),
    ],
)
def test_bad_usage_is_refused_before_a_lesson_runs(line, message, monkeypatch):
    monkeypatch.delattr(script, "run")
    with pytest.raises(ValueError, match=message):
        command(line)


def test_the_list_has_every_question(capsys):
    assert command("") == 0
    listed = capsys.readouterr().out
    assert all(question in listed for question in LESSONS.values())


def test_terminal_fractions_keep_their_meaning():
    assert formulas.unicode(r"\frac{a + b}{2\sigma^2}") == "(a + b)/(2σ²)"


def test_the_table_in_the_docs_names_real_things():
    lines = (ROOT / "docs/learn.md").read_text(encoding="utf-8").splitlines()
    rows = [line.split("|")[1:-1] for line in lines if re.match(r"\| \d+ \|", line)]
    assert [int(row[0]) for row in rows] == list(range(1, 18))
    files = (ROOT / "tests/analytic/lecture").glob("test_*.py")
    tests = "".join(file.read_text(encoding="utf-8") for file in files)
    for row in rows:
        functions, (lesson,) = (re.findall(r"`(.+?)`", cell) for cell in row[2:])
        assert set(functions) <= set(analytic.__all__)
        assert any(f"analytic.{name}(" in tests for name in functions)
        assert lesson in LESSONS
        code = "".join(block.source for block in script.read(lesson))
        assert any(f"analytic.{name}(" in code for name in functions)
