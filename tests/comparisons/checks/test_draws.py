import json
import pickle
import zipfile

import chains
import numpy as np
import pytest
import xarray as xr
from scipy import special

from exactzoo import comparisons
from exactzoo.comparisons import Result, case

STRICT = 1e-7


def check(*args, **options):
    return comparisons.check_draws(*args, false_alarm_rate=STRICT, **options)


def check_standard(z, **options):
    """On a posterior that is N(0, I)."""
    d = z.shape[-1]
    return check(
        case("linear_regression", X=np.empty((0, d)), y=[], noise_sd=1, prior_cov=1),
        {"w": z},
        **options,
    )


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def with_column(z, column, values):
    z = z.copy()
    z[..., column] = values
    return z


FAULTS = {
    "mean": lambda z, rng: with_column(z, 1, z[..., 1] + 0.1),
    "sd": lambda z, rng: with_column(z, 1, z[..., 1] * 0.92),
    "skew": lambda z, rng: with_column(z, 1, (rng.gamma(30, size=z.shape[:2]) - 30) / 30**0.5),
    "tails": lambda z, rng: with_column(z, 1, np.clip(z[..., 1], -2.3, 2.3) / 0.981),
    "shape": lambda z, rng: with_column(
        z, 1, z[..., 1] + 0.02 * np.sin(60 * special.ndtr(z[..., 1]))
    ),
    "wild": lambda z, rng: z + 9 * (np.arange(z.size) == 301).reshape(z.shape),
    "shared": lambda z, rng: with_column(
        z, 1, (z[..., 1] + rng.standard_normal(z.shape[1])) / 2**0.5
    ),
    "not finite": lambda z, rng: np.where((np.arange(z.size) == 301).reshape(z.shape), np.nan, z),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_each_kind_of_fault_is_named(kind, rng):
    z = rng.standard_normal((4, 5000, 3))
    assert check_standard(z).verdict != "fail"
    result = check_standard(FAULTS[kind](z, rng))
    assert result.verdict == "fail"
    assert (result.findings[0].variable, result.findings[0].kind) == ("w[1]", kind)


def test_the_size_of_a_fault_and_its_interval(rng):
    (finding, *_) = check_standard(FAULTS["sd"](rng.standard_normal((4, 5000, 3)), rng)).findings
    assert finding.size == pytest.approx(-0.08, abs=0.025)
    assert finding.high - finding.low == pytest.approx(2 * 1.96 * 0.92 / np.sqrt(40_000), rel=0.35)
    assert "too narrow" in finding.text


@pytest.mark.parametrize("d", [3, 120])
@pytest.mark.parametrize("linear", [True, False])
def test_wrong_dependence_with_right_marginals(d, linear, rng):
    z = rng.standard_normal((4, 1000, d))
    mixed = 0.5 * z[..., 0] + 0.75**0.5 * z[..., -1]
    result = check_standard(
        with_column(z, -1, mixed if linear else np.copysign(mixed, rng.standard_normal((4, 1000))))
    )
    assert result.findings[0].kind == "dependence"
    assert "w[0]" in result.message
    assert f"w[{d - 1}]" in result.message


def test_chains_that_only_disagree_are_slow_and_not_wrong(rng):
    offsets = 0.4 * np.array([1, -1, 1, -1])[:, None, None]
    result = check_standard(0.84**0.5 * rng.standard_normal((4, 5000, 1)) + offsets)
    assert (result.verdict, "have not mixed" in result.message) == ("inconclusive", True)


def test_a_failure_gives_no_cause_and_says_what_would(rng):
    result = check_standard(1.2 * rng.standard_normal((4, 1000, 1)))
    assert (result.verdict, result.cause) == ("fail", None)
    assert all(word in result.message for word in ("biased", "converged", "check_kernel"))


def test_the_largest_error_leads_and_not_the_clearest(rng):
    z = rng.standard_normal((4, 5000, 2))
    z[..., 1] = chains.autoregressive(rng, (4, 5000), 0.95)
    first, second, *_ = check_standard(z + np.array([0.3, 0.8])).findings
    assert (first.variable, second.variable) == ("w[1]", "w[0]")


@pytest.mark.parametrize("end", [0.01, 0.99])
def test_a_missing_tail_is_caught(end, rng):
    funnel = case("regression_funnel")
    draws = funnel.exact.sample(17_000, rng)
    inside = (draws["sigma"] < funnel.exact.quantile(end)["sigma"]) == (end > 0.5)

    def first(rows):
        return {k: x[rows][:16_000].reshape(4, 4000, *x.shape[1:]) for k, x in draws.items()}

    assert check(funnel, first(slice(None))).verdict == "pass"
    result = check(funnel, first(inside))
    assert (result.verdict, result.findings[0].variable) == ("fail", "sigma")


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("regression_funnel", "w, sigma (tails too heavy)"),
        ("change_point", "switch (discrete)"),
        ("coin", "Tails and shapes"),
    ],
)
def test_a_pass_names_what_it_does_not_bound(name, left_out):
    result = check(name, case(name).exact.sample((4, 2000), 0))
    assert (result.verdict, left_out in result.message) == ("pass", True)
    assert result.message.startswith("No mean") == (name == "coin")


def test_one_wrong_direction_among_hundreds(rng):
    z = rng.standard_normal((4, 4000, 300))
    assert check_standard(z).verdict == "pass"
    result = check_standard(chains.distorted(z, "sd", 0.2, rng))
    assert (result.verdict, result.findings[0].kind) == ("fail", "dependence")


def test_one_bad_coordinate_among_hundreds(rng):
    z = rng.standard_normal((4, 1000, 300))
    assert check_standard(with_column(z, 217, z[..., 217] * 1.15)).findings[0].variable == "w[217]"


def test_slow_short_and_frozen_chains_are_inconclusive(rng):
    slow = check_standard(chains.autoregressive(rng, (4, 1000, 3), 0.995))
    assert slow.verdict == "inconclusive"
    assert slow.draws_needed > slow.draws
    assert check_standard(rng.standard_normal((1, 5, 3))).verdict == "inconclusive"
    frozen = check_standard(np.repeat(rng.standard_normal((2000, 1, 3)), 10, axis=1))
    assert frozen.verdict == "inconclusive"
    assert "never moves" in frozen.message
    assert frozen.variables[0]["ess"] is None


def test_a_gross_error_fails_even_in_slow_chains(rng):
    z = chains.autoregressive(rng, (16, 250, 1), 0.98)
    assert check_standard(z).verdict == "inconclusive"
    assert check_standard(0.7 * z + 2).verdict == "fail"


def test_a_nearly_frozen_direction_across_coordinates_is_not_a_failure(rng):
    z, direction = rng.standard_normal((4, 1000, 3)), np.ones((3, 1)) / 3**0.5
    crawl = np.cumsum(1e-3 * rng.standard_normal((4, 1000, 1)), axis=1)
    assert check_standard(z + (crawl - z @ direction) @ direction.T).verdict == "inconclusive"


def test_draws_outside_the_support_fail():
    theta = case("coin").exact.sample((4, 100), 0)["theta"]
    theta[2, 7] = -0.01
    result = check("coin", {"theta": theta})
    assert (result.verdict, result.findings[0].kind) == ("fail", "support")
    assert "chain 2, draw 7" in result.message


@pytest.mark.parametrize(
    "piled",
    [
        case("coin", flips=[1] * 5, alpha=0.02, beta=0.02),
        case("poisson_rate", counts=[0], alpha=0.001, beta=0.001),
    ],
)
def test_a_posterior_that_rounds_to_its_bound_is_not_a_failure(piled):
    assert check(piled, piled.exact.sample((4, 1000), 0)).verdict != "fail"


def test_two_points_with_the_right_mean_and_sd_fail(rng):
    assert check_standard(rng.choice([-1.0, 1.0], (4, 1000, 1))).verdict == "fail"


def test_one_huge_draw_is_called_wild(rng):
    z = rng.standard_normal((4, 1000, 2))
    z[1, 5, 1] = 1e200
    assert check_standard(z).findings[0].kind == "wild"


def test_a_variance_passed_as_an_sd_names_the_variable():
    wrong = case("gaussian_mean", prior_sd=0.25).exact.sample((4, 1000), 0)
    assert check(case("gaussian_mean", prior_sd=0.5), wrong).findings[0].variable == "theta"


def test_predictive_faults(rng):
    regression = case("linear_regression")
    draws = regression.exact.sample((4, 4000), rng)
    signal = draws["w"] @ regression.new["X_new"].T
    right = signal + 0.5 * rng.standard_normal(signal.shape)
    assert check(regression, draws, predictive=right).verdict != "fail"
    noiseless = check(regression, draws, predictive=signal).findings[0]
    assert (noiseless.variable[:5], noiseless.kind) == ("y_new", "sd")
    grouped = {"posterior": draws, "predictions": {"y_new": signal}}
    assert check(regression, grouped).verdict == "fail"
    unpaired = check(regression, draws, predictive=right[:, ::-1])
    assert unpaired.findings[0].kind == "dependence"
    assert "y_new" in unpaired.message


def test_a_chain_in_one_mode_fails_although_r_hat_is_fine():
    mixture = case("mixture_separated")
    result = check(mixture, mixture.exact.modes[0].sample((4, 1000), 0))
    assert result.verdict == "fail"
    assert max(row["r_hat"] for row in result.variables) < 1.01


def test_missing_moments_are_said_to_be_missing():
    heavy = case("regression_no_variance")
    draws = heavy.exact.sample((4, 2000), 0)
    assert "No exact sd exists for w[0]" in str(check(heavy, draws))
    assert check(heavy, draws | {"sigma": 1.3 * draws["sigma"]}).verdict == "fail"


def posteriordb(reference, name):
    def read(part):
        with zipfile.ZipFile(reference / "posteriordb" / f"{name}.{part}.json.zip") as archive:
            return json.loads(archive.read(archive.namelist()[0]))

    draws = read("draws")
    return read("data"), {key: np.array([chain[key] for chain in draws]) for key in draws[0]}


def test_stan_draws_for_eight_schools_pass(reference):
    _, draws = posteriordb(reference, "eight_schools")
    draws["theta"] = np.stack([draws[f"theta[{j}]"] for j in range(1, 9)], -1)
    assert comparisons.check_draws("hierarchical_means", draws).verdict == "pass"


@pytest.mark.parametrize(("noise_shape", "verdict"), [(-0.5, "pass"), (0, "fail")])
def test_stan_draws_for_mesquite_show_one_degree_of_freedom(reference, noise_shape, verdict):
    data, draws = posteriordb(reference, "mesquite")
    volume = np.prod([data[key] for key in ("diam1", "diam2", "canopy_height")], axis=0)
    X, y = np.column_stack([np.ones(len(volume)), np.log(volume)]), np.log(data["weight"])
    draws["w"] = np.stack([draws["beta[1]"], draws["beta[2]"]], -1)
    result = comparisons.check_draws(
        case("linear_regression_unknown_noise", X=X, y=y, noise_shape=noise_shape), draws
    )
    assert result.verdict == verdict
    assert [finding.variable for finding in result.findings[:1]] == ["sigma"] * (verdict == "fail")


def test_the_table_agrees_with_numpy_and_arviz(rng):
    import arviz as az

    theta = 0.9 + 0.55 * chains.autoregressive(rng, (4, 1000), 0.5)
    row = (
        check("gaussian_mean", xr.Dataset({"theta": (("draw", "chain"), theta.T)}))
        .to_dataframe()
        .loc["theta"]
    )
    expected = [theta.mean(), theta.std(), np.median(theta), az.rhat(theta), az.ess(theta)]
    np.testing.assert_allclose(row[["mean", "sd", "q50", "r_hat", "ess"]], expected, rtol=1e-5)
    assert row["mean_mcse"] == pytest.approx(0.55 * np.sqrt(3 / 4000), rel=0.6)


def test_a_result_survives_json_and_pickle():
    heavy = case("regression_no_variance")
    result = check(heavy, heavy.exact.sample((2, 300), 0))
    again = Result.from_dict(json.loads(result.to_json(), parse_constant=pytest.fail))
    assert again == result == pickle.loads(pickle.dumps(result))
    assert again.to_dict() == result.to_dict()
    assert "sigma" in again._repr_html_()


def test_only_a_pass_is_true():
    result = check("coin", case("coin").exact.sample((1, 20), 0))
    assert not result
    with pytest.raises(AssertionError, match="INCONCLUSIVE  coin"):
        comparisons.assert_passes(result)


@pytest.mark.parametrize(
    ("draws", "options", "message"),
    [
        ({"beta": np.zeros((4, 9, 3))}, {}, r"no variable 'w'; it has \['beta'\]"),
        ({"w": np.zeros((9, 3))}, {}, r"w must have shape \(chain, draw, 3\)"),
        ({"w": np.zeros((4, 0, 3))}, {}, "there are no draws"),
        (np.zeros((4, 9, 3)), {}, "must be a dict"),
        ({"w": np.zeros((4, 9, 3))}, {"predictive": np.zeros((4, 9, 2))}, "3 new observations"),
        (
            {"w": np.zeros((4, 9, 3))},
            {"predictive": np.zeros((4, 8, 3))},
            "differ in their numbers",
        ),
        ({"w": np.zeros((4, 9, 3))}, {"tolerance": 0}, "tolerance must be positive"),
    ],
)
def test_bad_input(draws, options, message):
    with pytest.raises(ValueError, match=message):
        check("linear_regression", draws, **options)


def test_cases_take_nothing_silently():
    with pytest.raises(ValueError, match="coin also needs alpha, beta"):
        case("coin", flips=[1, 0])
    with pytest.raises(ValueError, match="Did you mean 'alpha'"):
        case("coin", alpah=2)
    with pytest.raises(ValueError, match="Did you mean 'coin'"):
        case("Coins")
