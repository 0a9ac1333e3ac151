"""Weighted, resampled and sorted draws."""

import chains
import numpy as np
import particles
import pytest
import xarray as xr
from scipy import special, stats

from exactzoo.comparisons import Run, assert_passes, case, check_draws, check_sampler, read_draws

NORMAL, REGRESSION = case("gaussian_mean"), case("linear_regression")
FLUKE, RATE = 1e-4, 0.05


def theta(z):
    return {"theta": NORMAL.exact.mean["theta"] + NORMAL.exact.sd["theta"] * z}


def normal(*shape, seed=1):
    return np.random.default_rng(seed).standard_normal(shape)


@pytest.mark.parametrize("runs", [15, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", particles.KINDS + particles.UNEVEN, ids=lambda k: k.__name__)
def test_false_alarms(kind, runs):
    rng = np.random.default_rng(1)
    seen = [particles.assess(*kind(rng, d), rng) for d in np.resize([1, 1, 3, 10], runs).tolist()]
    assert sum(bool(one.alarms(RATE)) for one in seen) <= stats.binom.isf(FLUKE, runs, RATE)
    assert (np.mean([one.trusted for one in seen]) > 0.65) == (kind in particles.KINDS)


def test_the_noise_of_nested_weights_is_measured():
    """Kish's size alone would give these scores an sd of 2.4."""
    rng = np.random.default_rng(2)
    seen = (particles.assess(*particles.nested(rng, 10, 500), rng) for _ in range(60))
    assert 0.6 < np.std([one.signals["radius"].scores[0] for one in seen]) < 1.4


@pytest.mark.parametrize("kind", [particles.wide_proposal, particles.nested, particles.resampled])
def test_power_at_three_times_the_limit(kind):
    rng, size = np.random.default_rng(3), round(3 * 10.4 / 0.1**2)
    made = (kind(rng, 3, size) for _ in range(20))
    seen = (particles.assess(chains.distorted(z, "sd", 0.1, rng), w, rng) for z, w in made)
    assert sum(not one.alarms(1e-3) for one in seen) <= stats.binom.isf(FLUKE, 20, 0.1)


def test_weights_decide_the_verdict_however_they_are_given():
    z = normal(4, 1000)
    right = check_draws(NORMAL, theta(2 * z), log_weights=-1.5 * z**2)
    assert_passes(right)
    assert right.variables[0]["q95"] == pytest.approx(right.variables[0]["exact_q95"], abs=0.1)
    assert right.weights["effective"] == pytest.approx(4000 * 7**0.5 / 4, rel=0.05)
    in_the_dict = check_draws(NORMAL, theta(2 * z) | {"weights": 7 * np.exp(-1.5 * z**2)})
    assert in_the_dict.bound == pytest.approx(right.bound, rel=1e-3)
    assert check_draws(NORMAL, theta(2 * z)).verdict == "fail"
    wrong = check_draws(NORMAL, theta(z), log_weights=z / 2)
    assert (wrong.verdict, wrong.findings[0].kind) == ("fail", "mean")
    assert wrong.findings[0].size == pytest.approx(0.5, abs=0.1)


def test_equal_weights_change_nothing():
    draws = theta(normal(4, 500))
    weighed = check_draws(NORMAL, draws, log_weights=np.full((4, 500), -900.0))
    assert weighed.variables == check_draws(NORMAL, draws).variables


def test_a_draw_without_weight_may_lie_anywhere():
    proposed = 0.3 + 0.3 * normal(1, 4000)
    log_weights = case("coin").exact.logpdf({"theta": proposed}) + (proposed - 0.3) ** 2 / 0.18
    assert_passes(check_draws("coin", {"theta": proposed}, log_weights=log_weights))
    outside = check_draws("coin", {"theta": proposed}, log_weights=np.fmax(log_weights, -5))
    assert outside.findings[0].kind == "support"


@pytest.mark.parametrize(("sd", "words"), [(0.3, "too uneven"), (200, "worth")])
def test_uneven_weights_are_inconclusive(sd, words):
    def sampler(case, *, chains, draws, seed):
        z = sd * normal(1, 4000, seed=seed)
        return Run(theta(z), log_weights=((z / sd) ** 2 - z**2) / 2)

    result = check_sampler(NORMAL, sampler, seed=1)
    assert (result.verdict, words in result.message) == ("inconclusive", True)


def test_repeats_count_once_wherever_they_stand():
    rng = np.random.default_rng(4)
    few = REGRESSION.exact.sample(60, rng)["w"]
    assert check_draws(REGRESSION, {"w": rng.choice(few, (4, 1000))}).verdict == "inconclusive"
    for digits in (4, 16):
        many = REGRESSION.exact.sample(1500, rng)["w"].round(digits)
        result = check_draws(REGRESSION, {"w": rng.choice(many, (1, 4000))})
        assert_passes(result)
        assert result.weights["effective"] == pytest.approx(1 / (1 / 1500 + 1 / 4000), rel=0.1)


def test_values_that_rounding_made_equal_are_not_repeats():
    draws = {"theta": theta(normal(4, 2000))["theta"].round(2)}
    assert check_draws(NORMAL, draws).weights == {}


@pytest.mark.parametrize("name", ["linear_regression", "coin_no_heads", "regression_full_prior"])
@pytest.mark.parametrize("sign", [1, -1])
def test_rows_sorted_by_likelihood_are_not_time(name, sign):
    draws, target = case(name).exact.sample(2000, 5), case(name).target
    order = np.argsort(sign * target.log_likelihood(target.unconstrain(draws)))
    result = check_draws(name, {key: x[None, order] for key, x in draws.items()})
    assert_passes(result)
    assert result.variables[0]["ess"] > 600


def test_a_slow_chain_is_not_taken_for_sorted_rows():
    rng = np.random.default_rng(6)
    slow = (chains.autoregressive(rng, (1, 300), 0.9995) for _ in range(40))
    assert not any(check_draws(NORMAL, theta(z)).weights for z in slow)


@pytest.mark.parametrize(("width", "verdict"), [(1, "pass"), (1.1, "fail")])
def test_a_sampler_may_choose_its_number_of_draws(width, verdict):
    flat = particles.flat_prior(3)

    def nested(case, *, chains, draws, seed):
        rng = np.random.default_rng(seed)
        z, log_weights = particles.nested(rng, 3, rng.integers(400, 900))
        return Run({"w": width * z[None]}, log_weights=special.log_softmax(log_weights)[None])

    assert check_sampler(flat, nested, seed=1).verdict == verdict


@pytest.mark.parametrize(
    ("log_weights", "message"),
    [
        (np.zeros((4, 99)), r"shape \(chain, draw\) = \(4, 100\)"),
        (np.full((4, 100), np.nan), "must be finite or"),
        (np.full((4, 100), -np.inf), "every draw a weight of 0"),
    ],
)
def test_bad_weights_are_refused(log_weights, message):
    with pytest.raises(ValueError, match=message):
        check_draws(NORMAL, theta(normal(4, 100)), log_weights=log_weights)


@pytest.mark.parametrize("runs", [2, 5, 20])
def test_nested_runs_one_after_another(runs):
    rng = np.random.default_rng(7)
    z, log_weights = map(
        np.concatenate, zip(*(particles.nested(rng, 1, 500) for _ in range(runs)), strict=True)
    )
    assert particles.assess(z, log_weights, rng).slowest[0] > 150 * runs


def test_gathering_repeats_makes_no_trend():
    """The heavy particles are those near the middle, and they are the first to appear."""
    rng = np.random.default_rng(8)
    z = 4 * rng.standard_normal(3000)
    rows = rng.choice(z, (1, 30_000), p=special.softmax(-(z**2) / 2 * (1 - 1 / 16)))
    assert check_draws(NORMAL, theta(rows)).variables[0]["ess"] > 400
    assert check_draws(NORMAL, theta(rows)).bound < 0.2


def test_weights_as_a_coordinate_or_under_another_name(tmp_path):
    z, axes = normal(4, 1000), ("chain", "draw")
    data = xr.Dataset({"theta": (axes, theta(z)["theta"])}, {"weight": (axes, np.exp(z / 2))})
    assert check_draws(NORMAL, data).verdict == "fail"
    data.to_netcdf(path := tmp_path / "a.nc", engine="h5netcdf")
    assert check_draws(NORMAL, read_draws(NORMAL, path)).verdict == "fail"
    stats = xr.Dataset({"mass": (axes, np.exp(z / 2))})
    groups = {"posterior": data.drop_vars("weight"), "sample_stats": stats}
    xr.DataTree.from_dict(groups).to_netcdf(path, engine="h5netcdf")
    assert read_draws(NORMAL, path)["unused"] == ["mass"]
    assert (
        check_draws(NORMAL, read_draws(NORMAL, path, rename={"mass": "weight"})).verdict == "fail"
    )
    with pytest.raises(ValueError, match="no variable 'nothing'"):
        read_draws(NORMAL, path, rename={"nothing": "weight"})


@pytest.mark.parametrize("digits", [3, 16])
def test_clipped_values_are_a_fault_and_not_a_heavy_particle(digits):
    clipped = theta(np.clip(normal(4, 1000), -1.7, 1.7))["theta"].round(digits)
    result = check_draws(NORMAL, {"theta": clipped})
    assert (result.verdict, result.weights) == ("fail", {})
    five = np.random.default_rng(9).choice(clipped[0, :5], (1, 4000))
    assert check_draws(NORMAL, {"theta": five}).verdict == "inconclusive"
