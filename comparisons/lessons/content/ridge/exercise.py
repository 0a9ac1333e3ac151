"""Marks the exercise of the lesson `ridge`."""

from ....cases.zoo import case
from ...engine.marking import (
    Answer,
    call,
    expect_model,
)
from ..data import SIGMA, X, Y

FUNCTION = "my_model"


def judge(my_model: Answer) -> str:
    hint = "Solve λ = σ²/τ² for τ, which is the prior's `sigma`."
    for inputs, sigma, penalty in ((X, SIGMA, 5.0), (X[:, :2], 3.0, 0.4)):
        pair = case(
            "linear_regression", X=inputs, y=Y, noise_sd=sigma, prior_cov=sigma**2 / penalty
        )
        praise = expect_model(pair, call(my_model, inputs, Y, sigma, penalty), hint)
    return praise
