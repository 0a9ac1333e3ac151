"""Marks the exercise of the lesson `estimators`."""

from ..... import analytic
from ...engine.marking import Answer, call, expect

FUNCTION = "mse"


def judge(mse: Answer) -> str:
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
