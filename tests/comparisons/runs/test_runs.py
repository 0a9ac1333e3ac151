"""The command line's runs: workers, saving and resuming."""

import json
import os
import subprocess
import sys
import time

import pytest

from exactzoo.comparisons import load_results
from exactzoo.comparisons.common import output
from exactzoo.comparisons.common.names import load

SAMPLERS = """
import os, pathlib, time

def good(case, *, chains, draws, seed, scale=1):
    return {k: scale * x for k, x in case.exact.sample((chains, draws), seed).items()}

def crash(case, **_):
    os._exit(7)

def hang(case, **_):
    time.sleep(60)

def holds_the_lock(case, **_):
    return 10 ** 10**9

def gated(case, **arguments):
    with open("calls", "a") as file:
        print(case.name, file=file)
    while case.name == "coin" and not os.path.exists("go"):
        time.sleep(0.1)
    return good(case, **arguments)

def dies_once(case, **arguments):
    if not os.path.exists(flag := pathlib.Path(__file__).with_name("died")):
        flag.touch()
        os._exit(9)
    return good(case, **arguments)
"""


@pytest.fixture(autouse=True)
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(SAMPLERS)


def cells(path):
    return {(r.case, r.sampler): r for r in load_results(path).results}


@pytest.mark.slow
def test_each_verdict_its_exit_code_and_the_same_numbers_in_any_order(cli):
    samplers = ["mine:crash", "mine:good,scale=0.8", "mine:hang", "mine:good"]
    words = [f"--sampler={name}" for name in samplers]
    code, _ = cli(
        "check",
        "coin",
        *words,
        "--max-seconds=20",
        "--seed=1",
        "--jobs=2",
        "--json=a.json",
        "--junit=a.xml",
    )
    first = cells("a.json")
    assert (code, [r.verdict for r in first.values()]) == (1, ["error", "fail", "error", "pass"])
    assert "exit code 7" in first["coin", "mine:crash"].message

    good = first["coin", "mine:good"]
    assert cli(*good.command.split()[1:], "dice", "--jobs=1", "--json=b.json")[0] == 0
    assert cells("b.json")["coin", "mine:good"].variables == good.variables


@pytest.mark.slow
def test_a_hang_that_holds_the_interpreter_costs_one_cell(cli):
    words = ["--sampler=mine:holds_the_lock", "--sampler=mine:good", "--max-seconds=3"]
    cli("check", "coin", *words, "--jobs=1", "--json=a.json")
    hung, good = cells("a.json").values()
    assert (hung.verdict, good.verdict, "ran out of time" in hung.message) == (
        "error",
        "pass",
        True,
    )


@pytest.mark.slow
def test_a_killed_run_resumes_with_the_rest(cli, tmp_path):
    words = [
        "check",
        "gaussian_mean",
        "coin",
        "--sampler=mine:gated",
        "--jobs=1",
        "--json=run.json",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "exactzoo.comparisons", *words], stdout=subprocess.DEVNULL
    ) as process:
        while not (tmp_path / "run.json").exists() and process.poll() is None:
            time.sleep(0.1)
        process.kill()
    before = (tmp_path / "run.json").read_text()
    assert [r["case"] for r in json.loads(before)["results"]] == ["gaussian_mean"]

    code, printed = cli(*words, "--tolerance=0.2")
    assert (code, "other settings" in printed) == (2, True)
    assert (tmp_path / "run.json").read_text() == before

    calls = (tmp_path / "calls").read_text().count("gaussian_mean")
    (tmp_path / "go").touch()
    assert cli(*words)[0] == 0
    assert load_results("run.json").complete
    assert len(cells("run.json")) == 2
    assert (tmp_path / "calls").read_text().count("gaussian_mean") == calls


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "out" / "run.json"
    path.parent.mkdir()
    output.write(path, "old")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        output.write(path, "new")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker(cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster:
        sampler = f"{tmp_path / 'mine.py'}:dies_once"
        code, _ = cli(
            "check",
            "coin",
            "dice",
            "--sampler",
            sampler,
            "--scheduler",
            cluster.scheduler_address,
            "--json=a.json",
        )
    assert (tmp_path / "died").exists()
    assert (code, [r.verdict for r in cells("a.json").values()]) == (0, ["pass", "pass"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("chek", "Did you mean 'check'"),
        ("check coins", "Did you mean 'coin'"),
        ("check --tag quik", "Did you mean 'quick'"),
        ("check --sampler nuts", "pymc-nuts"),
        ("check --seed x", "invalid int"),
        ("check --option tune", "KEY=VALUE"),
        ("check --json nowhere/a.json", "there is no folder"),
        ("check --html .", "it is a folder"),
        ("check --json mine.py --restart", "not a results file"),
        ("check --sampler mine:good --markdown mine.py", "would overwrite"),
        ("check --sampler exact --sampler mine:god", "Did you mean 'good'"),
        ("check --sampler elsewhere/mine.py:good", "no such file"),
        ("check --response y", "needs --data"),
        ("check coin --draws a.csv --html a.csv", "would overwrite"),
        ("check coin --draws a.csv --sampler exact", "does not apply"),
        ("check coin --draws a.csv", "a.csv: no such file"),
        ("check coin --sampler exact --tolerance -1", "tolerance must be positive"),
    ],
)
def test_bad_usage_is_one_line_and_exit_code_2(cli, words, message):
    code, printed = cli(*words.split())
    assert (code, printed.count("\n")) == (2, 1)
    assert message in printed


def test_two_files_with_one_name_are_different_samplers(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "code.py").write_text(f"name = {folder!r}")
    assert [load(f"{tmp_path / folder / 'code.py'}:name") for folder in "ab"] == ["a", "b"]


def test_list(cli):
    listing = json.loads(cli("list", "--json")[1])
    assert len(listing["cases"]) >= 36
    assert all(
        entry["name"] in cli("list")[1]
        for key in ("cases", "lessons")
        for entry in listing[key][:3]
    )
