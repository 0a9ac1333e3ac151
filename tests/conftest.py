import os
import sys
from pathlib import Path

import pytest

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # the tests run side by side
    os.environ.setdefault(name, "1")

ROOT = Path(__file__).parents[1]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take minutes")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        items[:] = [item for item in items if "slow" not in item.keywords]


@pytest.fixture(scope="session")
def reference():
    """Other people's data, which is not part of this repository."""
    folder = Path(os.environ.get("EXACTZOO_REFERENCE", ROOT.parent / "shared" / "reference"))
    if not folder.is_dir():
        pytest.skip(
            "set EXACTZOO_REFERENCE to a folder with the NIST, CmdStan and posteriordb data"
        )
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its exit code and all that it printed."""
    from exactzoo.comparisons.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # loading a user's module adds its folder

    def run(*words):
        code = main([str(word) for word in words])
        return code, "".join(capsys.readouterr())

    yield run
    sys.modules.pop("mine", None)
