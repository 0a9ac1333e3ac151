"""Quick versions of the studies in benchmarks/. Each count is held to a binomial limit of 1e-6."""

import chains
import numpy as np
import pytest
from scipy import stats

from exactzoo.comparisons.stats import features, sequential, significance
from exactzoo.comparisons.stats.tally import sum_blocks
from exactzoo.comparisons.stats.tests import TESTS


def at_most(runs, rate):
    return stats.binom.isf(1e-6, runs, rate)


@pytest.mark.parametrize("kind", chains.KINDS, ids=lambda kind: kind.__name__)
def test_false_alarms(kind):
    rng = np.random.default_rng(1)
    seen = [chains.assess(kind(rng, d)) for d in [1] * 24 + [3] * 16 + [30] * 8 + [300] * 2]
    assert sum(bool(one.alarms(0.05)) for one in seen) <= at_most(50, 0.05)
    assert sum(one.trusted for one in seen) > 25  # otherwise the count above says nothing


def faulty(rng, n, d, kind, size):
    z = rng.standard_normal((4, n // 4, d))
    if kind == "mean":
        z[..., 0] += size
    elif kind == "sd":
        z[..., 0] *= 1 + size
    else:
        z[..., 1] = size * z[..., 0] + np.sqrt(1 - size**2) * z[..., 1]
    return z @ np.linalg.qr(rng.standard_normal((d, d)))[0]


@pytest.mark.parametrize(
    ("kind", "size"), [("mean", 0.1), ("sd", 0.07), ("sd", -0.07), ("correlation", 0.1)]
)
def test_power_at_twice_the_limit(kind, size):
    rng, n = np.random.default_rng(2), round(2 * (10.4 if kind == "sd" else 20.9) / size**2)
    missed = sum(not chains.assess(faulty(rng, n, 3, kind, size)).alarms(1e-3) for _ in range(40))
    assert missed <= at_most(40, 0.1)


@pytest.mark.parametrize(("kind", "size"), [("mean", 0.25), ("sd", 0.25), ("sd", -0.25)])
def test_an_error_of_the_tolerance_does_not_pass(kind, size):
    """Alarms are ignored, so that this tests the bound alone."""
    rng = np.random.default_rng(3)
    seen = [
        chains.assess(faulty(rng, n, d, kind, size))
        for n in (300, 600, 1200)
        for d in (1, 3)
        for _ in range(10)
    ]
    assert sum(one.trusted and one.bound() < 0.25 for one in seen) <= at_most(60, 0.01)


@pytest.mark.parametrize("rho", [-0.5, 0, 0.5, 0.95])
def test_autocorrelation_time_of_a_known_process(rho):
    x = (
        chains.autoregressive(np.random.default_rng(4), (4, 20_000, 40), rho)
        .astype(np.float32)
        .reshape(-1, 40)
    )
    tally = sum_blocks(lambda rows: {"x": x[rows]}, 4, 20_000)["x"].tally()
    assert np.median(tally.n / tally.ess) == pytest.approx((1 + rho) / (1 - rho), rel=0.2)


def test_features_have_mean_zero_and_variance_one():
    z = np.random.default_rng(5).standard_normal((400_000, 3), np.float32)
    for family, values in features.of(z).items():
        assert np.abs(values.mean(0, dtype=float)).max() < 6 / np.sqrt(len(z)), family
        np.testing.assert_allclose(values.var(0, dtype=float), 1, atol=0.08, err_msg=family)


def test_the_weighted_chi_square_tail():
    assert significance._spiked_chi2(25, 6, 1) == pytest.approx(stats.chi2.sf(25, 6), rel=1e-3)
    rng = np.random.default_rng(6)
    simulated = np.mean(3 * rng.chisquare(1, 10**6) + 0.6 * rng.chisquare(5, 10**6) > 20)
    assert significance._spiked_chi2(20, 6, 3) == pytest.approx(simulated, rel=0.05)


def test_the_error_budget_adds_up():
    assert sum(test.share for test in TESTS.values()) == pytest.approx(1)
    assert np.prod(sequential.stages(1e-5)) + sequential.DIRECT * 1e-5 == pytest.approx(1e-5)
