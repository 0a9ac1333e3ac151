import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import signal

from exactzoo.comparisons import Run, assert_passes, check_calibration

SD = (1 / 9 + 2 / 4) ** -0.5


@pytest.fixture(scope="module")
def model():
    with pm.Model() as built:
        pm.Normal("y", pm.Normal("theta", 0.6, 3), 2, observed=pm.Data("held", [1.0, 2.5]))
    return built


def conjugate(case, *, chains, draws, seed, width=1.0, shift=0.0, pull=1.0, rho=0.0):
    mean = 0.6 + pull * SD**2 * (case.arguments["held"] - 0.6).sum() / 4
    noise = np.random.default_rng(seed).normal(size=(chains, draws))
    noise[:, 1:] *= (1 - rho**2) ** 0.5
    return {"theta": mean + SD * (shift + width * signal.lfilter([1], [1, -rho], noise))}


def check(model, sampler=conjugate, **options):
    return check_calibration(model, sampler, seed=1, false_alarm_rate=1e-7, **options)


@pytest.mark.parametrize("rho", [0, 0.95])
def test_a_right_sampler_passes_however_slow(model, rho):
    result = check(model, rho=rho, tolerance=0.35)
    assert_passes(result)
    assert result.bound < 0.35
    assert result.plot().axes
    assert model["held"].get_value().tolist() == [1, 2.5]


@pytest.mark.parametrize(
    ("fault", "kind", "size"),
    [({"width": 0.6}, "sd", -0.4), ({"shift": 0.6}, "mean", 0.6), ({"pull": 0.65}, "lean", -0.6)],
)
def test_faults_fail_with_their_size(model, fault, kind, size):
    result = check(model, **fault)
    found = [f.size for f in result.findings if f.kind == kind]
    assert result.verdict == "fail"
    assert all(np.sign(each) == np.sign(size) for each in found)
    assert found or kind == "lean"  # the log likelihood may show that one first


def test_a_sampler_that_ignores_the_data_fails(model):
    result = check(model, pull=0, width=3 / SD)
    assert result.verdict == "fail"
    assert result.findings[0].variable == "the log likelihood"


def test_a_chain_that_never_moves_is_no_pass(model):
    assert check(model, width=0, max_fits=20).verdict == "inconclusive"


def test_the_model_and_the_target_hold_each_data_set_and_predictors_stay():
    with pm.Model() as lagged:
        series = pm.Data("series", np.array([0.5, 1.5, -1, 2]))
        pm.Normal("y", pm.Normal("rho", 0, 0.5) * series[:-1], 2, observed=series[1:])
    seen = []

    def weighted(case, *, chains, draws, seed):
        own = case.model()
        assert own["series"].get_value().tolist() == [0.5, 1.5, -1, 2]
        seen.append(own["y_simulated"].get_value())
        rho = np.random.default_rng(seed).normal(0, 0.5, (1, 800, 1))
        likelihood = case.target.log_likelihood(rho)
        assert np.ptp(likelihood + ((seen[-1] - rho * [0.5, 1.5, -1]) ** 2).sum(-1) / 8) < 1e-9
        return Run({"rho": rho[..., 0]}, log_weights=likelihood)

    assert_passes(check(lagged, weighted, tolerance=0.6))
    assert len(np.unique(seen, axis=0)) == len(seen)


@pytest.mark.slow
def test_a_wrong_simulator_is_blamed_on_the_model():
    with pm.Model() as slipped:
        pm.CustomDist(
            "y",
            pm.Normal("theta", 0.6, 3),
            logp=lambda y, mu: -((y - mu) ** 2) / 8,
            random=lambda mu, rng, size: rng.normal(mu, 4, size),
            observed=pm.Data("held", [1.0, 2.5]),
        )
    result = check(slipped)
    assert "The model is at fault" in result.message
    assert result.findings[0].kind == "simulator"


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: pm.Normal("y", pm.Flat("x"), observed=2), "x has a flat prior"),
        (lambda: pm.Potential("p", -(pm.Normal("x") ** 2)), "p is a Potential.*no observed"),
    ],
)
def test_a_model_that_is_not_generative_is_refused(build, words):
    with pm.Model() as built:
        build()
    with pytest.raises(ValueError, match=words):
        check(built)


def test_a_prior_that_overflows_and_a_sampler_that_crashes(model):
    with pm.Model() as vague:
        pm.Poisson("y", pt.exp(pm.Normal("theta", 500, 10)), observed=2)
    assert (check(vague).verdict, check(model, lambda case, **_: 1 / 0).verdict) == (
        "inconclusive",
        "error",
    )
    assert check(model, shift=np.nan).findings[0].kind == "not finite"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sampler", "tolerance"), [("nutpie", 0.25), ("pymc-nuts", 0.9), ("exact", 0.9)]
)
def test_named_samplers_see_each_data_set(sampler, tolerance):
    with pm.Model() as counts:
        pm.Poisson("y", pm.Gamma("rate", 3, 0.5), observed=np.arange(30))
    assert_passes(check(counts, sampler, tolerance=tolerance))
