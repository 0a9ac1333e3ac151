"""Bug, or just slow? The kernels here are random walks on the exact density."""

import numpy as np
import pytest

from exactzoo.comparisons import Result, Run, case, check_sampler

NORMAL = case("gaussian_mean")


def walk(power=1.0, scale=1.3):
    def step(x, target, rng):
        new = x + scale * rng.standard_normal(x.shape)
        accepted = np.log(rng.random(len(x))) < power * (target.logp(new) - target.logp(x))
        return np.where(accepted[:, None], new, x)

    return step


def sampler(step, start, tune, kernel=None):
    def sample(case, *, chains, draws, seed):
        rng = np.random.default_rng(seed)
        states = [start + 0.01 * rng.standard_normal((chains, case.target.dim))]
        for _ in range(tune + draws):
            states.append(step(states[-1], case.target, rng))
        return Run(case.target.constrain(np.stack(states[-draws:], 1)), kernel=kernel or step)

    return sample


def test_a_wrong_transition_is_bias():
    result = check_sampler(NORMAL, sampler(walk(power=1.4), 1, 100), seed=1)
    assert (result.verdict, result.cause) == ("fail", "bias")
    assert Result.from_dict(result.to_dict()).cause == "bias"


def test_warm_up_left_in_is_convergence():
    result = check_sampler(NORMAL, sampler(walk(), 12, 0), seed=1)
    assert (result.verdict, result.cause) == ("fail", "convergence")


@pytest.mark.slow
def test_chains_held_in_one_mode_are_convergence():
    mixture = case("mixture_separated")
    held = sampler(walk(scale=0.15), mixture.exact.modes[0].centre, 200)
    result = check_sampler(mixture, held, seed=1, chains=16)
    assert (result.verdict, result.cause) == ("fail", "convergence")


def test_a_pass_has_no_cause():
    result = check_sampler(NORMAL, sampler(walk(), 1, 100), seed=1, tolerance=0.2)
    assert (result.verdict, result.cause) == ("pass", None)


@pytest.mark.parametrize(
    ("kernel", "options", "words"),
    [
        (lambda x, target, rng: 1 / 0, {}, "ZeroDivisionError"),
        (walk(scale=0.05), {"max_draws": 20_000}, "max_draws"),
    ],
)
def test_a_kernel_that_cannot_be_judged_leaves_the_failure_without_a_cause(kernel, options, words):
    result = check_sampler(NORMAL, sampler(walk(power=4), 1, 100, kernel), seed=1, **options)
    assert (result.verdict, result.cause) == ("fail", None)
    assert words in result.message


@pytest.mark.slow
def test_a_fault_that_takes_hundreds_of_steps_to_show_is_still_bias():
    """One step in 200 leaves the smaller mode for the larger, and none goes back."""
    mixture = case("mixture_separated")
    larger, smaller = (mode.centre for mode in mixture.exact.modes)

    def leaking(x, target, rng):
        x = walk(scale=0.15)(x, target, rng)
        in_smaller = np.linalg.norm(x - smaller, axis=1) < np.linalg.norm(x - larger, axis=1)
        leaks = in_smaller & (rng.random(len(x)) < 1 / 200)
        return np.where(leaks[:, None], x + larger - smaller, x)

    result = check_sampler(mixture, sampler(leaking, larger, 200), seed=1, chains=16)
    assert (result.verdict, result.cause) == ("fail", "bias")


def test_a_kernel_that_moves_far_less_than_a_thinned_sampler_shows_nothing():
    """Its fault would take a million steps to show."""
    thinned = sampler(walk(power=2), 1, 100, kernel=walk(power=2, scale=0.001))
    result = check_sampler(NORMAL, thinned, seed=1)
    assert (result.verdict, result.cause) == ("fail", None)
    assert "moves too little" in result.message
