"""How each lesson's exercise is marked: by what the answer does, and never by how it is written."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import analytic, comparisons
from .. import datasets
from ..zoo import Case, case
from . import lesson_name
from .marking import Answer, Mark, Wrong, call, close, described, expect, expect_pass, numbers, two

X = datasets.inputs(70, 9, 3, shared=0.5)
Y = X @ [1, -2, 0.5] + 0.6 * datasets.normal(72, 9)
MEAN = np.array([1.0, -2.0, 0.5])
COV = np.array([[4.0, 1.2, 0.5], [1.2, 2.0, 0.3], [0.5, 0.3, 0.7]])
SIGMA = 0.6


def _gaussian(transform: Answer) -> str:
    # Any square root of Σ is right, so the map is read off from where it sends 0 and the axes.
    z = np.vstack([np.zeros(3), np.eye(3), X])
    x = numbers("The result", call(transform, z, MEAN, COV), z.shape)
    expect("The mean", x[0], MEAN, {"Add `mean` after the product.": 0 * MEAN})
    root, B = x[1:4] - MEAN, np.linalg.cholesky(COV)
    slips = {
        "The draws are still uncorrelated: multiply by B.": np.eye(3),
        "Multiply by a square root of Σ, and not by Σ.": COV @ COV,
        "That is BᵀB. Each draw is a row of z, so the product is `z @ B.T`.": B.T @ B,
        "`np.sqrt` works entry by entry; use `np.linalg.cholesky`.": np.sqrt(COV) @ np.sqrt(COV),
        "Scaling each coordinate alone loses the correlations.": np.diag(np.diag(COV)),
    }
    expect("The covariance", root.T @ root, COV, slips)
    if not close(x, MEAN + z @ root):
        raise Wrong("The result must be linear in z, or the draws are not Gaussian.")
    return "Your draws have exactly the mean and the covariance that were asked for."


def _likelihood(my_model: Answer) -> str:
    pair = case("gaussian_mean", y=Y, noise_sd=2, prior_mean=1, prior_sd=3)
    return _model(pair, call(my_model, Y), "N(1, 9) is `pm.Normal(name, mu=1, sigma=3)`.")


def _least_squares(fit: Answer) -> str:
    for columns in (3, 2):
        inputs, n = X[:, :columns], len(X)
        w, noise_sd = two(call(fit, inputs, Y), "w, noise_sd")
        right = analytic.regression_mle(inputs, Y)
        expect("w", w, right.w, {"Solve XᵀX w = Xᵀy: try `np.linalg.lstsq`.": np.zeros(columns)})
        sd = right.noise_sd
        slips = {
            "That is the variance: take its square root.": sd**2,
            "The MLE divides by n, and not by n − d.": sd * np.sqrt(n / (n - columns)),
            "The MLE divides by n, and not by n − 1.": sd * np.sqrt(n / (n - 1)),
            "Divide the sum of squares by n.": sd * np.sqrt(n),
        }
        expect("noise_sd", noise_sd, sd, slips)
    return "Both estimates maximise the likelihood."


def _coin(my_model: Answer) -> str:
    hint = "The prior is Beta(2, 5), and `pm.Binomial` takes n, p and the observed count."
    for heads, n in ((3, 14), (6, 8)):
        pair = case("coin", flips=np.arange(n) < heads, alpha=2, beta=5)
        praise = _model(pair, call(my_model, heads, n), hint)
    return praise


def _estimators(mse: Answer) -> str:
    for theta, n in ((0.15, 10), (0.5, 3), (0.9, 40)):
        error = analytic.coin_estimator_error(theta, n=n, alpha=1, beta=1)
        plain = analytic.coin_estimator_error(theta, n=n).variance
        slips = {
            "That is the error of k/n. The new estimator is biased, and varies less.": plain,
            "That is the variance alone: add the squared bias.": error.variance,
            "That is the squared bias alone: add the variance.": error.bias**2,
            "Square the bias.": error.variance + error.bias,
            "The variance of k is divided by (n + 2)², and not by n².": plain + error.bias**2,
        }
        expect(f"mse({theta}, {n})", call(mse, theta, n), error.mse, slips)
    return "That is bias² + variance. Near θ = ½ it beats the MLE."


def _ridge(my_model: Answer) -> str:
    hint = "Solve λ = σ²/τ² for τ, which is the prior's `sigma`."
    for inputs, sigma, penalty in ((X, SIGMA, 5.0), (X[:, :2], 3.0, 0.4)):
        pair = case(
            "linear_regression", X=inputs, y=Y, noise_sd=sigma, prior_cov=sigma**2 / penalty
        )
        praise = _model(pair, call(my_model, inputs, Y, sigma, penalty), hint)
    return praise


def _sequential(update: Answer) -> str:
    def after(noise_sd: float = SIGMA, prior_mean: Any = MEAN) -> Any:
        return analytic.linear_regression(
            X[:1], Y[:1], noise_sd=noise_sd, prior_mean=prior_mean, prior_cov=COV
        )

    mean, cov = two(call(update, MEAN, COV, X[0], Y[0], SIGMA), "mean, cov")
    right = after()
    slips = {
        "The point should narrow it: add xxᵀ/σ² to the precision.": COV,
        "That is the precision: invert it.": np.linalg.inv(right.cov),
        "Square `noise_sd`.": after(SIGMA**0.5).cov,
        "The noise is missing: divide xxᵀ by σ².": after(1).cov,
        "`x @ x` is a number; xxᵀ is `np.outer(x, x)`.": np.linalg.inv(
            np.linalg.inv(COV) + X[0] @ X[0] / SIGMA**2
        ),
    }
    expect("cov", cov, right.cov, slips)
    slips = {
        "The point should move it.": MEAN,
        "The old mean is missing: it enters as Σ₀⁻¹m₀.": after(prior_mean=0).centre,
    }
    expect("mean", mean, right.centre, slips)
    return "One step of yours gives the batch posterior, and so will any number of them."


def _prediction(predictive_sd: Answer) -> str:
    posterior = analytic.linear_regression(X[:5], Y[:5], noise_sd=SIGMA, prior_cov=4)
    X_new = X[5:]
    f = posterior.predictive(X_new, noise=False).sd
    right = posterior.predictive(X_new).sd
    slips = {
        "That is the plug-in answer, which ignores the doubt about w.": SIGMA + 0 * f,
        "That is the sd of the noise-free f*: a new y* adds σ² to its variance.": f,
        "That is the variance: take its square root.": right**2,
        "Variances add, and sds do not.": f + SIGMA,
        "Square `noise_sd`.": np.sqrt(f**2 + SIGMA),
        "The weights are correlated: use all of `cov`.": np.sqrt(
            X_new**2 @ np.diag(posterior.cov) + SIGMA**2
        ),
    }
    expect("The sd", call(predictive_sd, X_new, posterior.cov, SIGMA), right, slips)
    return "Your band holds both the noise and the doubt about w."


def _diagnostics(step: Answer) -> str:
    hint = (
        "Accept each row with probability min(1, exp(log_ratio)), and otherwise keep the old row."
    )
    result = comparisons.check_kernel("coin", step, seed=1, max_seconds=60)
    expect_pass(result, hint)
    return f"Your step leaves the exact posterior as it is. {result.message}"


def _model(pair: Case, model: Any, hint: str) -> str:
    try:
        result = comparisons.check_model(pair, model)
    except ValueError as error:
        raise Wrong(f"Your model could not be compared: {error}") from error
    expect_pass(result, hint)
    return "Your model has exactly the right posterior."


class Exercise(NamedTuple):
    #: The name of the function that the student writes.
    function: str
    #: Returns the praise, or raises `Wrong`.
    judge: Callable[[Answer], str]


EXERCISES = {
    "gaussian": Exercise("transform", _gaussian),
    "likelihood": Exercise("my_model", _likelihood),
    "least-squares": Exercise("fit", _least_squares),
    "coin": Exercise("my_model", _coin),
    "estimators": Exercise("mse", _estimators),
    "ridge": Exercise("my_model", _ridge),
    "sequential": Exercise("update", _sequential),
    "prediction": Exercise("predictive_sd", _prediction),
    "diagnostics": Exercise("step", _diagnostics),
}


def mark(lesson: str, answer: Answer) -> Mark:
    """Mark the function that a lesson's exercise asks for."""
    exercise = EXERCISES[lesson_name(lesson)]
    if not callable(answer):
        raise ValueError(
            f"answer must be the function {exercise.function} itself, "
            f"but it is a {type(answer).__name__}"
        )
    try:
        return Mark(True, exercise.judge(answer))
    except Wrong as wrong:
        return Mark(False, str(wrong))


def mark_file(lesson: str, path: Path) -> Mark:
    """Run a Python file, and mark the exercise's function in it."""
    function = EXERCISES[lesson_name(lesson)].function
    if path.suffix == ".ipynb":
        raise ValueError(f"{path} is a notebook: run its exercise cell, which marks itself")
    try:
        source = path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    namespace: dict[str, Any] = {"__name__": "answer", "__file__": str(path)}
    try:
        exec(compile(source, str(path), "exec"), namespace)
    except (Exception, SystemExit) as error:
        return Mark(False, f"{path} raised {described(error, str(path))}")
    if not callable(namespace.get(function)):
        raise ValueError(f"{path} must define the function {function} for the lesson {lesson}")
    return mark(lesson, namespace[function])
