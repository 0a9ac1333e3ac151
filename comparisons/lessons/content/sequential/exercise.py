"""Marks the exercise of the lesson `sequential`."""

from typing import Any

import numpy as np

from ..... import analytic
from ...engine.marking import (
    Answer,
    call,
    expect,
    two,
)
from ..data import COV, MEAN, SIGMA, X, Y

FUNCTION = "update"


def judge(update: Answer) -> str:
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
