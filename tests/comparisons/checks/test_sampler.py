import itertools
import sys
import time
import tracemalloc

import chains
import numpy as np
import pytest
from scipy import stats

from exactzoo.comparisons import Run, case, check_sampler


def gaussian(case, *, chains, draws, seed, scale=1.0, rho=0.0):
    z = autoregressive(np.random.default_rng(seed), (chains, draws), rho)
    return {"theta": case.exact.mean["theta"] + scale * case.exact.sd["theta"] * z}


autoregressive = chains.autoregressive


def test_a_right_sampler_passes_and_repeats():
    first, second, other = (
        check_sampler("gaussian_mean", gaussian, seed=seed, rho=0.5) for seed in (1, 1, 2)
    )
    assert first.verdict == "pass"
    assert first.bound < 0.05
    assert first.variables == second.variables != other.variables
    assert first.options == {"rho": 0.5}
    assert first.efficiency["ess_per_draw"] == pytest.approx(1 / 3, rel=0.5)


def test_a_failure_is_confirmed_on_fresh_seeds():
    seeds = []

    def narrow(case, *, seed, **size):
        seeds.append(seed)
        return gaussian(case, seed=seed, scale=0.8, **size)

    result = check_sampler("gaussian_mean", narrow, seed=1)
    assert (result.verdict, result.cause) == ("fail", None)
    assert len(set(seeds)) == len(seeds) >= 9  # the screen, and 32 fresh chains
    assert "Run(draws, kernel=step)" in result.message


def test_one_unlucky_run_is_not_a_failure():
    scales = iter([0.9])

    def unlucky(case, **arguments):
        return gaussian(case, scale=next(scales, 1), **arguments)

    assert check_sampler("gaussian_mean", unlucky, seed=1).verdict != "fail"


def test_a_slow_sampler_is_inconclusive_within_its_budget():
    result = check_sampler("gaussian_mean", gaussian, seed=1, rho=0.99, max_draws=100_000)
    assert result.verdict == "inconclusive"
    assert result.draws <= 100_000 < result.draws_needed


@pytest.mark.slow
def test_a_small_error_is_found_in_flat_memory():
    def peak(**options):
        tracemalloc.start()
        result = check_sampler("gaussian_mean", gaussian, seed=1, **options)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return result, used

    short, little = peak(tolerance=1e-4, max_draws=6_000_000)
    _, more = peak(tolerance=1e-4, max_draws=12_000_000)
    long = check_sampler("gaussian_mean", gaussian, seed=1, tolerance=0.001, scale=1.003)
    assert long.verdict == "fail"
    assert long.findings[0].size == pytest.approx(0.003, abs=0.0025)
    assert short.verdict == "inconclusive"
    assert more < 1.2 * little


@pytest.mark.parametrize(
    ("sampler", "verdict", "words"),
    [
        (lambda case, **_: 1 / 0, "error", "ZeroDivisionError"),
        (lambda case, **_: sys.exit(4), "error", "SystemExit"),
        (lambda case, **_: time.sleep(30), "error", "ran out of time"),
        (lambda case, **_: None, "error", "must be a dict"),
        (
            lambda case, chains, draws, seed: {"theta": np.ones((draws, chains))},
            "error",
            "returned (1000, 4)",
        ),
        (
            lambda case, chains, draws, seed: {"theta": np.ones((chains, draws))},
            "inconclusive",
            "never moves",
        ),
        (
            lambda case, chains, draws, seed: gaussian(
                case, chains=chains, draws=draws, seed=0, rho=0.5
            ),
            "inconclusive",
            "same draws",
        ),
    ],
)
def test_broken_samplers(sampler, verdict, words):
    result = check_sampler(
        "gaussian_mean", sampler, seed=1, max_seconds=2 if "time" in words else 60
    )
    assert result.verdict == verdict
    assert words in result.message


@pytest.mark.parametrize(
    ("sampler", "options", "message"),
    [
        ("pymc-nut", {}, "Did you mean 'pymc-nuts'"),
        ("exact", {"tolerence": 0.1}, "tolerence"),
        ("nowhere:f", {}, "cannot import nowhere"),
        (lambda x: x, {}, "cannot be called as"),
        ("exact", {"seed": -1}, "seed must be"),
    ],
)
def test_bad_usage(sampler, options, message):
    with pytest.raises(ValueError, match=message):
        check_sampler("coin", sampler, **options)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ValueError, match="pip install nutpie"):
        check_sampler("coin", "nutpie")


def from_chains(kind):
    def sampler(case, *, chains, draws, seed):
        return {"w": kind(np.random.default_rng(seed), 1, draws)}

    return sampler


@pytest.mark.parametrize("kind", chains.HIDDEN_SLOWNESS, ids=lambda kind: kind.__name__)
def test_a_right_sampler_with_hidden_slowness_does_not_fail(kind):
    """The control is the same chains, shifted."""
    normal, options = chains.standard_normal(1), {"tolerance": 0.1, "max_draws": 100_000}
    verdicts = [
        check_sampler(normal, from_chains(kind), seed=s, **options).verdict for s in range(5)
    ]
    assert "fail" not in verdicts
    shifted = from_chains(lambda *arguments: kind(*arguments) + 4)
    assert check_sampler(normal, shifted, seed=0, **options).verdict == "fail"


def test_an_interval_covers_the_variation_between_runs():
    def fitted(case, *, seed, **size):
        scale = 1.3 + 0.05 * np.random.default_rng([seed, 1]).standard_normal()
        return Run(gaussian(case, seed=seed, scale=scale, **size), coupled=True)

    found = [check_sampler("gaussian_mean", fitted, seed=seed).findings[0] for seed in range(20)]
    assert sum(f.low < 0.3 < f.high for f in found) >= stats.binom.ppf(1e-5, 20, 0.93)


def test_the_verdict_does_not_depend_on_the_machine_s_speed():
    def slow(case, **arguments):
        time.sleep(0.6)
        return gaussian(case, **arguments)

    quick, late = (
        check_sampler("gaussian_mean", f, seed=1, max_seconds=s)
        for f, s in ((gaussian, 300), (slow, 30))
    )
    assert (quick.verdict, quick.draws, quick.variables) == (
        late.verdict,
        late.draws,
        late.variables,
    )


def test_finished_runs_are_judged_when_time_runs_out():
    waits = iter([0])

    def stalls(case, **arguments):
        for _ in range(next(waits, 600)):
            time.sleep(0.05)
        return gaussian(case, **arguments)

    result = check_sampler("gaussian_mean", stalls, seed=1, max_seconds=2, tolerance=0.02)
    assert (result.verdict, result.draws, len(result.variables)) == ("inconclusive", 4000, 1)
    assert "ran out of time" in result.message


def test_compiling_is_outside_the_budget():
    def compiles(case, **arguments):
        case.once("compiled", lambda: time.sleep(3))
        return gaussian(case, **arguments)

    fresh = case("gaussian_mean", prior_sd=3)
    assert check_sampler(fresh, compiles, seed=1, max_seconds=2, tolerance=0.2).verdict == "pass"


def test_rounded_draws_from_a_sampler_are_allowed_for():
    def printed(case, *, chains, draws, seed):
        return {"theta": case.exact.sample((chains, draws), seed)["theta"].round(6)}

    assert check_sampler("coin_no_heads", printed, seed=1).verdict == "pass"


@pytest.mark.parametrize("fault", [lambda x: x + 1.5, lambda x: x[0]], ids=["offset", "stuck"])
@pytest.mark.parametrize("bad_run", [0, 1])
def test_a_run_with_a_bad_chain_is_not_replaced_by_a_clean_one(fault, bad_run):
    """From that run on, one chain in ten is bad, except in the next run."""
    calls = itertools.count(-bad_run)

    def sampler(case, *, chains, draws, seed):
        theta, call = case.exact.sample((chains, draws), seed)["theta"], next(calls)
        bad = np.random.default_rng([seed, 1]).random(chains) < (0.1 if call > 1 else 0)
        bad[0] |= call == 0
        return {"theta": [fault(x) + 0 * x if b else x for x, b in zip(theta, bad, strict=True)]}

    options = {"seed": 1, "tolerance": 0.03, "max_draws": 300_000}
    assert check_sampler("gaussian_mean", sampler, **options).verdict != "pass"


def test_replicates_are_judged():
    calls = itertools.count()

    def sampler(case, *, chains, draws, seed):
        theta = case.exact.sample((chains, draws), seed)["theta"]
        return {"theta": theta + 0.5 * (next(calls) > 0)}

    result = check_sampler("gaussian_mean", sampler, seed=1, tolerance=0.25, replicates=3)
    assert result.verdict == "fail"
