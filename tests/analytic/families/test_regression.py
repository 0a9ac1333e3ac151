import re
import tracemalloc

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from exactzoo import analytic

NIST = [
    "Filip",
    "Longley",
    "NoInt1",
    "NoInt2",
    "Norris",
    "Pontius",
    *(f"Wampler{i}" for i in range(1, 6)),
]


def nist(reference, name):
    text = (reference / "nist" / f"{name}.dat").read_text()
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)\s+(\S+)\s*$", text, re.MULTILINE), float)
    data = np.loadtxt(text.splitlines()[60:])
    y, x = data[:, 0], data[:, 1:]
    if name == "Longley":
        return np.column_stack([np.ones(len(y)), x]), y, certified
    return (x if name.startswith("NoInt") else x ** np.arange(len(certified))), y, certified


@pytest.mark.parametrize("name", NIST)
def test_nist_coefficients(reference, name):
    X, y, certified = nist(reference, name)
    found = analytic.linear_regression(X, y, noise_sd=1, prior_cov=None).mean["w"]
    assert_allclose(found, certified[:, 0], rtol=10 ** -(5.5 if name == "Wampler5" else 7))


@pytest.mark.parametrize("name", NIST)
def test_nist_standard_deviations(reference, name):
    X, y, certified = nist(reference, name)
    if name in ("Wampler1", "Wampler2"):
        with pytest.raises(ValueError, match="fits y exactly"):
            analytic.linear_regression_unknown_noise(X, y)
        return
    exact, df = analytic.linear_regression_unknown_noise(X, y), len(y) - X.shape[1]
    scale = (exact.quantile(0.9)["w"] - exact.quantile(0.1)["w"]) / (2 * stats.t.ppf(0.9, df))
    assert_allclose(scale, certified[:, 1], rtol=1e-6)


@pytest.mark.parametrize("seed", range(24))
def test_against_a_dense_solve(seed):
    rng = np.random.default_rng(seed)
    n, d, sigma = rng.integers(0, 12), rng.integers(1, 8), rng.uniform(0.2, 3)
    X, y, m0, X_new = (
        rng.normal(size=(n, d)),
        rng.normal(size=n),
        rng.normal(size=d),
        rng.normal(size=(3, d)),
    )
    B = rng.normal(size=(d, d))
    given = [rng.uniform(0.1, 5), rng.uniform(0.1, 5, d), B @ B.T + np.eye(d)][seed % 3]
    S0 = given if np.ndim(given) == 2 else given * np.eye(d)
    exact = analytic.linear_regression(X, y, noise_sd=sigma, prior_mean=m0, prior_cov=given)

    cov = np.linalg.inv(X.T @ X / sigma**2 + np.linalg.inv(S0))
    mean = cov @ (X.T @ y / sigma**2 + np.linalg.solve(S0, m0))
    assert_allclose(exact.mean["w"], mean, atol=1e-10)
    assert_allclose(exact.cov, cov, atol=1e-10)
    evidence = (
        stats.multivariate_normal(X @ m0, X @ S0 @ X.T + sigma**2 * np.eye(n)).logpdf(y) if n else 0
    )
    assert exact.log_evidence == pytest.approx(evidence, abs=1e-9)
    noisy, clean = exact.predictive(X_new), exact.predictive(X_new, noise=False)
    assert_allclose(noisy.mean, X_new @ mean, atol=1e-10)
    assert_allclose(clean.cov, X_new @ cov @ X_new.T, atol=1e-10)
    assert_allclose(noisy.cov - clean.cov, sigma**2 * np.eye(3), atol=1e-10)
    assert_allclose(noisy.sd**2, np.diag(noisy.cov))
    # The chain rule: p(y, y*) = p(y) p(y* | y).
    more = analytic.linear_regression(
        np.vstack([X, X_new]), [*y, 1, 2, 3], noise_sd=sigma, prior_mean=m0, prior_cov=given
    )
    assert noisy.logpdf([1, 2, 3]) == pytest.approx(more.log_evidence - exact.log_evidence)


def test_an_ill_conditioned_fit_against_high_precision():
    x = np.linspace(1, 2, 40)
    X, y = x[:, None] ** np.arange(8), np.sin(3 * x)
    with mpmath.workdps(60):
        A = mpmath.matrix(X.tolist())
        expected = mpmath.lu_solve(
            A.T * A + mpmath.eye(8) / mpmath.mpf(1e14), A.T * mpmath.matrix(y.tolist())
        )
    found = analytic.linear_regression(X, y, noise_sd=1, prior_cov=1e14).mean["w"]
    assert_allclose(found, [float(w) for w in expected], rtol=1e-6)


def test_many_rows_take_no_more_memory():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200_000, 10)), rng.normal(size=200_000)
    tracemalloc.start()
    found = analytic.linear_regression(X, y, noise_sd=1, prior_cov=None).mean["w"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10
    assert_allclose(found, np.linalg.lstsq(X, y)[0], atol=1e-12)


def test_lists_integers_booleans_and_pandas():
    frame = pd.DataFrame({"a": [True, False, True], "b": pd.array([1, 2, 4], "Int64")})
    options = {"noise_sd": 1, "prior_cov": 2}
    expected = analytic.linear_regression(
        np.array([[1.0, 1], [0, 2], [1, 4]]), np.array([1.0, 0, 3]), **options
    )
    for X, y in [(frame, pd.Series([1, 0, 3])), ([[1, 1], [0, 2], [1, 4]], (1, 0, 3))]:
        assert_allclose(analytic.linear_regression(X, y, **options).mean["w"], expected.mean["w"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1, 2], [np.nan, 1], [0, 1]]}, r"X must be finite, but X\[1, 0\] is NaN"),
        ({"X": [1, 2, 3]}, "X must be two-dimensional"),
        ({"X": [[1, 2], [1], [0, 1]]}, "X has rows of different lengths"),
        ({"y": [1, 2]}, "X has 3 rows but y has 2"),
        ({"y": [[1], [2], [3]]}, "y must be one-dimensional"),
        ({"y": ["1", "2", "3"]}, "y must hold real numbers"),
        ({"y": [1, None, 3]}, "y must hold numbers"),
        ({"y": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, "y has masked values"),
        ({"noise_sd": 0}, "noise_sd must be positive"),
        ({"prior_mean": [1, 2, 3]}, "prior_mean must be one number, or one for each column"),
        ({"prior_cov": -1}, "prior_cov must be positive definite"),
        ({"prior_cov": [[1, 2], [2, 1]]}, "prior_cov is not positive definite"),
        ({"prior_cov": [[1, 0.5], [0, 1]]}, "prior_cov .* not symmetric"),
        (
            {"prior_cov": None, "X": [[1, 2], [2, 4], [3, 6]]},
            r"X has linearly dependent columns \[0, 1\]",
        ),
        ({"prior_cov": None, "X": [[1, 2]], "y": [1]}, "X has 1 rows for 2 columns"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"X": [[1, 2], [3, 1], [0, 1]], "y": [1, 2, 3], "noise_sd": 1, "prior_cov": 1}
    with pytest.raises(ValueError, match=message):
        analytic.linear_regression(**good | change)
