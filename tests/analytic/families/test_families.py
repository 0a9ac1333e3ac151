"""Each family against quadrature, high precision or a dense solve."""

from itertools import pairwise

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from exactzoo import analytic, comparisons

SCALAR = [
    name
    for name in comparisons.cases()
    if list(comparisons.case(name).exact.shapes.values()) == [()]
]


@pytest.mark.parametrize("name", SCALAR)
def test_scalar_posteriors_against_quadrature(name):
    exact = comparisons.case(name).exact
    (key,) = exact.shapes
    z = np.array([-8.0, -5, -1, 0.5])
    cuts = exact.quantile([*special.ndtr([-12, *z]), 1 - 1e-15])[key]

    def between(f):
        def integrand(x):
            return f(x) * np.exp(exact.logpdf({key: x}))

        return np.array([integrate.tanhsinh(integrand, a, b).integral for a, b in pairwise(cuts)])

    mass = between(np.ones_like)
    assert mass.sum() == pytest.approx(1, abs=1e-8)
    assert between(lambda x: x).sum() == pytest.approx(exact.mean[key], rel=1e-8)
    assert between(lambda x: (x - exact.mean[key]) ** 2).sum() == pytest.approx(
        exact.sd[key] ** 2, rel=1e-7
    )
    assert_allclose(np.cumsum(mass)[1:4], special.ndtr(z[1:]), rtol=1e-6)
    assert_allclose(exact.whiten({key: cuts[2:5]})[:, 0], z[1:], atol=1e-6)


@pytest.mark.parametrize("side", [-1, 1])
def test_whitening_is_accurate_eight_sds_out(side):
    """The tail beyond each point is computed to 40 digits."""
    mp = mpmath.mp.clone()
    mp.dps = 40

    def check(z, cdf):
        assert abs(z) > 7
        assert z == pytest.approx(float(mp.sqrt(2) * mp.erfinv(2 * cdf - 1)), abs=1e-8)

    x = {-1: 2e-6, 1: 0.987}[side]
    check(
        comparisons.case("coin").exact.whiten({"theta": x})[0],
        mp.betainc(3, 9, 0, x, regularized=True),
    )
    x = {-1: 1e-30, 1: 10.5}[side]
    check(
        comparisons.case("poisson_no_events").exact.whiten({"rate": x})[0],
        mp.gammainc(0.5, 0, mp.mpf(x) * 3.1, regularized=True),
    )
    x = {-1: 1e-16, 1: 2.1}[side]
    tail = [mp.ncdf(-(mp.mpf(v) + 3) * 2) for v in (0, x, 10)]
    check(
        comparisons.case("bounded_mean_outside").exact.whiten({"theta": x})[0],
        (tail[0] - tail[1]) / (tail[0] - tail[2]),
    )
    p = {-1: [1e-5, 0.5, 0.49999], 1: [0.99999, 5e-6, 5e-6]}[side]
    check(
        analytic.dice([2, 1, 0], alpha=1).whiten({"p": p})[0],
        mp.betainc(3, 3, 0, p[0], regularized=True),
    )


def test_the_lecture_posteriors():
    exact = analytic.gaussian_mean([1, 0.5, 1.5], noise_sd=1, prior_mean=0, prior_sd=2)
    assert (exact.mean["theta"], exact.sd["theta"] ** 2) == pytest.approx((12 / 13, 4 / 13))
    assert exact.log_evidence == pytest.approx(
        stats.multivariate_normal(np.zeros(3), np.eye(3) + 4).logpdf([1, 0.5, 1.5])
    )
    assert_allclose(exact.predictive(2).cov, np.eye(2) + 4 / 13)
    coin = analytic.coin([True, False, False], alpha=1, beta=1)
    assert np.exp(coin.log_evidence) == pytest.approx(1 / 12)
    heads = [
        integrate.quad(lambda t, k=k: stats.binom.pmf(k, 4, t) * 12 * t * (1 - t) ** 2, 0, 1)[0]
        for k in range(5)
    ]
    assert_allclose(coin.predictive(4).pmf(range(5)), heads)


def test_no_data_gives_the_prior():
    exact = analytic.gaussian_mean([], noise_sd=1, prior_mean=3, prior_sd=2)
    assert (exact.mean["theta"], exact.sd["theta"], exact.log_evidence) == pytest.approx((3, 2, 0))
    coin = analytic.coin([], alpha=2, beta=6)
    assert (coin.mean["theta"], coin.log_evidence) == pytest.approx((0.25, 0))


@pytest.mark.parametrize(
    ("y", "noise_sd"),
    [
        ([28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]),
        ([1, 900], [0.01, 3]),
        (np.arange(40) % 7, [0.3] * 40),
    ],
)
def test_hierarchical_quadrature_against_adaptive_quadrature(y, noise_sd):
    exact = analytic.hierarchical_means(y, noise_sd=noise_sd, mean_sd=5, spread_scale=5)
    y, noise_sd = np.array(y, float), np.array(noise_sd, float)

    def density(s):
        cov = np.diag(noise_sd**2 + np.exp(2 * s)) + 25
        log_y = -(np.linalg.slogdet(2 * np.pi * cov)[1] + y @ np.linalg.solve(cov, y)) / 2
        return np.exp(
            log_y + np.log(2 / np.pi / 5) - np.log1p(np.exp(2 * s) / 25) + s - exact.log_evidence
        )

    z = np.array([-8.0, -3, 0, 2, 8])
    cuts = np.log(exact.tau.from_score(z))
    edges = [cuts[0] - 40, *cuts, cuts[-1] + 30]

    def parts(f):
        return np.array(
            [
                integrate.quad(f, a, b, epsabs=0, epsrel=1e-11, limit=200)[0]
                for a, b in pairwise(edges)
            ]
        )

    mass = parts(density)
    assert exact.quadrature_error < 1e-8
    assert mass.sum() == pytest.approx(1, abs=1e-9)
    assert_allclose([*special.ndtri(np.cumsum(mass)[:4]), -special.ndtri(mass[-1])], z, atol=1e-8)
    assert parts(lambda s: np.exp(s) * density(s)).sum() == pytest.approx(
        exact.mean["tau"], rel=1e-8
    )
    assert_allclose(exact.tau.score(np.exp(cuts)), z, atol=1e-8)


def test_local_level_against_the_dense_posterior():
    y, t = np.sin(np.arange(30)), np.arange(33)
    prior = 4 + 0.25 * np.minimum.outer(t, t)
    banded = analytic.local_level(y, noise_sd=0.7, step_sd=0.5, prior_mean=1, prior_sd=2)
    dense = analytic.linear_regression(
        np.eye(33)[:30], y, noise_sd=0.7, prior_mean=1, prior_cov=prior
    )
    assert_allclose(banded.mean["level"], dense.mean["w"][:30])
    assert_allclose(banded.sd["level"], dense.sd["w"][:30])
    assert banded.log_evidence == pytest.approx(dense.log_evidence)
    assert_allclose(banded.predictive(3).sd, dense.predictive(np.eye(33)[30:]).sd)


def test_gaussian_process_against_the_textbook_predictive():
    case = comparisons.case("gaussian_process")
    x, y = np.append(case.arguments["x"], case.new["x_new"]), case.arguments["y"]
    K = np.exp(-(np.subtract.outer(x, x) ** 2) / (2 * 0.6**2)) + (0.1**2 + 0.3**2) * np.eye(18)
    weights = np.linalg.solve(K[:15, :15], K[:15, 15:]).T
    assert_allclose(case.predictive.mean, weights @ y)
    assert_allclose(case.predictive.cov, K[15:, 15:] - weights @ K[:15, 15:], atol=1e-12)


def test_inverse_wishart_against_scipy():
    exact = comparisons.case("multivariate_gaussian").exact
    theirs = stats.invwishart(exact.df, exact.scale)
    assert_allclose(exact.mean["cov"], theirs.mean())
    assert_allclose(exact.sd["cov"] ** 2, theirs.var())


def test_moments_that_do_not_exist():
    exact = comparisons.case("regression_no_variance").exact
    assert np.isfinite(exact.mean["w"]).all()
    assert np.isinf(exact.sd["w"]).all()
    cauchy = analytic.linear_regression_unknown_noise(np.ones((2, 1)), [0, 1])
    assert np.isnan(cauchy.mean["w"]).all()
    assert cauchy.quantile(0.75)["w"] == pytest.approx([1.0])


def test_draws_outside_the_support():
    exact = comparisons.case("dice").exact
    draws = {"p": [np.full(6, 1 / 6), np.full(6, 0.2), [-0.1, 0.3, 0.2, 0.2, 0.2, 0.2]]}
    assert np.isfinite(exact.logpdf(draws)).tolist() == [True, False, False]
    assert np.isnan(exact.whiten(draws)).all(1).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("coin", {"flips": [0, 2]}, r"flips must be 0 or 1, but flips\[1\] is 2"),
        ("coin", {"alpha": 0}, "alpha must be positive"),
        ("gaussian_mean", {"prior_sd": -1}, "prior_sd must be positive"),
        ("gaussian_mean", {"y": [np.inf]}, "y must be finite"),
        ("poisson_rate", {"counts": [1.5]}, "counts must be whole"),
        ("dice", {"alpha": [1, 2]}, "alpha must be one number, or one for each face"),
        (
            "hierarchical_means",
            {"noise_sd": [1, 2]},
            "noise_sd must be one number, or one for each group",
        ),
        ("multivariate_gaussian", {"prior_df": 1}, "prior_df must be above 1"),
        ("mixture_regression", {"prior_weights": [0.5, 0.6]}, "prior_weights must add up to 1"),
        ("bounded_mean", {"lower": 2}, "lower must be below upper"),
        ("linear_regression_unknown_noise", {"noise_shape": -30}, "too few values"),
    ],
)
def test_bad_arguments_are_named(name, change, message):
    with pytest.raises(ValueError, match=message):
        getattr(analytic, name)(**comparisons.case(name).arguments | change)
