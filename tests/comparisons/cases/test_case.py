import pickle

import pymc as pm
from numpy.testing import assert_array_equal

from exactzoo import analytic, comparisons


def model(prior_sd=3.0):
    with pm.Model() as built:
        pm.Normal("y", pm.Normal("theta", 0, prior_sd), 2, observed=[1.0, 4.0])
    return built


def test_a_case_needs_no_family(tmp_path):
    exact = analytic.gaussian_mean([1, 4], noise_sd=2, prior_mean=0, prior_sd=3)
    case = comparisons.Case("mine", exact, model)
    assert comparisons.check_sampler(case, "exact", seed=1)
    assert comparisons.check_sampler(case, "correct-acceptance", seed=1, tolerance=0.2)
    assert comparisons.check_model(case, model())
    assert comparisons.check_model(case, model(9.0)).verdict == "fail"
    assert [path.name for path in comparisons.export(case, tmp_path)] == [
        "exact.json",
        "exact_draws.csv",
    ]


def test_a_case_on_own_data_reaches_another_process():
    case = comparisons.case("coin", flips=[1, 1, 0], alpha=2, beta=3, n_new=4)
    again = pickle.loads(pickle.dumps(case))
    assert (again.exact.a, again.exact.b) == (4, 4)
    assert_array_equal(again.predictive.mean, [2])
