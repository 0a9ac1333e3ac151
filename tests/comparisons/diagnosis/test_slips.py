"""Each slip is made here by its own route, and has a near neighbour that must not get its name."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from exactzoo import comparisons
from exactzoo.comparisons.cases.families import FAMILIES
from exactzoo.comparisons.diagnosis.slips import explain
from exactzoo.comparisons.draws.from_memory import as_draws
from exactzoo.comparisons.draws.record import Draws
from exactzoo.comparisons.results.record import Finding
from exactzoo.comparisons.samplers.gallery import FAULTS
from exactzoo.comparisons.samplers.registry import resolve

SHAPE = (4, 5000)
case = cache(comparisons.case)


def solved(name, **changes):
    """Exact draws of the same family with other arguments."""
    solve = FAMILIES[case(name).family].solve
    return name, lambda rng: Draws(solve(**case(name).arguments | changes).sample(SHAPE, rng))


def edited(edit, name="linear_regression", shape=SHAPE):
    """`edit(w, exact, rng)` makes wrong draws from exact ones."""

    def make(rng):
        exact = case(name).exact
        ((variable, w),) = exact.sample(shape, rng).items()
        return Draws({variable: edit(w, exact, rng)})

    return name, make


def kept(keep, name="linear_regression"):
    """Exact draws, of which only those with `keep(x, rng)` remain."""

    def make(rng):
        x = case(name).exact.sample(4 * SHAPE[0] * SHAPE[1], rng)
        rows = np.flatnonzero(keep(x, rng))[: SHAPE[0] * SHAPE[1]].reshape(SHAPE)
        return Draws({variable: values[rows] for variable, values in x.items()})

    return name, make


def predicting(predict):
    """`predict(f, rng)` makes predictions from the regression's function values."""

    def make(rng):
        regression = case("linear_regression")
        x = regression.exact.sample(SHAPE, rng)
        return Draws(x, predict(x["w"] @ regression.new["X_new"].T, rng))

    return "linear_regression", make


def scaled(factors):
    return lambda w, exact, rng: exact.centre + (w - exact.centre) * factors


def started(offsets):
    return lambda w, exact, rng: w + exact.sd["w"] * offsets(np.arange(w.shape[1]))[:, None]


def coupled(w, exact, rng):
    return (
        exact.centre
        + 0.8 * (w - exact.centre)
        + 0.6 * (exact.sample(w.shape[1], rng)["w"] - exact.centre)
    )


def apart(w, exact, rng):
    return np.stack([exact.sample(w.shape[:2], rng)["w"][..., i] for i in range(w.shape[2])], -1)


def mean_field(w, exact, rng):
    return rng.normal(exact.centre, np.diag(np.linalg.inv(exact.cov)) ** -0.5, w.shape)


def stale_gibbs(w, exact, rng):
    A, offsets = np.linalg.inv(exact.cov), w - exact.centre
    for _ in range(40):
        offsets = rng.normal(offsets - offsets @ A / np.diag(A), np.diag(A) ** -0.5)
    return exact.centre + offsets


def skewed(w, exact, rng):
    z = (w - exact.centre) / exact.sd["w"]
    return w + 0.1 * exact.sd["w"] * (z**2 - 1)


def with_outliers(w, exact, rng):
    return scaled(np.where(rng.random((*w.shape[:2], 1)) < 0.001, 50, 0.8))(w, exact, rng)


def from_prior(sd):
    def predict(f, rng):
        X_new = case("linear_regression").new["X_new"]
        return rng.normal(rng.normal(0, sd, (*SHAPE, 3)) @ X_new.T, 0.5)

    return predicting(predict)


def shuffled(f, rng):
    return rng.permuted(rng.normal(f, 0.5), axis=1)


def smaller_mode(share):
    return kept(lambda x, rng: (x["w"][:, 1] > 0) | (rng.random(len(x["w"])) < share), MODES)


MODES = "mixture_separated"
#: The name that each is to get. None is a control that no suspect may claim.
SLIPS = {
    "narrow": ("tempered", edited(scaled(0.85))),
    "wide": ("tempered", edited(scaled(2))),
    "narrow in 1,000 dimensions": ("tempered", edited(scaled(0.9), "local_level", (4, 100))),
    "Beta(3, 9) squared": ("tempered", solved("coin", alpha=3, beta=9)),
    "narrow and shifted": (None, edited(lambda w, e, r: scaled(0.85)(w, e, r) + 0.3 * e.sd["w"])),
    "narrow with outliers": (None, edited(with_outliers)),
    "skewed": (None, edited(skewed)),
    "no simplex Jacobian": ("missing-jacobian", solved("dice", alpha=1e-9)),
    "two logit Jacobians": ("doubled-jacobian", solved("coin", alpha=2, beta=2)),
    "two log Jacobians": ("doubled-jacobian", solved("poisson_no_events", alpha=1.5)),
    "half a Jacobian": (None, solved("coin", alpha=0.5, beta=0.5)),
    "no prior": ("dropped-prior", solved("gaussian_mean", prior_sd=1e6)),
    "two priors": ("doubled-prior", solved("regression_wide", prior_cov=0.5)),
    "another prior": (None, solved("regression_wide", prior_mean=0.5)),
    "a variance as an sd": ("misread-scale", solved("regression_wide", noise_sd=0.25)),
    "another sd": (None, solved("regression_wide", noise_sd=0.37)),
    "one mode": ("lost-mode", smaller_mode(0)),
    "a mode that is rare, not lost": ("mode-weights", smaller_mode(0.02)),
    "a light mode": ("mode-weights", smaller_mode(0.6)),
    "one mode, too wide": (None, edited(lambda w, e, r: 1.5 * np.abs(w) * [1, 1, -1], MODES)),
    "no large sigma": ("clipped-tails", kept(lambda x, _: x["sigma"] < 1, "regression_funnel")),
    "a bounded coin": ("clipped-tails", kept(lambda x, _: x["theta"] < 0.5, "coin")),
    "a thin tail": (
        None,
        kept(lambda x, rng: (x["theta"] < 0.45) | (rng.random(len(x["theta"])) < 0.3), "coin"),
    ),
    "a far start": ("warm-up", edited(started(lambda t: 10 * 0.97**t))),
    "a far end": (None, edited(started(lambda t: 10 * 0.97 ** t[::-1]))),
    "a far start and a bias": (None, edited(started(lambda t: 10 * 0.97**t + 0.3))),
    "common noise": ("shared-randomness", edited(coupled)),
    "common noise and a bias": (None, edited(lambda w, e, r: coupled(w, e, r) + e.sd["w"] / 2)),
    "one wide coordinate": ("one-coordinate", edited(scaled([1, 1.3, 1]))),
    "one shifted coordinate": ("one-coordinate", edited(lambda w, e, r: w + 0.05 * np.eye(3)[2])),
    "two wrong coordinates": (None, edited(scaled([1.3, 0.7, 1]))),
    "conditional variances": ("mean-field", edited(mean_field, "regression_five")),
    "marginal variances": ("lost-dependence", edited(apart, "regression_five")),
    "simultaneous updates": ("stale-conditionals", edited(stale_gibbs, "regression_full_prior")),
    "the prior's predictions": ("prior-predictive", from_prior(2)),
    "another prior's predictions": (None, from_prior(0.7)),
    "shuffled predictions": ("marginal-predictive", predicting(shuffled)),
    "no noise": ("noiseless-predictive", predicting(lambda f, rng: f)),
    "too much noise": ("predictive-noise", predicting(lambda f, rng: rng.normal(f, 1))),
    "too little noise": ("predictive-noise", predicting(lambda f, rng: rng.normal(f, 0.25))),
    "shifted predictions": (None, predicting(lambda f, rng: rng.normal(f + 0.2, 0.5))),
    "nothing wrong": (None, predicting(lambda f, rng: rng.normal(f, 0.5))),
}


def explained(what, seed=1):
    name, make = SLIPS[what][1]
    return explain(case(name), make(np.random.default_rng(seed)), [])


def name_of(slip):
    return slip and slip.name


@pytest.mark.parametrize("what", SLIPS)
def test_a_slip_is_named_only_where_it_was_made(what):
    assert name_of(explained(what, seed=10)) == SLIPS[what][0]


@pytest.mark.slow
@pytest.mark.parametrize("what", SLIPS)
def test_that_holds_for_other_seeds(what):
    names = [name_of(explained(what, seed)) for seed in range(11, 21)]
    assert set(names) <= {SLIPS[what][0], None}
    assert names.count(SLIPS[what][0]) >= 9


def test_the_text_gives_the_fitted_size_and_is_repeatable():
    slip = explained("narrow")
    assert slip == explained("narrow")
    power = float(slip.text.partition("power ")[2][:5])
    assert power == pytest.approx(0.85**-2, rel=0.03)
    assert "Hastings" in slip.text


def test_a_suspect_with_no_fitted_size_leads_and_its_rival_is_mentioned():
    name, make = solved("regression_tall", noise_sd=0.25)
    slip = explain(case(name), make(np.random.default_rng(10)), [])
    assert slip.name == "misread-scale"
    assert "raised to the power" in slip.text


def test_a_clipped_tail_is_placed():
    assert "the upper tail of sigma" in explained("no large sigma").text


def test_findings_point_to_one_coordinate_among_many():
    name, make = edited(scaled(1 + 0.5 * (np.arange(100) == 70)), "regression_100d", (4, 1000))
    finding = Finding("w[70]", "sd", 0.5, 0.45, 0.55, "")
    slip = explain(case(name), make(np.random.default_rng(10)), [finding])
    assert slip.name == "one-coordinate"
    assert "w[70]" in slip.text


def test_particles_of_a_case_with_no_family():
    name, make = SLIPS["no simplex Jacobian"][1]
    p = make(np.random.default_rng(10)).parameters["p"].reshape(-1, 1, 6)
    orphan = replace(case(name), family=None, arguments={})
    assert explain(orphan, Draws({"p": p}, particles=True), []).name == "missing-jacobian"


@pytest.mark.parametrize("name", comparisons.cases())
def test_every_case_can_try_every_suspect(name):
    """Draws that repeat one point are clearly wrong, in a way that no suspect covers."""
    rng, exact = np.random.default_rng(10), case(name).exact
    x = {k: np.repeat(v, 300, axis=0) for k, v in exact.sample((1, 1), rng).items()}
    new = case(name).predictive.given(x).sample(rng)
    assert explain(case(name), Draws(x, new, particles=True), []) is None


@pytest.mark.parametrize("shape", [(1, 1), (4, 3), (1, 40), (2, 16)])
def test_a_few_exact_draws_get_no_name(shape):
    assert explain(case("dice"), Draws(case("dice").exact.sample(shape, 10)), []) is None


def test_pymc_is_not_imported():
    code = (
        "import sys; from exactzoo.comparisons import case;"
        "from exactzoo.comparisons.diagnosis.slips import explain;"
        "from exactzoo.comparisons.draws.record import Draws;"
        "c = case('coin'); x = c.exact.sample((4, 500), 1);"
        "new = c.predictive.given({'theta': x['theta'][::-1]}).sample(1);"
        "assert explain(c, Draws(x, new), []) and 'pymc' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ("acceptance", "tempered"),
        ("jacobian", "missing-jacobian"),
        ("shared-randomness", "shared-randomness"),
        ("mode-weights", "mode-weights"),
        ("warm-up", "warm-up"),
        ("prior-predictive", "prior-predictive"),
    ],
)
def test_faulty_chains_are_named_and_their_twins_are_not(fault, name):
    shown = case(FAULTS[fault].case)
    for size, expected in [(FAULTS[fault].size, name), (0, None)]:
        adapter = resolve(f"faulty-{fault}", {}).adapter
        adapter.prepare(shown, size=size)
        draws = as_draws(shown.expected, adapter.run(chains=16, draws=3000, seed=10).draws)
        assert name_of(explain(shown, draws, [])) == expected


def one_chain_off(theta):
    return theta + 0.3 * (np.arange(len(theta)) % 4 == 0)[:, None]


def still_arriving(theta):
    return theta + np.linspace(-9, -3, theta.shape[1])


@pytest.mark.parametrize("fault", [one_chain_off, still_arriving])
def test_chains_that_disagree_or_drift_get_no_slip(fault):
    normal = case("gaussian_mean")
    theta = fault(normal.exact.sample((32, 1000), 1)["theta"])
    assert explain(normal, Draws({"theta": theta}), []) is None


def test_a_shift_is_not_named_when_the_width_has_changed_too():
    regression = case("linear_regression_unknown_noise")
    draws = regression.exact.sample((4, 2000), 1)
    result = comparisons.check_draws(regression, draws | {"sigma": draws["sigma"] ** 2})
    assert (result.verdict, result.slip) == ("fail", None)
