"""The tuned, frozen transitions that runs hand over."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from exactzoo.comparisons import assert_passes, case, check_kernel, sampler_names
from exactzoo.comparisons.samplers.adapters import pymc_kernel
from exactzoo.comparisons.samplers.gallery import FAULTS, kernels
from exactzoo.comparisons.samplers.registry import resolve

WITHOUT = ["nutpie", "pymc-smc", "pymc-advi", "pymc-fullrank-advi", "exact"]
WITHOUT += ["blackjax-smc", "dynesty", "ultranest"]
WITH = [name for name in sampler_names() if name not in [*WITHOUT, "nautilus"]]
ENSEMBLES = ["emcee", "pymc-demetropolis", "correct-hastings"]
GALLERY = [name for name in FAULTS if hasattr(kernels, name.replace("-", "_"))]


def slow_unless(quick, names):
    return [pytest.param(n, marks=[] if n in quick else pytest.mark.slow) for n in names]


def new_run(chosen, name, chains=None, **options):
    if isinstance(name, str) and name not in sampler_names(installed=True, gallery=True):
        pytest.skip(f"{name} is not installed")
    sampler = resolve(name, options)
    sampler.adapter.prepare(chosen, **sampler.options)
    chains = chains or sampler.chains(chosen.target.dim)
    return sampler.adapter.run(chains=chains, draws=200, seed=1)


@cache
def run_of(name):
    return new_run(case("linear_regression"), name)


def exact_rows(chosen, n):
    return chosen.target.unconstrain(chosen.exact.sample(n, 0))


@pytest.mark.parametrize("name", slow_unless(["pymc-nuts", "numpyro-nuts", "emcee"], WITH))
def test_exact_draws_stay_exact(name):
    """MCLMC and DEMetropolis are only nearly exact, so the tolerance is loose."""
    result = check_kernel("linear_regression", run_of(name).kernel, seed=1, tolerance=0.3)
    assert_passes(result)


@pytest.mark.parametrize("name", [*WITH, "correct-hastings", "faulty-adaptation"])
def test_a_kernel_depends_only_on_its_rows_and_its_generator(name):
    regression, kernel = case("linear_regression"), run_of(name).kernel
    x = exact_rows(regression, 70)

    def moved(rows, seed):
        return kernel(rows.copy(), regression.target, np.random.default_rng(seed))

    first = moved(x, 1)
    assert first.shape == x.shape
    assert (first != x).any()
    for n in (1, 33):
        assert moved(x[:n] + 0.1, 3).shape == (n, 3)
    assert (moved(x, 2) != first).any()
    with ThreadPoolExecutor(1) as other:
        assert_array_equal(other.submit(moved, x, 1).result(), first)
    assert run_of(name).coupled == (name in ENSEMBLES)


@pytest.mark.parametrize("name", ENSEMBLES)
def test_ensembles_are_apart_and_leftover_rows_stay(name):
    regression, kernel = case("linear_regression"), run_of(name).kernel
    x = exact_rows(regression, 37)
    other = np.vstack([x[:16], x[16:] + 0.1])
    ends = [kernel(rows, regression.target, np.random.default_rng(1)) for rows in (x, other)]
    assert_array_equal(ends[0][32:], x[32:])
    assert_array_equal(ends[0][:16], ends[1][:16])


@pytest.mark.parametrize("name", slow_unless(["pymc-advi", "exact"], WITHOUT))
def test_some_samplers_have_no_kernel(name):
    run = new_run(case("gaussian_mean"), name, **({"n": 10} if "advi" in name else {}))
    assert run.kernel is None
    assert run.coupled == ("advi" in name)


def steps_behind(run, chosen, monkeypatch):
    """The step objects that a lazy kernel is built from."""
    found = []

    def record(steps, _):
        found.extend(steps)
        return lambda x, *_: x

    monkeypatch.setattr(pymc_kernel, "of_steps", record)
    run.kernel(exact_rows(chosen, 2), chosen.target, None)
    return found


@pytest.mark.parametrize("options", [{}, {"target_accept": 0.95, "init": "adapt_full"}])
def test_nuts_is_tuned_as_in_the_run(options, monkeypatch):
    regression = case("linear_regression")
    run = new_run(regression, "pymc-nuts", chains=2, tune=150, predictive=False, **options)
    (step,) = steps_behind(run, regression, monkeypatch)
    step_size = run.draws["sample_stats"]["step_size_bar"].values[0, -1]
    assert step.step_adapt.current(False) == pytest.approx(step_size)


def test_a_population_is_tuned_as_in_the_run(monkeypatch):
    regression = case("linear_regression")
    run = new_run(regression, "pymc-demetropolis", chains=6, tune=450, predictive=False)
    steps = steps_behind(run, regression, monkeypatch)
    scalings = run.draws["sample_stats"]["scaling"].values[:, -1]
    assert_allclose([step.scaling.mean() for step in steps], scalings)


def test_metropolis_keeps_a_discrete_variable_exact():
    chosen, rng = case("change_point"), np.random.default_rng(1)
    kernel = new_run(chosen, "pymc-metropolis", chains=1, predictive=False).kernel
    start = x = exact_rows(chosen, 1000)
    for _ in range(5):
        x = kernel(x, chosen.target, rng)
    z = chosen.exact.whiten(chosen.target.constrain(x), rng)
    assert (x != start).any(0).all()
    assert_allclose(z.mean(0), 0, atol=0.16)  # five standard errors
    assert_allclose(z.std(0), 1, atol=0.12)


class Counting(pm.Metropolis):
    """It moves to twice the number of its steps so far, which it keeps where PyMC does not look."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.own = {"counts": np.zeros(1), "log": []}

    def astep(self, q):
        self.own["counts"] += 1
        self.own["log"].append(q)
        moved, stats = super().astep(q)
        return moved._replace(
            data=0 * moved.data + self.own["counts"] + len(self.own["log"])
        ), stats


def test_a_steps_own_state_does_not_pass_from_row_to_row():
    chosen = case("gaussian_mean")
    kernel = new_run(chosen, Counting, chains=1, tune=0, predictive=False).kernel
    for _ in range(2):
        moved = kernel(exact_rows(chosen, 5), chosen.target, np.random.default_rng(1))
        assert_array_equal(moved, 2 * 201)


@pytest.mark.slow
def test_the_snooker_move_is_wrong():
    if pytest.importorskip("emcee").__version__ != "3.1.6":
        pytest.skip("this fault is that of emcee 3.1.6")
    wide = case("regression_five", noise_sd=4)
    kernel = new_run(wide, "emcee", moves="DESnookerMove", tune=0).kernel
    assert check_kernel(wide, kernel, seed=1).verdict == "fail"


@pytest.mark.parametrize("fault", slow_unless(["acceptance", "adaptation"], GALLERY))
def test_the_gallerys_kernels_keep_only_the_faults_of_a_transition(fault):
    chosen = case(FAULTS[fault].case)
    kernels = [new_run(chosen, f"{kind}-{fault}", 32).kernel for kind in ("faulty", "correct")]
    steps = 20 if fault == "one-coordinate" else None  # hundreds, in 100 dimensions, take minutes
    faulty, correct = (check_kernel(chosen, k, seed=1, steps=steps).verdict for k in kernels)
    # With shared randomness each row alone stays exact, so the transition is not shown wrong.
    others = {"warm-up": "pass", "adaptation": "pass", "shared-randomness": "inconclusive"}
    assert faulty == others.get(fault, "fail")
    assert correct == "pass"
