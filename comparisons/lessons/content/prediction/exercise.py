"""Marks the exercise of the lesson `prediction`."""

import numpy as np

from ..... import analytic
from ...engine.marking import Answer, call, expect
from ..data import SIGMA, X, Y

FUNCTION = "predictive_sd"


def judge(predictive_sd: Answer) -> str:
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
