import time
from functools import partial

import chains
import numpy as np
import pymc as pm
import pytest

from exactzoo.comparisons import assert_passes, case, check_kernel, check_sampler


def metropolis(x, target, rng, step=0.1, power=1.0):
    proposal = x + step * rng.standard_normal(x.shape)
    accepted = np.log(rng.random(len(x))) < power * (target.logp(proposal) - target.logp(x))
    return np.where(accepted[:, None], proposal, x)


def test_a_right_kernel_passes_and_a_wrong_one_fails():
    assert_passes(check_kernel("linear_regression", metropolis, seed=1))
    result = check_kernel("linear_regression", partial(metropolis, power=1.25), seed=1)
    assert (result.verdict, result.findings[0].kind) == ("fail", "sd")
    assert result.cause == "bias"


def test_a_slow_first_call_changes_nothing():
    waits = [1.5]

    def compiles(x, target, rng):
        time.sleep(waits.pop() if waits else 0)
        return metropolis(x, target, rng)

    late, quick = (
        check_kernel("linear_regression", step, seed=1, tolerance=0.2, max_seconds=30)
        for step in (compiles, metropolis)
    )
    assert (late.verdict, late.settings, late.variables) == (
        "pass",
        quick.settings,
        quick.variables,
    )


def test_a_right_kernel_that_rarely_reaches_the_tails_does_not_fail():
    normal = chains.standard_normal(1)
    results = [
        check_kernel(normal, chains.light_proposals_kernel, seed=s, tolerance=0.1) for s in range(5)
    ]
    assert "fail" not in [result.verdict for result in results]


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


def test_one_proposal_for_the_whole_batch_is_named():
    def step(x, target, rng):
        new = x + rng.standard_normal()
        accepted = np.log(rng.random(len(x))) < target.logp(new) - target.logp(x)
        return np.where(accepted[:, None], new, x)

    result = check_kernel("gaussian_mean", step, seed=1, max_draws=60_000)
    assert (result.verdict, "rows of a batch move together" in result.message) == (
        "inconclusive",
        True,
    )


def mixed(x, target, rng, up=0.5, half=0.0):
    """A step of 1 in the discrete columns, and then a Gaussian one in the others."""
    for whole in (True, False):
        step = (
            np.where(rng.random(x.shape) < up, 1, -1) + half
            if whole
            else 0.2 * rng.standard_normal(x.shape)
        )
        proposal = x + step * (target.discrete == whole)
        accepted = np.log(rng.random(len(x))) < target.logp(proposal) - target.logp(x)
        x = np.where(accepted[:, None], proposal, x)
    return x


@pytest.mark.parametrize(
    ("options", "verdict"), [({}, "pass"), ({"up": 0.7}, "fail"), ({"half": 0.5}, "fail")]
)
@pytest.mark.slow
def test_a_plain_kernel_on_a_discrete_variable(options, verdict):
    result = check_kernel("change_point", partial(mixed, **options), seed=1, tolerance=0.2)
    assert result.verdict == verdict
    assert ("whole number" in result.message) == ("half" in options)


@pytest.mark.slow
@pytest.mark.parametrize("step", [pm.BinaryGibbsMetropolis, pm.CategoricalGibbsMetropolis])
def test_pymcs_gibbs_steps(step):
    with pm.Model() as model:
        mean = pm.Bernoulli("k", 0.3, shape=2) @ [2, -1.5]
        pm.Normal("y", mean, 1.7, observed=2.2)
    assert_passes(check_kernel(model, step, seed=1, tolerance=0.3))
    assert check_kernel("gaussian_mean", step, seed=1).verdict == "not applicable"
    with model:
        pm.Normal("z", mean + pm.Normal("b", 0.6, 2), 1.7, observed=-0.4)
    assert_passes(check_sampler(model, step, seed=1, tolerance=0.3))
