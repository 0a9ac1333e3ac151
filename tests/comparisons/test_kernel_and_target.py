from functools import partial

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose

from exactzoo.comparisons import assert_passes, case, check_kernel
from exactzoo.comparisons.target import INTERPRETED, Target


def metropolis(x, target, rng, step=0.1, power=1.0):
    proposal = x + step * rng.standard_normal(x.shape)
    accepted = np.log(rng.random(len(x))) < power * (target.logp(proposal) - target.logp(x))
    return np.where(accepted[:, None], proposal, x)


def test_a_right_kernel_passes_and_a_wrong_one_fails():
    assert_passes(check_kernel("linear_regression", metropolis, seed=1))
    result = check_kernel("linear_regression", partial(metropolis, power=1.25), seed=1)
    assert (result.verdict, result.findings[0].kind) == ("fail", "sd")


MEAN = case("linear_regression").exact.mean["w"]


@pytest.mark.parametrize(
    "step", [lambda x, *_: x, lambda x, *_: 2 * MEAN - x, partial(metropolis, step=1e-4)]
)
def test_a_kernel_that_explores_nothing_is_inconclusive(step):
    result = check_kernel("linear_regression", step, seed=1)
    assert result.verdict == "inconclusive"
    assert "barely moves" in result.message


@pytest.mark.parametrize(
    ("step", "verdict", "words"),
    [
        (lambda x, *_: x[:, 0], "error", "shape"),
        (lambda x: x, "error", "TypeError"),
        (lambda x, *_: x * np.nan, "fail", "finite"),
    ],
)
def test_broken_kernels(step, verdict, words):
    result = check_kernel("linear_regression", step, seed=1)
    assert result.verdict == verdict
    assert words in result.message


def test_a_nan_in_the_first_step_alone_fails():
    factors = iter([np.nan])

    def step(x, target, rng):
        return x * next(factors, 1)

    assert check_kernel("linear_regression", step, seed=1).verdict == "fail"


def test_a_pymc_step_as_a_class_or_an_instance():
    with case("gaussian_mean").model():
        instance = pm.Slice()
    for step in (pm.Metropolis, instance):
        assert_passes(check_kernel("gaussian_mean", step, seed=1, tolerance=0.2))


@pytest.mark.parametrize(
    "name", ["coin", "dice", "hierarchical_means", "multivariate_gaussian", "ordered_means"]
)
def test_the_gradient_and_the_inverse(name):
    exact = case(name).exact
    target, draws = Target(case(name).model(), exact.shapes, INTERPRETED), exact.sample((2, 3), 0)
    x = target.unconstrain(draws)
    assert x.shape == (2, 3, target.dim)
    for key, values in target.constrain(x).items():
        assert_allclose(values, draws[key], atol=1e-9)
    steps = 1e-6 * np.eye(target.dim)
    slopes = (target.logp(x[..., None, :] + steps) - target.logp(x[..., None, :] - steps)) / 2e-6
    assert_allclose(target.grad(x), slopes, atol=1e-5)


def test_jax_gives_the_same_numbers():
    jax = pytest.importorskip("jax")
    target = case("linear_regression", noise_sd=0.5).target
    x = np.random.default_rng(0).normal(size=(4, 3))
    assert_allclose(jax.jit(target.logp)(x), target.logp(x), rtol=1e-10)
    assert_allclose(jax.grad(target.logp)(x[0]), target.grad(x)[0], rtol=1e-10)
    assert_allclose(target.grad(jax.numpy.asarray(x)), target.grad(x), rtol=1e-10)
