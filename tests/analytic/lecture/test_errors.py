"""How estimators behave over repeated data sets, against enumeration and simulation."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest
from scipy import stats

from exactzoo import analytic

X = np.vander(np.linspace(-1, 1, 8), 3)


def plausible(values, expected):
    """Whether the mean of independent values is within 6 standard errors of `expected`."""
    error = np.std(values, axis=0) / np.sqrt(len(values))
    return bool(np.all(np.abs(np.mean(values, axis=0) - expected) <= 6 * error))


def test_miss_probability_matches_exact_fractions_and_vanishes():
    theta, epsilon = Fraction(3, 10), Fraction(1, 10)
    for n in (1, 7, 10, 30, 100):
        misses = [k for k in range(n + 1) if abs(Fraction(k, n) - theta) > epsilon]
        exact = sum(comb(n, k) * theta**k * (1 - theta) ** (n - k) for k in misses)
        assert analytic.coin_miss_probability(0.3, n=n, epsilon=0.1) == pytest.approx(float(exact))
    assert analytic.coin_miss_probability(0.3, n=10**6, epsilon=0.01) < 1e-100


def test_gaussian_miss_probability_matches_simulation():
    misses = np.abs(np.random.default_rng(0).normal(5, 2, (50_000, 9)).mean(1) - 5) > 0.5
    assert plausible(misses, analytic.gaussian_mean_miss_probability(noise_sd=2, n=9, epsilon=0.5))
    assert not plausible(
        misses, analytic.gaussian_mean_miss_probability(noise_sd=2, n=12, epsilon=0.5)
    )


def test_scaled_mle_closes_on_its_gaussian_limit():
    limit = stats.norm(0, np.sqrt(analytic.cramer_rao_bound(analytic.coin_information(0.3))))
    for n in (10, 1000, 100_000):
        estimates, mass = analytic.coin_mle_distribution(0.3, n=n)
        gap = np.abs(mass.cumsum() - limit.cdf(np.sqrt(n) * (estimates - 0.3))).max()
        assert gap < 0.61 / np.sqrt(n)  # the Berry-Esseen bound for this coin
        bound = analytic.cramer_rao_bound(analytic.coin_information(0.3, n=n))
        assert mass @ (estimates - 0.3) ** 2 == pytest.approx(bound)


def test_information_is_the_expected_curvature():
    def curvature(function, at, h=1e-4):
        return -(function(at + h) - 2 * function(at) + function(at - h)) / h**2

    head, tail = (curvature(lambda t, x=x: stats.bernoulli.logpmf(x, t), 0.3) for x in (1, 0))
    assert analytic.coin_information(0.3) == pytest.approx(0.3 * head + 0.7 * tail, rel=1e-5)
    found = curvature(lambda t: stats.norm.logpdf([1, 2, 4], t, 2).sum(), 0.5)
    assert analytic.gaussian_mean_information(noise_sd=2, n=3) == pytest.approx(found, rel=1e-5)


def test_least_squares_reaches_the_cramer_rao_bound():
    errors = np.linalg.lstsq(X, np.random.default_rng(0).normal(0, 2, (8, 50_000)))[0].T
    products = errors[:, :, None] * errors[:, None, :]
    bound = analytic.cramer_rao_bound(analytic.regression_information(X, noise_sd=2))
    assert plausible(products, bound)
    assert not plausible(products, 1.1 * bound)


def test_noise_variance_is_biased_low():
    noise = np.random.default_rng(0).normal(0, 2, (8, 50_000))
    estimates = np.linalg.lstsq(X, noise)[1] / 8
    assert analytic.regression_mle(X, noise[:, 0]).noise_sd ** 2 == pytest.approx(estimates[0])
    error = analytic.noise_variance_error(n=8, d=3, noise_sd=2)
    assert plausible(estimates - 4, error.bias)
    assert plausible((estimates - 4) ** 2, error.mse)
    assert not plausible(estimates - 4, 0)
    measured = analytic.estimator_error(estimates, truth=4)
    assert measured.bias == pytest.approx(np.mean(estimates - 4))
    assert measured.mse == pytest.approx(np.mean((estimates - 4) ** 2))


@pytest.mark.parametrize(("alpha", "beta"), [(0, 0), (1, 1), (2, 5)])
def test_coin_error_matches_enumeration(alpha, beta):
    heads = np.arange(11)
    errors, mass = (heads + alpha) / (10 + alpha + beta) - 0.2, stats.binom.pmf(heads, 10, 0.2)
    found = analytic.coin_estimator_error(0.2, n=10, alpha=alpha, beta=beta)
    assert (found.bias, found.mse) == pytest.approx((mass @ errors, mass @ errors**2))


@pytest.mark.parametrize(("rows", "penalty"), [(8, 0), (8, 2), (2, 0.5)])
def test_expected_loss_matches_simulation(rows, penalty):
    rng, inputs, X_new = np.random.default_rng(0), X[:rows], np.vander([-0.5, 0.2, 1.3], 3)
    f, f_new = np.sin(3 * inputs[:, 1]), np.sin(3 * X_new[:, 1])
    smoother = np.array([X_new @ analytic.ridge(inputs, e, penalty=penalty) for e in np.eye(rows)])
    fits = rng.normal(f, 0.5, (50_000, rows)) @ smoother
    losses = np.mean((rng.normal(f_new, 0.5, fits.shape) - fits) ** 2, axis=1)

    loss = analytic.ridge_expected_loss(inputs, f, X_new, f_new, noise_sd=0.5, penalty=penalty)
    assert loss.bias_squared == pytest.approx(np.mean((f @ smoother - f_new) ** 2))
    assert plausible(np.mean((fits - f @ smoother) ** 2, axis=1), loss.variance)
    assert plausible(losses, loss.total)
    assert not plausible(losses, loss.total - loss.noise)
    several = analytic.ridge_expected_loss(
        inputs, f, X_new, f_new, noise_sd=0.5, penalty=[penalty, 100]
    )
    assert several.total[0] == pytest.approx(loss.total)
    assert several.variance[1] < several.variance[0]


def loss_of(X, f, penalty=1):
    return analytic.ridge_expected_loss(X, f, X, np.zeros(len(X)), noise_sd=1, penalty=penalty)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analytic.coin_information(1), "theta must be strictly between"),
        (lambda: analytic.coin_mle_distribution(0.5, n=2.5), "n must be whole"),
        (lambda: analytic.coin_miss_probability(0.5, n=5, epsilon=0), "epsilon must be positive"),
        (lambda: analytic.cramer_rao_bound(0), "information must be positive"),
        (lambda: analytic.cramer_rao_bound(np.ones((2, 2))), "information is not positive"),
        (lambda: analytic.estimator_error([1], truth=0), "estimates must hold at least 2"),
        (lambda: analytic.coin_estimator_error(0.5, n=3, beta=-1), "beta must be 0 or more"),
        (lambda: analytic.noise_variance_error(n=2, d=3, noise_sd=1), "d must be at most n"),
        (lambda: loss_of(X, [1, 2]), "X has 8 rows but f has 2"),
        (lambda: loss_of(X[:2], [1, 2], penalty=0), "penalty must be positive"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
