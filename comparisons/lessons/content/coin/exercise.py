"""Marks the exercise of the lesson `coin`."""

import numpy as np

from ....cases.zoo import case
from ...engine.marking import (
    Answer,
    call,
    expect_model,
)

FUNCTION = "my_model"


def judge(my_model: Answer) -> str:
    hint = "The prior is Beta(2, 5), and `pm.Binomial` takes n, p and the observed count."
    for heads, n in ((3, 14), (6, 8)):
        pair = case("coin", flips=np.arange(n) < heads, alpha=2, beta=5)
        praise = expect_model(pair, call(my_model, heads, n), hint)
    return praise
