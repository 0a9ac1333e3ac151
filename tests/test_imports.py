"""The order of the layers, and what must stay quick to import."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
#: Each layer of `comparisons` imports only those before it.
LAYERS = [
    *("common", "stats", "draws", "targets", "cases", "results", "samplers"),
    *("diagnosis", "checks", "runs", "report", "lessons", "cli"),
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in ("analytic", "models", "comparisons")
    for path in sorted((ROOT / folder).rglob("*.py*"))
    if path.suffix in (".py", ".pyi")
}


def imports(path):
    """Wherever they stand, so lazy ones too. The project's modules go by their dotted names."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) - node.level + 1], *filter(None, [node.module])]
            for alias in node.names:
                whole = ".".join([*base, alias.name])
                yield whole if whole in MODULES else ".".join(base)


GRAPH = {name: set(imports(path)) - sys.stdlib_module_names for name, path in MODULES.items()}


@pytest.mark.parametrize(
    ("folder", "allowed"),
    [
        ("analytic", ("numpy", "scipy", "analytic")),
        ("analytic.core", ("numpy", "scipy", "analytic.core")),
        ("models", ("numpy", "scipy", "pymc", "pytensor", "models")),
        (
            "comparisons.stats",
            ("numpy", "scipy", "arviz_stats", "comparisons.stats", "comparisons.common"),
        ),
    ],
)
def test_folders_import_only_what_they_may(folder, allowed):
    found = {used for name in GRAPH if name.startswith(folder) for used in GRAPH[name]}
    assert found
    assert {name for name in found if not name.startswith(allowed)} == set()


def test_each_layer_imports_only_earlier_ones():
    def rank(name):
        _, _, inside = name.partition(".")
        return len(LAYERS) if inside in ("", "__main__") else LAYERS.index(inside.split(".")[0])

    ours = [name for name in GRAPH if name.startswith("comparisons")]
    edges = [(name, used) for name in ours for used in GRAPH[name] if used in ours]
    assert len(edges) > 100
    assert [(name, used) for name, used in edges if rank(used) > rank(name)] == []
    assert not any("exactzoo" in GRAPH[name] for name in GRAPH)  # which would hide an edge


def test_no_module_is_in_a_cycle():
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) >= set(MODULES)


def test_cases_stays_a_function_beside_the_folder_of_that_name(tmp_path):
    code = (
        "from exactzoo.comparisons.cases.catalogue import ENTRIES;"
        "from exactzoo.comparisons import cases; assert cases() == list(ENTRIES)"
    )
    assert "scipy" not in loaded(code, tmp_path)


def loaded(code, cwd):
    script = f"{code}\nimport sys; print('MODULES', *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=cwd
    )
    return set(done.stdout.partition("MODULES")[2].split())


def test_listing_loads_no_heavy_library(tmp_path):
    modules = loaded("from exactzoo.comparisons.cli import main; main(['list'])", tmp_path)
    assert "exactzoo.comparisons.cases.catalogue" in modules
    assert not modules & {"scipy", "pandas", "pymc", "matplotlib", "jax", "emcee", "nutpie"}


def test_checking_a_csv_needs_no_pymc_and_ignores_a_local_models_file(tmp_path):
    (tmp_path / "models.py").write_text("raise RuntimeError('not ours')")
    code = (
        "from exactzoo.comparisons.cli import main; main(['export', 'coin', 'out']);"
        "assert main(['check', 'coin', '--draws', 'out/exact_draws.csv']) in (0, 3)"
    )
    assert not loaded(code, tmp_path) & {"pymc", "pytensor", "models"}
