"""The regression's posterior and predictive, and sequential updating."""

import pickle

import numpy as np
import pytest
from scipy import stats

from exactzoo import analytic

X = np.random.default_rng(0).normal(size=(30, 3))
Y = X @ [0.5, -1, 2] + np.random.default_rng(1).normal(0, 0.5, 30)
PRIOR = {"noise_sd": 0.5, "prior_mean": np.array([1, 0, -1]), "prior_cov": 0.5 + np.eye(3)}

#: The batch posterior of some rows, and the update with some rows.
MODELS = {
    "coin": (
        lambda at: analytic.coin(Y[at] > 0, alpha=0.5, beta=2),
        lambda posterior, at: analytic.update_coin(posterior, Y[at] > 0),
    ),
    "gaussian_mean": (
        lambda at: analytic.gaussian_mean(Y[at], noise_sd=2, prior_mean=1, prior_sd=3),
        lambda posterior, at: analytic.update_gaussian_mean(posterior, Y[at]),
    ),
    "linear_regression": (
        lambda at: analytic.linear_regression(X[at], Y[at], **PRIOR),
        lambda posterior, at: analytic.update_regression(posterior, X[at], Y[at]),
    ),
}


def assert_same(found, expected):
    draws = expected.sample(8, 0)
    assert found.shapes == expected.shapes
    assert found.logpdf(draws) == pytest.approx(expected.logpdf(draws), abs=1e-9)
    assert found.log_evidence == pytest.approx(expected.log_evidence, abs=1e-9)


def test_posterior_is_prior_times_likelihood():
    posterior, w = analytic.linear_regression(X, Y, **PRIOR), X[:20]
    joint = stats.norm.logpdf(Y, w @ X.T, 0.5).sum(1)
    joint += stats.multivariate_normal.logpdf(w, PRIOR["prior_mean"], PRIOR["prior_cov"])
    assert posterior.logpdf({"w": w}) + posterior.log_evidence == pytest.approx(joint)


def test_predictive_is_the_conditional_of_the_joint_gaussian():
    mean, K = X @ PRIOR["prior_mean"], X @ PRIOR["prior_cov"] @ X.T
    old, new = slice(0, 26), slice(26, 30)
    gain = np.linalg.solve(K[old, old] + 0.25 * np.eye(26), K[old, new]).T
    cov = K[new, new] - gain @ K[old, new]
    posterior = analytic.linear_regression(X[old], Y[old], **PRIOR)
    assert posterior.predictive(X[new]).mean == pytest.approx(mean[new] + gain @ (Y - mean)[old])
    assert posterior.predictive(X[new], noise=False).cov == pytest.approx(cov)
    assert posterior.predictive(X[new]).cov == pytest.approx(cov + 0.25 * np.eye(4))


@pytest.mark.parametrize("name", MODELS)
def test_sequential_equals_batch(name):
    batch, update = MODELS[name]
    prior = posterior = batch(slice(0))
    for i in np.random.default_rng(0).permutation(30):
        posterior = update(posterior, i)
    assert_same(posterior, batch(slice(30)))
    assert_same(update(update(batch(slice(10)), slice(10, 30)), slice(0)), batch(slice(30)))
    assert_same(prior, batch(slice(0)))
    new = X[:2] if name == "linear_regression" else 2
    assert posterior.predictive(new).sd == pytest.approx(batch(slice(30)).predictive(new).sd)


@pytest.mark.parametrize("name", MODELS)
def test_state_does_not_grow_with_the_points_seen(name):
    def size(posterior):
        return len(pickle.dumps({k: v for k, v in vars(posterior).items() if k != "supports"}))

    batch, update = MODELS[name]
    early = late = update(batch(slice(0)), 0)
    for _ in range(30):
        late = update(late, slice(30))
    assert size(late) == pytest.approx(size(early), abs=64)


def test_a_flat_prior_continues_from_its_first_rows():
    flat = {"noise_sd": 0.5, "prior_cov": None}
    start = analytic.linear_regression(X[:3], Y[:3], **flat)
    found = analytic.update_regression(start, X[3:], Y[3:])
    assert_same(found, analytic.linear_regression(X, Y, **flat))


@pytest.mark.parametrize(
    ("name", "call", "message"),
    [
        ("coin", lambda p: analytic.update_coin(p, 0.5), "flips must be 0 or 1"),
        ("coin", lambda p: analytic.update_gaussian_mean(p, 1), "from analytic.gaussian_mean"),
        ("gaussian_mean", lambda p: analytic.update_gaussian_mean(p, np.nan), "y must be finite"),
        ("linear_regression", lambda p: analytic.update_regression(p, [1], 1), "X must have 3"),
        ("linear_regression", lambda p: analytic.update_regression(p, X, 1), "30 rows but y has 1"),
    ],
)
def test_bad_input_is_named(name, call, message):
    with pytest.raises(ValueError, match=message):
        call(MODELS[name][0](slice(5)))
