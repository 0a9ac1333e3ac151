"""Marks the exercise of the lesson `likelihood`."""

from ....cases.zoo import case
from ...engine.marking import (
    Answer,
    call,
    expect_model,
)
from ..data import Y

FUNCTION = "my_model"


def judge(my_model: Answer) -> str:
    pair = case("gaussian_mean", y=Y, noise_sd=2, prior_mean=1, prior_sd=3)
    return expect_model(pair, call(my_model, Y), "N(1, 9) is `pm.Normal(name, mu=1, sigma=3)`.")
