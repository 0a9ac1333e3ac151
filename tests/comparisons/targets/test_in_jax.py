"""The target under a user's own JAX code, with 64-bit mode on or off."""

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose

from exactzoo.comparisons import assert_passes, case, cases, check_kernel
from exactzoo.comparisons.targets.with_pymc import PyMCTarget

jax = pytest.importorskip("jax")


def typical(chosen, n=4):
    return chosen.target.unconstrain(chosen.exact.sample(n, 0))


def scanned(function):
    return lambda x: jax.lax.scan(lambda _, row: (None, function(row)), None, x)[1]


def assert_same_numbers(chosen, wide):
    target, x = chosen.target, typical(chosen)
    dtype, close = (np.float64, 1e-7) if wide else (np.float32, 1e-5)
    x = x.astype(dtype)
    values = [target.logp, jax.jit(target.logp), jax.vmap(target.logp), scanned(target.logp)]
    slopes = [
        target.grad,
        jax.vmap(jax.jit(jax.grad(target.logp))),
        jax.grad(lambda rows: jax.jit(jax.vmap(target.logp))(rows).sum()),
        jax.grad(lambda rows: scanned(target.logp)(rows).sum()),
        jax.jit(jax.vmap(scanned(jax.jacfwd(target.logp)))),
    ]
    with jax.enable_x64(wide):
        for functions, exact in ((values, target.logp(x)), (slopes, target.grad(x))):
            for function in functions:
                found = function(jax.numpy.asarray(x[None] if function is slopes[-1] else x))
                assert found.dtype == dtype
                assert_allclose(found.reshape(exact.shape), exact, rtol=close, atol=close)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("name", ["linear_regression", "coin"])
def test_jax_gives_the_same_numbers(name, wide):
    assert_same_numbers(case(name), wide)


@pytest.mark.slow
@pytest.mark.parametrize("name", cases("quick"))
def test_32_bits_give_the_same_numbers_on_the_quick_set(name):
    if not case(name).discrete:
        assert_same_numbers(case(name), wide=False)


def test_second_derivatives_in_32_bits():
    regression = case("linear_regression")
    root = regression.exact.root
    with jax.enable_x64(False):
        hessian = jax.hessian(regression.target.logp)(jax.numpy.zeros(3))
    assert_allclose(-hessian, root.T @ root, rtol=1e-5)


def test_32_bits_keep_the_digits_of_the_data():
    """In 32 bits, these observations and the known part of their mean would all round to 1e9."""
    with pm.Model() as model:
        pm.Normal("y", 1e9 + pm.Normal("theta"), observed=1e9 + np.array([1.0, 2.0]))
    target, x = PyMCTarget(model, ["theta"]), np.array([[0.5], [1.5]], np.float32)
    with jax.enable_x64(False):
        assert_allclose(jax.jit(jax.vmap(target.logp))(x), target.logp(x), rtol=1e-6)
        assert_allclose(jax.vmap(jax.grad(target.logp))(x), target.grad(x), rtol=1e-6)


def metropolis(x, target, rng):
    """It compares a density for JAX's arrays with one for NumPy's."""
    proposal = jax.numpy.asarray(x + rng.standard_normal(x.shape))
    accepted = np.log(rng.random(len(x))) < target.logp(proposal) - target.logp(x)
    return np.where(accepted[:, None], proposal, x)


def test_a_kernel_in_32_bits_passes():
    assert not jax.config.jax_enable_x64
    assert_passes(check_kernel("gaussian_mean", metropolis, seed=1, tolerance=0.2))


@pytest.mark.parametrize("y", [[-1e4, 1e4], [1e8, 1e8]], ids=["large density", "large position"])
def test_32_bits_are_refused_where_they_would_decide_the_verdict(y):
    chosen = case("gaussian_mean", y=y, noise_sd=1, prior_mean=0, prior_sd=1e9)
    result = check_kernel(chosen, metropolis, seed=1)
    assert result.verdict == "error"
    assert "jax_enable_x64" in result.message
