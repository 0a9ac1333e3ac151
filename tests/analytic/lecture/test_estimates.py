"""Likelihoods, maximum likelihood and MAP, against SciPy's and PyMC's optimisers."""

import numpy as np
import pytensor
import pytest
from scipy import integrate, optimize, special, stats

from exactzoo import analytic, models
from exactzoo.comparisons.lessons import with_pymc

POINTS, FLIPS = [1, 0.5, 1.5], [0, 1, 0, 0, 0, 0, 0, 1]
X = np.vander(np.linspace(-1, 2, 12), 3)
Y = X @ [0.5, -1, 2] + np.random.default_rng(0).normal(0, 0.5, 12)


@pytest.fixture(autouse=True)
def _uncompiled():
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield


def test_three_points_favour_their_mean():
    near, far = analytic.gaussian_mean_log_likelihood([1, 2.5], POINTS, noise_sd=1)
    assert near - far == pytest.approx(3.375)
    assert analytic.gaussian_mean_mle(POINTS) == 1
    found = analytic.gaussian_mean_log_likelihood(0.3, POINTS, noise_sd=2)
    assert found == pytest.approx(stats.norm.logpdf(POINTS, 0.3, 2).sum())


def test_gaussian_mean_estimates_match_pymc():
    y = [0.2, 3.1, 1.7, 9.0]
    vague = models.gaussian_mean(y, noise_sd=2, prior_mean=0, prior_sd=1e6)
    assert analytic.gaussian_mean_mle(y) == pytest.approx(with_pymc.mode(vague)["theta"], abs=1e-5)
    given = {"noise_sd": 2, "prior_mean": -1, "prior_sd": 0.7}
    found = with_pymc.mode(models.gaussian_mean(y, **given))["theta"]
    assert analytic.gaussian_mean_map(y, **given) == pytest.approx(found, abs=1e-5)


def test_regression_likelihood_is_a_product_of_gaussians():
    w = np.random.default_rng(1).normal(size=(4, 5, 3))
    for rows in (0, 2, 12):
        expected = stats.norm.logpdf(Y[:rows], w @ X[:rows].T, 0.7).sum(-1)
        found = analytic.regression_log_likelihood(w, X[:rows], Y[:rows], noise_sd=0.7)
        assert found == pytest.approx(expected)


def test_regression_mle_matches_pymc():
    fit, found = analytic.regression_mle(X, Y), with_pymc.mode(with_pymc.flat_regression(X, Y))
    assert fit.w == pytest.approx(found["w"], abs=1e-4)
    assert fit.noise_sd == pytest.approx(found["sigma"], abs=1e-4)


def test_regression_mle_keeps_digits_that_the_normal_equations_lose():
    powers, w = np.vander(np.linspace(1, 2, 40), 8), np.ones(8)
    assert analytic.regression_mle(powers, powers @ w).w == pytest.approx(w, abs=1e-5)
    assert np.linalg.cond(powers) ** 2 * np.finfo(float).eps > 1


def test_plug_in_prediction_matches_polyfit():
    x, x_new = X[:, 1], np.array([-3, 0.1, 5])
    curve = np.polyfit(x, Y, 2)
    found = analytic.plug_in_prediction(X, Y, np.vander(x_new, 3))
    assert found.mean == pytest.approx(np.polyval(curve, x_new))
    assert found.sd == pytest.approx([np.std(Y - np.polyval(curve, x))] * 3)
    assert analytic.plug_in_prediction(X, Y, X[:2], noise_sd=3).sd.tolist() == [3, 3]


def test_coin_matches_quadrature():
    def weight(theta):
        return np.exp(analytic.coin_log_likelihood(theta, FLIPS)) * stats.beta.pdf(theta, 2, 3)

    posterior, evidence = analytic.coin(FLIPS, alpha=2, beta=3), integrate.quad(weight, 0, 1)[0]
    assert np.exp(posterior.logpdf({"theta": 0.4})) == pytest.approx(weight(0.4) / evidence)
    two_of_five = integrate.quad(lambda t: weight(t) * stats.binom.pmf(2, 5, t), 0, 1)[0]
    assert posterior.predictive(5).pmf(2) == pytest.approx(two_of_five / evidence)
    found = analytic.coin_log_likelihood(0.4, FLIPS)
    assert found == pytest.approx(stats.bernoulli.logpmf(FLIPS, 0.4).sum())
    assert analytic.coin_log_likelihood([0, 1], [0, 0]).tolist() == [0, -np.inf]


def test_coin_estimates_match_pymc_without_the_jacobian():
    flat = with_pymc.mode(models.coin(FLIPS, alpha=1, beta=1))["theta"]
    assert analytic.coin_mle(FLIPS) == pytest.approx(flat, abs=1e-5)
    model, mode = models.coin(FLIPS, alpha=2, beta=3), analytic.coin_map(FLIPS, alpha=2, beta=3)
    assert mode == pytest.approx(with_pymc.mode(model)["theta"], abs=1e-5)

    logp = model.compile_logp(jacobian=True)
    logit = optimize.minimize_scalar(lambda u: -logp({"theta_logodds__": np.array(u)})).x
    assert special.expit(logit) == pytest.approx(4 / 13, abs=1e-5)
    assert abs(special.expit(logit) - mode) > 0.03


@pytest.mark.parametrize(("flips", "prior", "end"), [([0], 0.5, 0), ([1], 0.5, 1), ([1], 1, 1)])
def test_coin_map_can_be_an_end(flips, prior, end):
    theta = np.linspace(1e-9, 1 - 1e-9, 101)
    density = analytic.coin(flips, alpha=prior, beta=prior).logpdf({"theta": theta})
    assert (
        analytic.coin_map(flips, alpha=prior, beta=prior) == end == theta[density.argmax()].round()
    )


def test_ridge_is_the_map_that_pymc_finds():
    found = with_pymc.mode(models.linear_regression(X, Y, noise_sd=2, prior_cov=0.25))["w"]
    penalty = analytic.ridge_penalty(noise_sd=2, prior_sd=0.5)
    assert analytic.ridge(X, Y, penalty=penalty) == pytest.approx(found, abs=1e-4)
    assert analytic.ridge(X, Y, penalty=1 / 0.25) != pytest.approx(found, abs=0.05)
    assert analytic.ridge(X, Y, penalty=0) == pytest.approx(np.linalg.lstsq(X, Y)[0])


def test_map_under_a_correlated_prior_matches_pymc():
    given = {"noise_sd": 0.5, "prior_mean": [1, 0, -1], "prior_cov": 0.1 + 0.2 * np.eye(3)}
    found = with_pymc.mode(models.linear_regression(X, Y, **given))["w"]
    assert analytic.regression_map(X, Y, **given) == pytest.approx(found, abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: analytic.gaussian_mean_mle([]), "y is empty"),
        (lambda: analytic.coin_mle([0, 2]), r"flips\[1\] is 2"),
        (lambda: analytic.coin_map([], alpha=1, beta=1), "no single mode"),
        (lambda: analytic.coin_map([], alpha=0.3, beta=0.5), "no single mode"),
        (lambda: analytic.coin_log_likelihood(2, FLIPS), "theta must be between"),
        (lambda: analytic.regression_mle(X[:, [0, 0]], Y), r"columns \[0, 1\], so least squares"),
        (lambda: analytic.regression_mle(X.T, Y), "X has 3 rows but y has 12"),
        (lambda: analytic.regression_log_likelihood([1], X, Y, noise_sd=1), "w must have 3"),
        (lambda: analytic.plug_in_prediction(X, Y, [[1]]), "X_new has 1 columns"),
        (lambda: analytic.ridge(X, Y, penalty=-1), "penalty must be 0 or more"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
