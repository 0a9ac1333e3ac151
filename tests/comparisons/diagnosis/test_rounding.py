"""Rounded exact draws become exact again, and rounded wrong draws stay wrong."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from exactzoo.comparisons import case, cases, check_draws
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.possible import Impossible, require_possible
from exactzoo.comparisons.diagnosis.rounding.restore import restore
from exactzoo.comparisons.draws.record import NEW, Draws

RATE = 1e-6  # of a false alarm in each assertion
SHAPE = (4, 1000)
#: Cases that rounding is hard on, beside the catalogue's.
OWN = {
    "piled_at_one": lambda: case("coin", flips=[1] * 5, alpha=0.1, beta=0.1),
    "nearly_singular": lambda: case(
        "multivariate_gaussian",
        y=np.outer(np.linspace(-1, 1, 20), [1, 1]),
        prior_count=1,
        prior_df=4,
        prior_scale=0.005,
    ),
    "off_the_grid": lambda: case("bounded_mean", y=[-3], noise_sd=0.5, lower=0.1234, upper=1),
    "far": lambda: case("gaussian_mean", y=[123456.7], noise_sd=1.5, prior_mean=0, prior_sd=1e9),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@cache
def named(name):
    return OWN[name]() if name in OWN else case(name)


def reference_of(name, predictive=True):
    return Reference.of(named(name), predictive)


def saved(x, form):
    """As read back from a file: `form` is a printf format, or a type."""
    if isinstance(form, str):
        return np.array([float(form % v) for v in x.ravel().tolist()]).reshape(x.shape)
    return x.astype(form).astype(float)


def as_draws(values, form=float):
    values = {name: saved(x, form) for name, x in values.items()}
    predictions = values.pop(NEW, None)
    return Draws(values, predictions)


def verdict(name, draws):
    options = {"predictive": draws.predictions, "false_alarm_rate": RATE}
    return check_draws(named(name), draws.parameters, **options).verdict


def look_exact(reference, draws, rng):
    """Are the whitened draws independent standard normals, with none of them wild?"""
    try:
        require_possible(reference, draws.named)
    except Impossible:
        return False
    z = reference.whiten(draws.named, rng).reshape(draws.size, -1)
    n, d = z.shape
    products = (z.T @ z / n - np.eye(d)) / np.sqrt((1 + np.eye(d)) / n)
    return (
        np.abs(z).max() < stats.norm.isf(RATE / z.size)
        and np.abs(products).max() < stats.norm.isf(RATE / d**2)
        and stats.kstest(z, "norm").pvalue.min() > RATE / d
    )


HARD = [
    ("coin_no_heads", "%.3f"),
    ("poisson_no_events", "%.3f"),
    ("piled_at_one", "%.6g"),
    ("piled_at_one", np.float32),
    ("off_the_grid", "%.2f"),
    ("dice_sparse", "%.6f"),
    ("dice_sparse", "%.3f"),
    ("dice", "%.2f"),
    ("ordered_means", "%.1f"),
    ("eight_schools_centred", "%.1f"),
    ("nearly_singular", "%.3f"),
    ("regression_scaled", "%.4f"),
    ("regression_tall", "%.2f"),
    ("regression_polynomial", "%.1f"),
    ("gaussian_mean_far", "%.4g"),
    ("gaussian_mean_far", np.float16),
]


@pytest.mark.parametrize("length", [1000, pytest.param(25_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("name", "form"), HARD)
def test_rounded_exact_draws_become_exact_again(name, form, length, rng):
    reference = reference_of(name)
    stored = as_draws(reference.sample((4, length), rng), form)
    restored, rounding = restore(reference, stored, rng)
    assert not look_exact(reference, stored, rng)
    assert look_exact(reference, restored, rng)
    assert np.isfinite(rounding.blur)
    for variable, x in restored.named.items():
        assert np.array_equal(saved(x, form), stored.named[variable])


@pytest.mark.slow
@pytest.mark.parametrize("form", ["%.3f", "%.4f", "%.6f", "%.4g", "%.6g", np.float32])
@pytest.mark.parametrize("name", cases())
def test_no_case_fails_for_its_digits(name, form, rng):
    assert verdict(name, as_draws(reference_of(name).sample(SHAPE, rng), form)) != "fail"


def test_a_rare_draw_in_the_neck_of_a_funnel(rng):
    """tau keeps its digits, while the thetas fall on both sides of the edge of a far wider cell."""
    reference = reference_of("eight_schools_centred", False)
    values = reference.sample(SHAPE, rng)
    values["mu"][0, 0], values["tau"][0, 0] = 12.345, 1e-5
    values["theta"][0, 0] = 12.345 + 1e-5 * np.tile([1, -1], 4)
    stored = as_draws(values, "%.4g")
    assert not look_exact(reference, stored, rng)
    assert look_exact(reference, restore(reference, stored, rng)[0], rng)


def test_a_rare_tie_is_broken_where_all_else_is_negligible(rng):
    reference = reference_of("ordered_means")
    values = reference.sample(SHAPE, rng)
    values["theta"][0, 0] = 0.312339, 0.312341
    stored = as_draws(values, "%.5f")
    restored, rounding = restore(reference, stored, rng)
    assert rounding.blur < 5e-4
    assert not look_exact(reference, stored, rng)
    assert look_exact(reference, restored, rng)


@pytest.mark.parametrize(
    ("form", "description"),
    [
        ("%.1f", "1 decimal"),
        ("%.6f", "6 decimals"),
        ("%.4g", "4 significant digits"),
        ("%.5e", "6 significant digits"),
        (np.float32, "single precision"),
        (np.float16, "half precision"),
    ],
)
def test_the_format_is_named(form, description, rng):
    reference = reference_of("hierarchical_informative")
    stored = as_draws(reference.sample((2, 200), rng), form)
    assert restore(reference, stored, rng)[1].description == description


def test_decimals_that_were_read_in_single_precision(rng):
    reference = reference_of("dice_sparse")
    stored = as_draws(as_draws(reference.sample(SHAPE, rng), "%.4f").named, np.float32)
    restored, rounding = restore(reference, stored, rng)
    assert rounding.description == "4 decimals"
    assert look_exact(reference, restored, rng)


def test_each_column_has_its_own_format(rng):
    reference = reference_of("linear_regression", False)
    w = reference.sample(SHAPE, rng)["w"]
    w[..., 1], w[..., 2] = w[..., 1].round(4), w[..., 2].round(2)
    restored, rounding = restore(reference, Draws({"w": w}), rng)
    moved = np.abs(restored.parameters["w"] - w).max((0, 1))
    assert moved == pytest.approx([0, 0.5e-4, 0.5e-2], rel=0.05)
    assert rounding.variable == "w[2]"


def test_variables_may_come_in_any_order(rng):
    reference = reference_of("change_point", False)
    values = dict(reversed(reference.sample(SHAPE, rng).items()))
    stored = as_draws(values, "%.1f")
    restored, _ = restore(reference, stored, rng)
    assert restored.parameters["switch"] is stored.parameters["switch"]
    assert look_exact(reference, restored, rng)


@pytest.mark.parametrize("name", ["linear_regression", "change_point", "dice_sparse"])
def test_draws_with_all_their_digits_are_left_alone(name, rng):
    draws = as_draws(reference_of(name).sample(SHAPE, rng))
    restored, rounding = restore(reference_of(name), draws, rng)
    assert restored is draws
    assert rounding is None


def test_negligible_rounding_is_reported_but_costs_no_copy(rng):
    reference = reference_of("linear_regression")
    draws = as_draws(reference.sample(SHAPE, rng), "%.6g")
    restored, rounding = restore(reference, draws, rng)
    assert restored is draws
    assert 0 < rounding.blur < 1e-3


def test_the_blur_covers_a_shift_that_the_digits_hide(rng):
    reference = reference_of("gaussian_mean", False)
    stored = as_draws(reference.sample(SHAPE, rng), "%.1f")
    theta = stored.parameters["theta"]
    assert np.array_equal(saved(theta + 0.049, "%.1f"), theta)
    assert 0.049 < restore(reference, stored, rng)[1].blur * reference.sd[0] < 0.055


def test_the_blur_covers_a_narrow_direction(rng):
    reference = reference_of("gaussian_process_smooth", False)
    stored = as_draws(reference.sample((1, 100), rng), "%.2f")
    assert 0.005 / reference.sd.min() < 0.05 < 0.15 < restore(reference, stored, rng)[1].blur < 0.3


def test_the_blur_is_infinite_where_no_chain_settles(rng):
    reference = reference_of("gaussian_process_smooth", False)
    stored = as_draws(reference.sample((1, 100), rng), "%.1f")
    assert restore(reference, stored, rng)[1].blur == np.inf


def test_too_few_digits_are_not_blamed_on_the_sampler(rng):
    stored = as_draws(reference_of("far", False).sample(SHAPE, rng), "%.6g")
    result = check_draws(named("far"), stored.parameters, false_alarm_rate=RATE)
    assert (result.verdict, "6 significant digits" in result.message) == ("inconclusive", True)


@pytest.mark.parametrize(("scale", "shift"), [(1.2, 0), (0.8, 0), (1, 0.2), (1, 0)])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("gaussian_mean", "%.6g"),
        ("coin_many_flips", "%.4f"),
        ("regression_tall", "%.4f"),
        ("regression_scaled", "%.4f"),
    ],
)
def test_an_error_that_the_digits_show_still_fails(name, form, scale, shift, rng):
    reference = reference_of(name, False)
    ((variable, x),) = reference.sample((4, 2500), rng).items()
    first, mean, sd = x.reshape(4, 2500, -1)[..., 0], reference.mean[0], reference.sd[0]
    first[:] = mean + scale * (first - mean) + shift * sd
    failed = verdict(name, as_draws({variable: x}, form)) == "fail"
    assert failed == ((scale, shift) != (1, 0))


@pytest.mark.parametrize(
    ("name", "wrong", "fault"),
    [
        ("dice", [0.17] * 6, "the sum is 1.02"),
        ("dice", [0.1666] * 5 + [0.1676], "the sum is 1.0006"),
        ("poisson_no_events", -0.001, "-0.001"),
        ("poisson_no_events", -0.0001, "-0.0001"),
        ("ordered_means", [0.5002, 0.5], "entry 0 is above entry 1, by 0.0002"),
        ("coin", np.nan, "nan"),
        ("linear_regression", np.inf, "inf"),
    ],
)
def test_what_rounding_cannot_explain_stays_impossible(name, wrong, fault, rng):
    reference = reference_of(name)
    values = reference.sample((4, 100), rng)
    next(iter(values.values()))[2, 7] = wrong
    restored, _ = restore(reference, as_draws(values, "%.4f"), rng)
    with pytest.raises(Impossible) as raised:
        require_possible(reference, restored.named)
    message = raised.value.conclusion().message
    assert f"in 1 of 400 draws (first in chain 2, draw 7: {fault})" in message


@pytest.mark.parametrize("excess", [0, 0.1])
def test_more_zeros_than_the_cell_holds_fail(excess, rng):
    theta = named("coin_no_heads").exact.sample(SHAPE, rng)["theta"]
    theta[rng.random(SHAPE) < excess] = 0
    assert verdict("coin_no_heads", as_draws({"theta": theta}, "%.6f")) == (
        "fail" if excess else "pass"
    )


def test_two_points_whole_numbers_and_constants_do_not_pass(rng):
    standard = case("gaussian_mean", y=[0], noise_sd=2**0.5, prior_mean=0, prior_sd=2**0.5)
    z = rng.standard_normal(SHAPE)

    def judged(theta):
        return check_draws(standard, {"theta": theta}, false_alarm_rate=RATE).verdict

    assert [judged(z.round(2)), judged(np.sign(z))] == ["pass", "fail"]
    assert judged(z.round()) != "pass"
    assert "pass" not in [judged(np.full(SHAPE, value)) for value in (0.0, 0.1, 0.123)]


@pytest.mark.parametrize("name", ["dice_sparse", "regression_scaled", "multivariate_gaussian"])
def test_repeats_stay_repeats_and_keep_their_own_predictions(name, rng):
    reference = reference_of(name)
    values = reference.exact.sample(SHAPE, rng)
    values = {variable: np.repeat(x, 3, axis=1) for variable, x in values.items()}
    values[NEW] = reference.predictive.given(values).sample(rng)
    restored, _ = restore(reference, as_draws(values, "%.3f"), rng)
    for x in restored.parameters.values():
        assert np.array_equal(x[:, 0::3], x[:, 2::3])
        assert not np.array_equal(x[:, 3::3], x[:, 2:-1:3])
    last = as_draws({variable: x[:, 2::3] for variable, x in restored.named.items()})
    assert look_exact(reference, last, rng)


def test_a_frozen_chain_and_a_frozen_column_stay_frozen(rng):
    reference = reference_of("linear_regression")
    values = reference.sample(SHAPE, rng)
    values["w"][0] = values["w"][0, 0]
    values["w"][1, :, 2] = values["w"][1, 0, 2]
    w = restore(reference, as_draws(values, "%.3f"), rng)[0].parameters["w"]
    assert np.argwhere(np.ptp(w, axis=1) == 0).tolist() == [[0, 0], [0, 1], [0, 2], [1, 2]]


@pytest.mark.parametrize("name", ["coin", "dice", "multivariate_gaussian", "linear_regression"])
def test_the_density_of_predictions(name, rng):
    reference = reference_of(name)
    draw = reference.sample((), rng)
    given, y = reference.predictive.given(draw), draw[NEW]
    expected = {
        "coin": lambda: stats.binom.logpmf(y[0], 10, draw["theta"]),
        "dice": lambda: stats.multinomial.logpmf(y, 10, draw["p"]),
        "multivariate_gaussian": lambda: stats.multivariate_normal.logpdf(
            y, draw["mu"], draw["cov"]
        ),
        "linear_regression": lambda: stats.norm.logpdf(y, given.mean, 0.5).sum(),
    }
    assert given.logpdf(y) == pytest.approx(expected[name]())
