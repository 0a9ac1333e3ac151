"""A check owes nothing to earlier ones, and leaves the process as it found it."""

import logging
import os
import subprocess
import sys
import threading
import warnings

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_array_equal
from pymc.step_methods.hmc.quadpotential import QuadPotentialDiagAdapt

from exactzoo.comparisons import case, check_sampler, sampler_names
from exactzoo.comparisons.common.names import load
from exactzoo.comparisons.common.quiet import quiet
from exactzoo.comparisons.draws.from_memory import as_draws
from exactzoo.comparisons.samplers.adapters.pymc_kernel import frozen
from exactzoo.comparisons.samplers.registry import resolve
from exactzoo.comparisons.samplers.state import fresh


def draws_by_seed(sampler, seeds, chains=4, **options):
    chosen, resolved = case("linear_regression"), resolve(sampler, options)
    resolved.adapter.prepare(chosen, **resolved.options)
    runs = [resolved.adapter.run(chains=chains, draws=20, seed=seed) for seed in seeds]
    return [as_draws(chosen.expected, run.draws).named["w"] for run in runs]


def assert_runs_are_apart(sampler, **options):
    first, other, again = draws_by_seed(sampler, [1, 2, 1], **options)
    assert_array_equal(first, again)
    assert (first != other).any()


def test_an_edited_proposal_is_run_anew():
    """As when a notebook cell is edited: the two classes have the same repr."""

    def draws(drift):
        class Proposal:
            def __init__(self, scale):
                self.scale = scale

            def __call__(self, rng):
                return 0.1 * rng.normal(size=self.scale.shape) + drift

        return draws_by_seed(pm.Metropolis, [1], proposal_dist=Proposal, tune=0)[0]

    assert (draws(0) != draws(0.05)).any()


def test_an_edited_file_is_run_anew(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    path = tmp_path / "edited.py"
    for value in (1, 2):
        path.write_text(f"value = {value}")
        os.utime(path, (0, 0))
        assert load(f"{path}:value") == value


def test_once_lasts_for_one_check():
    coin, built = case("coin"), []

    def sampler(chosen, *, chains, draws, seed):
        chosen.once("mine", lambda: built.append(chosen.target))
        return chosen.exact.sample((chains, draws), seed)

    for _ in range(2):
        check_sampler(coin, sampler, seed=1, replicates=2)
    assert built == [coin.target] * 2


class Shrinking(pm.Metropolis):
    """Its own tuning is no part of `sampling_state`."""

    factor = 1.0

    def astep(self, q):
        self.factor *= 0.999
        self.scaling = np.array([0.1 * self.factor])
        return super().astep(q)


@pytest.mark.parametrize("step", [Shrinking, pm.DEMetropolisZ])
def test_a_steps_state_ends_with_its_run(step):
    assert_runs_are_apart(step, tune=20, predictive=False)


def test_options_are_left_as_they_were():
    potential = QuadPotentialDiagAdapt(3, np.zeros(3), np.ones(3), 10)
    assert_runs_are_apart(pm.NUTS, potential=potential, tune=150, chains=1, predictive=False)
    assert_array_equal(potential.velocity(np.ones(3)), 1)


def test_a_moves_state_ends_with_its_run():
    move = pytest.importorskip("emcee").moves.GaussianMove(0.01, mode="sequential")
    assert_runs_are_apart("emcee", moves=move, tune=0)


@pytest.mark.slow
def test_nutpies_runs_are_apart():
    pytest.importorskip("nutpie")
    assert_runs_are_apart("nutpie")


def test_a_generator_among_the_options_does_not_repeat():
    options = {"rng": np.random.default_rng(0)}
    first, other, again = (fresh(options, seed)["rng"].random() for seed in (1, 2, 1))
    assert first == again != other


def test_options_that_cannot_be_copied_are_refused():
    with pytest.raises(ValueError, match="copy of the options"):
        fresh({"lock": threading.Lock()}, 1)


@pytest.mark.parametrize("method", [Shrinking, pm.DEMetropolisZ, pm.NUTS])
def test_a_step_instance_gives_the_same_kernel_twice(method):
    chosen = case("gaussian_mean")
    with chosen.model():
        step = method()

    def moved():
        rng = np.random.default_rng(1)
        return frozen(step, chosen, rng)(np.zeros((50, 1)), chosen.target, rng)

    assert_array_equal(moved(), moved())
    assert step.tune


def test_an_abandoned_thread_silences_no_one_else(caplog):
    inside, release = threading.Event(), threading.Event()
    logger = logging.getLogger("pymc.sampling")

    def hang():
        with quiet():
            logger.warning("theirs")
            warnings.warn("theirs", stacklevel=1)
            inside.set()
            release.wait()

    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        thread = threading.Thread(target=hang, daemon=True)
        thread.start()
        inside.wait()
        logger.warning("ours")
        warnings.warn("ours", stacklevel=1)
        warnings.filterwarnings("error", "set meanwhile")
        release.set()
        thread.join()
        assert warnings.filters[0][0] == "error"
    assert [str(each.message) for each in shown] == caplog.messages == ["ours"]


#: Eight whole runs of these would take minutes. test_adapters.py watches their global generator.
NESTED = ["dynesty", "ultranest", "nautilus"]
UNCHANGED = """
import importlib.util, logging, os, sys, warnings
import jax, numpy as np, pymc
from exactzoo.comparisons import case
from exactzoo.comparisons.samplers.registry import resolve

def settings():
    logger = logging.getLogger("pymc")
    return {
        "precision": jax.config.jax_enable_x64,
        "flags": os.environ.get("XLA_FLAGS"),
        "logging": (logger.level, [list(handler.filters) for handler in logger.handlers]),
        "warnings": list(warnings.filters),
        "seed": repr(np.random.get_state()),
    }

wide, *names = sys.argv[1:]
jax.config.update("jax_enable_x64", wide == "True")
chosen, samplers = case("linear_regression"), [resolve(name, {}) for name in names]
# These libraries add warning filters of their own as they are imported, which PyTensor does late.
pymc.draw(pymc.Normal.dist())
if importlib.util.find_spec("numpyro"):
    import numpyro
before = settings()
chosen.target.logp(jax.numpy.zeros(chosen.target.dim))
for sampler in samplers:
    sampler.adapter.prepare(chosen, **sampler.options)
    run = sampler.adapter.run(chains=8, draws=100, seed=1)
    if run.kernel:
        x = run.kernel(np.zeros((8, 3)), chosen.target, np.random.default_rng(1))
        assert x.dtype == np.float64
changed = {key: now for key, now in settings().items() if now != before[key]}
assert not changed, changed
"""


@pytest.mark.parametrize(
    ("wide", "names"),
    [
        (False, ["pymc-slice"]),
        pytest.param(True, ["numpyro-nuts"], marks=pytest.mark.slow),
        pytest.param(
            False, [name for name in sampler_names() if name not in NESTED], marks=pytest.mark.slow
        ),
    ],
)
def test_global_settings_are_unchanged(wide, names, tmp_path):
    pytest.importorskip("jax")
    names = [name for name in names if name in sampler_names(installed=True)]
    command = [sys.executable, "-c", UNCHANGED, str(wide), *names]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
