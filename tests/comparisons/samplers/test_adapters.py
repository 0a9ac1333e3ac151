"""The adapters, against the real libraries."""

import numpy as np
import pymc as pm
import pytest
from common import sampler as prepared

from exactzoo.comparisons import (
    assert_passes,
    case,
    cases,
    check_draws,
    check_sampler,
    sampler_names,
)

APPROXIMATE = ["pymc-advi", "pymc-fullrank-advi", "blackjax-mclmc"]
#: With options that make a run short.
NESTED = {
    "dynesty": {"nlive": 100},
    "ultranest": {"min_num_live_points": 100, "min_ess": 100},
    "nautilus": {"n_live": 200, "n_networks": 0, "n_eff": 1000},
}
EXACT = [name for name in sampler_names() if name not in [*APPROXIMATE, *NESTED]]


def run(name, sampler, **options):
    if isinstance(sampler, str) and sampler not in sampler_names(installed=True):
        pytest.skip(f"{sampler} is not installed")
    return check_sampler(name, sampler, **{"seed": 1} | options)


@pytest.mark.parametrize("name", cases("lecture"))
def test_nuts_passes_the_lecture_cases(name):
    result = run(name, "pymc-nuts", tolerance=0.15, tune=300)
    assert_passes(result)
    assert result.library == f"pymc {pm.__version__} NUTS"
    assert result.variables[-1]["variable"].startswith("y_new")
    assert result.divergences is not None
    assert 0 < result.efficiency["ess_per_gradient"] < 1


@pytest.mark.parametrize("sampler", EXACT)
def test_each_exact_sampler_passes(sampler):
    assert_passes(run("gaussian_mean", sampler, tolerance=0.25))


@pytest.mark.parametrize("sampler", ["pymc-nuts", pm.Metropolis])
def test_the_same_seed_repeats(sampler):
    options = {"max_draws": 400, "tune": 100, "predictive": False}
    first = run("gaussian_mean", sampler, **options)
    assert run("gaussian_mean", sampler, seed=2, **options).variables != first.variables
    assert run("gaussian_mean", sampler, **options).variables == first.variables != []


def test_the_sampler_for_own_data_takes_any_units():
    X = np.column_stack([np.ones(8), np.arange(2001, 2009)])
    awkward = case("linear_regression", X=X, y=1e9 * np.arange(8), noise_sd=1e8, prior_cov=None)
    assert_passes(run(awkward, "pymc-nuts-preconditioned", tolerance=0.15))


def test_options_reach_the_sampler():
    loose, tight = (
        run("gaussian_mean", "pymc-nuts", max_draws=1200, tune=300, target_accept=a)
        for a in (0.6, 0.99)
    )
    assert tight.options["target_accept"] == 0.99
    cost = [r.efficiency["ess_per_draw"] / r.efficiency["ess_per_gradient"] for r in (loose, tight)]
    assert cost[1] > 1.5 * cost[0]


@pytest.mark.parametrize("sampler", ["pymc-nuts", "pymc-slice", "pymc-advi", "nutpie", "emcee"])
def test_a_discrete_variable_is_not_applicable(sampler):
    assert run("change_point", sampler).verdict == "not applicable"


@pytest.mark.slow
def test_mean_field_advi_has_its_known_error():
    """Its variances are 1/Aᵢᵢ. Many draws for each gradient keep the optimiser's own bias small."""
    regression = case("linear_regression")
    options = {"n": 15_000, "obj_n_mc": 40, "predictive": False}
    fit = prepared("pymc-advi", regression, **options)(chains=4, draws=2000, seed=1)
    known = 1 / np.linalg.norm(regression.exact.root, axis=0) / regression.exact.sd["w"] - 1
    finding = next(f for f in check_draws(regression, fit.draws).findings if f.kind == "sd")
    assert known.min() < -0.1
    assert finding.size == pytest.approx(known[int(finding.variable[2])], abs=0.04)


@pytest.mark.slow
def test_mclmc_runs_and_is_nearly_right():
    result = run("linear_regression", "blackjax-mclmc", max_draws=8000)
    table = result.to_dataframe()
    np.testing.assert_allclose(table["sd"], table["exact_sd"], rtol=0.25)


@pytest.mark.slow
def test_emcee_faults():
    if pytest.importorskip("emcee").__version__ != "3.1.6":
        pytest.skip("these faults are those of emcee 3.1.6")
    # The move's steps shrink with the posterior's scale, so it mixes sooner on a wider one.
    snooker = run(case("regression_five", noise_sd=4), "emcee", moves="DESnookerMove")
    assert (snooker.verdict, snooker.findings[0].kind) == ("fail", "sd")
    assert_passes(run("regression_five", "emcee", moves="StretchMove", tolerance=0.15))
    assert run("regression_five", "emcee", moves="GaussianMove").findings[0].kind == "shared"


@pytest.mark.slow
@pytest.mark.parametrize("name", cases("lecture"))
def test_nuts_passes_on_ten_seeds(name):
    assert [run(name, "pymc-nuts", seed=seed).verdict for seed in range(10)] == ["pass"] * 10


@pytest.mark.slow
def test_eight_schools():
    assert_passes(run("hierarchical_means", "pymc-nuts"))
    centred = run("eight_schools_centred", "numpyro-nuts")
    assert centred.cause != "bias"
    assert centred.verdict in ("fail", "inconclusive")
    assert "tau" in centred.message


@pytest.mark.slow
@pytest.mark.parametrize("name", cases("quick"))
def test_metropolis_takes_the_quick_set(name):
    assert_passes(run(name, "pymc-metropolis", tolerance=0.2))


def test_options_need_not_suit_the_run_that_compiles():
    starts = [{"theta": 0.0}] * 4
    assert run("gaussian_mean", "pymc-nuts", initvals=starts, max_draws=400, tune=50).draws == 400
    assert run("gaussian_mean", "pymc-nuts", init="mistyped").verdict == "error"


@pytest.mark.parametrize("sampler", NESTED)
@pytest.mark.slow
def test_a_nested_sampler_has_its_draws_and_evidence_bounded(sampler, capfd):
    """The budget is too small for a verdict on the evidence."""
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    result = run("ordered_means", sampler, tolerance=0.25, max_draws=12_000, **NESTED[sampler])
    assert result.verdict in ("pass", "inconclusive")
    assert result.bound < 0.25
    assert result.evidence["mean"] == pytest.approx(result.evidence["exact"], abs=0.5)
    assert capfd.readouterr() == ("", "")
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.parametrize("sampler", [*NESTED, "blackjax-smc"])
def test_an_improper_prior_is_not_applicable(sampler):
    assert run("regression_flat", sampler).verdict == "not applicable"


def test_pymc_s_smc_has_its_evidence_checked():
    found = run("coin", "pymc-smc", tolerance=0.25, predictive=False).evidence
    assert found["mean"] == pytest.approx(found["exact"], abs=0.2)


@pytest.mark.slow
def test_a_package_with_another_name_than_its_sampler(cli):
    words = ["check", "regression_flat", "--jobs=1", "--max-draws=100", "--json=run.json"]
    assert cli(*words, "--sampler=nautilus")[0] == 0


@pytest.mark.slow
def test_dynesty_passes_with_its_defaults():
    assert_passes(run("gaussian_mean", "dynesty"))
