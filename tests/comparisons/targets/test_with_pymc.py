import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose

from exactzoo.comparisons import case
from exactzoo.comparisons.targets.interpreted import INTERPRETED
from exactzoo.comparisons.targets.with_pymc import PyMCTarget


@pytest.mark.parametrize(
    "name", ["coin", "dice", "hierarchical_means", "multivariate_gaussian", "ordered_means"]
)
def test_the_gradient_and_the_inverse(name):
    exact = case(name).exact
    target, draws = (
        PyMCTarget(case(name).model(), exact.shapes, INTERPRETED),
        exact.sample((2, 3), 0),
    )
    x = target.unconstrain(draws)
    assert x.shape == (2, 3, target.dim)
    for key, values in target.constrain(x).items():
        assert_allclose(values, draws[key], atol=1e-9)
    steps = 1e-6 * np.eye(target.dim)
    slopes = (target.logp(x[..., None, :] + steps) - target.logp(x[..., None, :] - steps)) / 2e-6
    assert_allclose(target.grad(x), slopes, atol=1e-5)


def test_discrete_columns_are_marked():
    assert case("change_point").target.discrete.tolist() == [True, False, False]


def test_the_jacobian_of_a_bounded_variable():
    target, x = PyMCTarget(case("coin").model(), ["theta"], INTERPRETED), np.array([[-2.0], [0.5]])
    theta = target.constrain(x)["theta"]
    assert_allclose(target.log_jacobian(x), np.log(theta * (1 - theta)))


def test_one_impossible_row_spoils_no_other():
    with pm.Model() as model:
        pm.Normal("y", 0, pm.Normal("sigma", 2), observed=0.5)
    logp = PyMCTarget(model, ["sigma"]).logp(np.array([[2.0], [-1.0]]))
    assert np.isfinite(logp).tolist() == [True, False]
