"""Marks the exercise of the lesson `least-squares`."""

import numpy as np

from ..... import analytic
from ...engine.marking import Answer, call, expect, two
from ..data import X, Y

FUNCTION = "fit"


def judge(fit: Answer) -> str:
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
