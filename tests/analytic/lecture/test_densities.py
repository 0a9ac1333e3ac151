"""Gaussian densities and samplers, entropy and KL, against SciPy, quadrature and simulation."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from exactzoo import analytic

MEAN, COV = np.array([1.0, -2.0]), np.array([[4.0, 1.0], [1.0, 1.0]])
RARE = 1e-7  # a correct sampler gives a smaller p-value this often


def test_density_has_unit_mass_and_the_stated_moments():
    def moment(power):
        return integrate.quad(lambda x: x**power * analytic.gaussian_pdf(x, mean=1, sd=3), -40, 40)

    assert [moment(power)[0] for power in range(3)] == pytest.approx([1, 1, 1 + 9])
    assert analytic.gaussian_logpdf(200, mean=0, sd=2) == pytest.approx(
        stats.norm.logpdf(200, 0, 2)
    )


def test_multivariate_density_matches_scipy():
    x = np.random.default_rng(0).normal(size=(3, 5, 2))
    found = analytic.multivariate_gaussian_pdf(x, mean=MEAN, cov=COV)
    assert found == pytest.approx(stats.multivariate_normal(MEAN, COV).pdf(x))


def test_density_factorises_only_without_correlation():
    product = analytic.gaussian_pdf([1, 0.5], mean=0, sd=1).prod()
    independent, correlated = (
        analytic.multivariate_gaussian_pdf([1, 0.5], mean=[0, 0], cov=[[1, r], [r, 1]])
        for r in (0, 0.5)
    )
    assert independent == pytest.approx(product)
    assert correlated > 1.2 * product


def test_inverse_cdf_undoes_the_cdf():
    u = np.array([1e-12, 0.1, 0.5, 0.975])
    x = analytic.gaussian_from_uniform(u, mean=2, sd=3)
    assert stats.norm.cdf(x, 2, 3) == pytest.approx(u, rel=1e-9, abs=0)


def test_samplers_have_the_stated_distribution():
    x = analytic.sample_gaussian(50_000, mean=2, sd=3, rng=0)
    assert stats.kstest(x, stats.norm(2, 3).cdf).pvalue > RARE
    assert stats.kstest(x, stats.norm(2, 3.4).cdf).pvalue < RARE

    points = analytic.sample_multivariate_gaussian(50_000, mean=MEAN, cov=COV, rng=1)
    for direction in np.array([[1, 0], [0, 1], [1, 1], [1, -2]]):
        along = stats.norm(direction @ MEAN, np.sqrt(direction @ COV @ direction))
        assert stats.kstest(points @ direction, along.cdf).pvalue > RARE
    uncorrelated = stats.norm(MEAN.sum(), np.sqrt(np.trace(COV)))
    assert stats.kstest(points.sum(1), uncorrelated.cdf).pvalue < RARE


def test_samplers_take_any_shape_and_repeat_with_a_seed():
    assert np.shape(analytic.sample_gaussian((), rng=0)) == ()
    first, second = (
        analytic.sample_multivariate_gaussian((3, 4), mean=MEAN, cov=2, rng=5) for _ in range(2)
    )
    assert first.shape == (3, 4, 2)
    assert np.array_equal(first, second)


def test_entropy_matches_scipy_and_vanishes_at_both_ends():
    theta = np.linspace(0, 1, 21)
    entropy = analytic.bernoulli_entropy(theta)
    assert entropy == pytest.approx(stats.entropy([theta, 1 - theta]))
    assert entropy[[0, 10, 20]] == pytest.approx([0, np.log(2), 0])


def test_kl_matches_its_definition():
    assert analytic.bernoulli_kl(0.3, 0.6) == pytest.approx(stats.entropy([0.3, 0.7], [0.6, 0.4]))
    assert analytic.bernoulli_kl(0.3, [0, 0.3, 1]).tolist() == [np.inf, 0, np.inf]
    p, q = stats.norm(1, 2), stats.norm(-1, 3)
    integral = integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), -30, 30)[0]
    assert analytic.gaussian_kl(1, 2, -1, 3) == pytest.approx(integral)


def test_mle_minimises_kl():
    n, rng = 200_000, np.random.default_rng(0)
    flips, theta = rng.random(n) < 0.3, np.linspace(0.1, 0.9, 9)
    from_data = -analytic.coin_log_likelihood(theta, flips) / n - analytic.bernoulli_entropy(0.3)
    error = np.sqrt(0.3 * 0.7 / n)
    assert from_data == pytest.approx(analytic.bernoulli_kl(0.3, theta), abs=6 * np.log(9) * error)
    closest = optimize.minimize_scalar(lambda t: analytic.bernoulli_kl(0.3, t), bounds=(0, 1)).x
    assert analytic.coin_mle(flips) == pytest.approx(closest, abs=6 * error)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analytic.gaussian_pdf(0, mean=0, sd=0), "sd must be positive"),
        (lambda: analytic.gaussian_pdf([0, np.nan], mean=0, sd=1), r"x\[1\] is NaN"),
        (lambda: analytic.multivariate_gaussian_pdf([1], mean=MEAN, cov=1), "x must have 2"),
        (lambda: analytic.multivariate_gaussian_pdf([], mean=[], cov=1), "mean is empty"),
        (lambda: analytic.sample_multivariate_gaussian(1, mean=MEAN, cov=-COV), "cov is not pos"),
        (lambda: analytic.sample_gaussian(2.5), "shape must be whole"),
        (lambda: analytic.gaussian_from_uniform([0.5, 1]), r"u\[1\] is 1"),
        (lambda: analytic.bernoulli_entropy(1.5), "theta must be between 0 and 1"),
        (lambda: analytic.bernoulli_kl(-0.1, 0.5), "truth must be between 0 and 1"),
        (lambda: analytic.gaussian_kl(0, -1, 0, 1), "true_sd must be positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
