import inspect

import numpy as np
import pymc as pm
import pytest

from exactzoo import analytic, comparisons, models
from exactzoo.comparisons.targets.densities import Densities


@pytest.mark.parametrize("name", models.__all__)
def test_same_arguments_as_the_exact_posterior(name):
    ours, theirs = (
        inspect.signature(getattr(side, name)).parameters for side in (analytic, models)
    )
    assert [(p.name, p.kind, p.default) for p in ours.values()] == [
        (p.name, p.kind, p.default) for p in theirs.values()
    ]


@pytest.mark.parametrize("rows", [1, 5])
def test_regression_predicts_once_for_each_new_input(rows):
    X, y = np.ones((20, 2), int), np.zeros(20, int)
    with models.linear_regression(X, y, noise_sd=1e-9, prior_cov=1) as model:
        pm.set_data({"X": np.full((rows, 2), 0.25)})
    given = pm.do(model, {"w": [1.0, 2.0]})
    np.testing.assert_allclose(pm.draw(given["y"], mode="FAST_COMPILE"), [0.75] * rows, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("coin", {"flips": [], "alpha": 2, "beta": 3}),
        ("gaussian_mean", {"y": [], "noise_sd": 1, "prior_mean": 3, "prior_sd": 2}),
        ("linear_regression", {"X": np.empty((0, 2)), "y": [], "noise_sd": 1, "prior_cov": [1, 2]}),
    ],
)
def test_no_data_gives_the_prior(name, arguments):
    case = comparisons.case(name, **arguments)
    draws = case.exact.sample(5, 0)
    np.testing.assert_allclose(
        Densities(case.model(), case.exact.shapes).at(draws).total,
        case.exact.logpdf(draws),
        atol=1e-6,
    )
