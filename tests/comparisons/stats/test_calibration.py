"""The studies of benchmarks/, as tests.

A count must stay under the limit that the nominal rate passes but for `FLUKE`. The slow tests have
so many runs that twice the nominal rate would exceed that limit nine times in ten.
"""

import chains
import numpy as np
import pytest
from scipy import stats

from exactzoo.comparisons.stats import features, long_run, sequential, significance, tally
from exactzoo.comparisons.stats.tests import TESTS, WILD

FLUKE = 1e-4
RATE = 0.05
RUNS = 800  # for the slow tests at that rate


def at_most(runs, rate):
    return stats.binom.isf(FLUKE, runs, rate)


def sizes(quick, slow):
    return pytest.mark.parametrize("runs", [quick, pytest.param(slow, marks=pytest.mark.slow)])


def kinds(some):
    return pytest.mark.parametrize("kind", some, ids=lambda kind: kind.__name__)


@pytest.mark.parametrize(("runs", "rate"), [(RUNS, RATE), (4200, 0.01)])
def test_the_slow_tests_would_catch_a_doubled_rate(runs, rate):
    assert stats.binom.sf(at_most(runs, rate), runs, 2 * rate) > 0.9


@sizes(40, RUNS)
@kinds(chains.KINDS)
def test_false_alarms_of_fixed_draws(kind, runs):
    rng, alarms, trusted = np.random.default_rng(1), 0, 0
    for d in np.resize([300] + [1] * 24 + [3] * 11 + [30] * 4, runs):
        seen = chains.assess(kind(rng, int(d)))
        alarms, trusted = alarms + bool(seen.alarms(RATE)), trusted + seen.trusted
    assert alarms <= at_most(runs, RATE)
    assert trusted > runs / 2  # otherwise the count above says nothing


@pytest.mark.slow
@kinds(chains.HIDDEN_SLOWNESS)
def test_false_alarms_of_a_sampler_however_slow(kind):
    rng = np.random.default_rng(7)
    outcomes = (chains.search(lambda n: kind(rng, 1, n), RATE, 0.15, 40_000) for _ in range(RUNS))
    assert sum(outcome.verdict == "fail" for outcome in outcomes) <= at_most(RUNS, RATE)


@pytest.mark.slow
def test_false_alarms_of_a_kernel_that_rarely_reaches_the_tails():
    from exactzoo.comparisons import check_kernel

    normal, options = chains.standard_normal(1), {"false_alarm_rate": RATE, "tolerance": 0.2}
    results = (
        check_kernel(normal, chains.light_proposals_kernel, seed=s, **options) for s in range(RUNS)
    )
    assert sum(result.verdict == "fail" for result in results) <= at_most(RUNS, RATE)


def faulty(rng, n, d, kind, size):
    return chains.distorted(chains.independent(rng, d, n // 4), kind, size, rng)


@sizes(20, 300)
@pytest.mark.parametrize(
    ("kind", "size", "d", "multiple"),
    [
        *[("mean", 0.1, 3, 2), ("sd", 0.05, 3, 2), ("sd", -0.05, 3, 2), ("correlation", 0.1, 3, 2)],
        *[("sd", 0.2, 30, 6), ("correlation", 0.3, 30, 6)],
    ],
)
def test_power_at_a_multiple_of_the_limit(kind, size, d, multiple, runs):
    rng, n = np.random.default_rng(2), round(multiple * (10.4 if kind == "sd" else 20.9) / size**2)
    missed = sum(not chains.assess(faulty(rng, n, d, kind, size)).alarms(1e-3) for _ in range(runs))
    assert missed <= at_most(runs, 0.1)


@sizes(90, 4200)
def test_an_error_of_the_tolerance_does_not_pass(runs):
    """Alarms are ignored, so that this tests the bound alone."""
    rng, passes = np.random.default_rng(3), 0
    faults = [("mean", 0.25), ("sd", 0.25), ("sd", -0.25)]
    for i in range(runs):
        n, d = (300, 600, 1200)[i // 3 % 3], (1, 3)[i % 2]
        seen = chains.assess(faulty(rng, n, d, *faults[i % 3]))
        passes += seen.trusted and seen.bound() < 0.25
    assert passes <= at_most(runs, 0.01)
    assert chains.assess(chains.independent(rng, 3)).bound() < 0.25


@pytest.mark.slow
def test_exact_draws_are_hardly_ever_undecided():
    rng = np.random.default_rng(8)
    samples = (
        chains.Sample(chains.assess(chains.independent(rng, 3)).evidence) for _ in range(3000)
    )
    verdicts = [sequential.decide(sample, 1e-3, 0.25).verdict for sample in samples]
    assert verdicts.count("inconclusive") <= at_most(3000, 0.001)


@pytest.mark.parametrize("rho", [-0.5, 0, 0.5, 0.95])
def test_autocorrelation_time_of_a_known_process(rho):
    found = tally.of(chains.autoregressive(np.random.default_rng(4), (4, 20_000, 40), rho))
    assert np.median(found.n / found.ess) == pytest.approx((1 + rho) / (1 - rho), rel=0.15)


def test_the_estimator_agrees_with_arviz():
    from arviz_stats.base import array_stats

    x = chains.autoregressive(np.random.default_rng(9), (4, 500, 30), 0.8)
    centred = x - x.mean((0, 1))
    ours = 2000**2 * x.var((0, 1)) / long_run.initial_sequence(centred, np.ones((4, 500))).value
    theirs = array_stats.ess(np.moveaxis(x, 2, 0), method="mean")
    assert np.median(ours / theirs) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("name", [name for name, test in TESTS.items() if test.of_draw])
def test_features_have_their_stated_moments(name):
    z = np.random.default_rng(5).standard_normal((100_000, 3), np.float32)
    values = TESTS[name].of_draw(z).astype(float)
    for power, exact in enumerate([0, 1, TESTS[name].skewness(3)], 1):
        powers = np.prod([values] * power, axis=0)
        errors = powers.std(0) / np.sqrt(len(z))
        assert np.all(np.abs(powers.mean(0) - exact) < 6 * errors)


@pytest.mark.parametrize("name", [name for name, test in TESTS.items() if test.of_run])
def test_features_of_a_whole_run_score_as_a_standard_normal(name):
    rng = np.random.default_rng(10)
    scores = [
        chains.assess(chains.independent(rng, 8, 100)).signals[name].scores[0] for _ in range(100)
    ]
    assert abs(np.mean(scores)) < 0.5
    assert 0.55 < np.std(scores) < 1.3


def test_no_pair_is_a_feature_twice():
    for d in (1, 2, 16, 17, 300):
        pairs = list(zip(*features.pair_indices(d), strict=True))
        assert len(set(pairs)) == len(pairs) <= d + features.PRODUCTS


def test_the_weighted_chi_square_tail():
    assert significance.spiked_chi2(25, 6, 1) == pytest.approx(stats.chi2.sf(25, 6), rel=1e-3)
    rng = np.random.default_rng(6)
    simulated = np.mean(3 * rng.chisquare(1, 10**6) + 0.6 * rng.chisquare(5, 10**6) > 20)
    assert significance.spiked_chi2(20, 6, 3) == pytest.approx(simulated, rel=0.05)


def test_the_error_budget_adds_up():
    assert sum(test.share for test in TESTS.values()) + WILD == pytest.approx(1)
    assert sum(map(sequential.share, range(1, 10**5))) == pytest.approx(1, abs=1e-4)
