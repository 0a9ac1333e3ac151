"""The rules between the three folders, and what must stay quick to import."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def imports(folder):
    """Absolute top-level packages, and for relative imports the project's dotted names."""
    for path in (ROOT / folder).rglob("*.py"):
        package = path.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]
            elif isinstance(node, ast.ImportFrom):
                base = [*package[: len(package) - node.level + 1], *filter(None, [node.module])]
                yield from (".".join([*base, alias.name]) for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("analytic", ("numpy", "scipy", "analytic.")),
        ("models", ("numpy", "scipy", "pymc", "pytensor", "models.")),
        ("comparisons/stats", ("numpy", "scipy", "comparisons.stats.", "analytic.arguments.")),
    ],
)
def test_folders_import_only_what_they_may(folder, allowed):
    found = set(imports(folder)) - sys.stdlib_module_names
    assert found
    assert {name for name in found if not name.startswith(allowed)} == set()


def loaded(code, cwd):
    script = f"{code}\nimport sys; print('MODULES', *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=cwd
    )
    return set(done.stdout.partition("MODULES")[2].split())


def test_listing_loads_no_heavy_library(tmp_path):
    modules = loaded("from exactzoo.comparisons.cli import main; main(['list'])", tmp_path)
    assert "exactzoo.comparisons.catalogue" in modules
    assert not modules & {"scipy", "pandas", "pymc", "matplotlib", "jax", "emcee", "nutpie"}


def test_checking_a_csv_needs_no_pymc_and_ignores_a_local_models_file(tmp_path):
    (tmp_path / "models.py").write_text("raise RuntimeError('not ours')")
    code = (
        "from exactzoo.comparisons.cli import main; main(['export', 'coin', 'out']);"
        "assert main(['check', 'coin', '--draws', 'out/exact_draws.csv']) in (0, 3)"
    )
    assert not loaded(code, tmp_path) & {"pymc", "pytensor", "models"}
