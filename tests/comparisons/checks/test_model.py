import re

import numpy as np
import pymc as pm
import pytest
from pytensor.gradient import disconnected_grad

from exactzoo.comparisons import assert_passes, case, check_model

Y = np.array([1, 0.5, 1.5])
X, RESPONSE = (case("linear_regression").arguments[key] for key in "Xy")


def mark(name, build):
    with pm.Model() as model:
        build()
    return check_model(name, model)


def gaussian(prior, **likelihood):
    return pm.Normal("y", prior, **{"sigma": 1, "observed": Y} | likelihood)


def regression(prior_sd=2, noise_sd=0.5, observed=RESPONSE):
    return pm.Normal("y", X @ pm.Normal("w", 0, prior_sd, shape=3), noise_sd, observed=observed)


def unknown_noise(shape=2):
    data = case("linear_regression_unknown_noise").arguments
    sigma = pm.Deterministic("sigma", pm.Gamma("precision", shape, 1) ** -0.5)
    w = pm.Normal("w", 0, 10**0.5 * sigma, shape=3)
    pm.Normal("y", data["X"] @ w, sigma, observed=data["y"])


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("coin", lambda: pm.Binomial("k", 10, pm.Uniform("theta", 0, 1), observed=2)),
        ("coin", lambda: pm.Beta("theta", 3, 9)),
        (
            "coin",
            lambda: pm.Binomial(
                "k", 10, pm.Deterministic("theta", pm.math.sigmoid(pm.Logistic("odds"))), observed=2
            ),
        ),
        (
            "coin",
            lambda: pm.Binomial(
                "k", 10, pm.Beta("theta", 1, 1, default_transform=None), observed=2
            ),
        ),
        ("gaussian_mean", lambda: gaussian(pm.Normal("theta", 0, tau=0.25))),
        ("gaussian_mean", lambda: gaussian(pm.Normal("theta", 0, 2), sigma=3**-0.5, observed=1.0)),
        ("gaussian_mean", lambda: gaussian(pm.Deterministic("theta", 2 * pm.Normal("z")))),
        (
            "gaussian_mean",
            lambda: pm.Potential("y", -((Y - pm.Normal("theta", 0, 2)) ** 2).sum() / 2),
        ),
        (
            "gaussian_mean",
            lambda: pm.Normal("y_new", gaussian(pm.Normal("theta", 0, 2)).owner.inputs[2][0]),
        ),
        (
            "linear_regression",
            lambda: pm.MvNormal(
                "y",
                X @ pm.MvNormal("w", np.zeros(3), 4 * np.eye(3)),
                np.eye(20) / 4,
                observed=RESPONSE,
            ),
        ),
        ("linear_regression_unknown_noise", unknown_noise),
        ("hierarchical_means", None),
    ],
)
def test_equivalent_forms_pass(name, build):
    assert_passes(
        mark(name, build) if build else check_model(name, case("eight_schools_centred").model())
    )


@pytest.mark.parametrize(
    ("name", "build", "kind", "words"),
    [
        (
            "gaussian_mean",
            lambda: gaussian(pm.Normal("theta", 0, 2.02)),
            "prior",
            "prior_sd were 2.02",
        ),
        (
            "gaussian_mean",
            lambda: gaussian(pm.Normal("theta", 0, 4)),
            "prior",
            "variance was passed as an sd",
        ),
        (
            "gaussian_mean",
            lambda: gaussian(pm.StudentT("theta", 5000, mu=0, sigma=2)),
            "prior",
            "prior differs",
        ),
        (
            "gaussian_mean",
            lambda: gaussian(pm.Normal("theta", 0, 2), observed=None),
            "likelihood",
            "`observed=` is missing",
        ),
        (
            "gaussian_mean",
            lambda: gaussian(pm.TruncatedNormal("theta", 0, 2, lower=-50)),
            "support",
            "too narrow",
        ),
        (
            "gaussian_mean",
            lambda: gaussian(pm.Normal("theta", 0, 2), sigma=pm.HalfNormal("s")),
            "prior",
            "unknowns that the case does not: s",
        ),
        (
            "coin",
            lambda: pm.Binomial("k", 10, pm.Uniform("theta", 0, 0.999), observed=2),
            "support",
            "too narrow",
        ),
        (
            "coin",
            lambda: pm.Binomial("k", 10, pm.Beta("theta", 1, 1), observed=8),
            "likelihood",
            "likelihood differs",
        ),
        (
            "bounded_mean",
            lambda: pm.Normal("y", pm.Uniform("theta", 0, 1.5), 0.3, observed=0.8),
            "support",
            "too wide",
        ),
        (
            "linear_regression",
            lambda: regression(noise_sd=0.25),
            "likelihood",
            "variance was passed as an sd",
        ),
        (
            "linear_regression",
            lambda: regression(prior_sd=4, noise_sd=0.25),
            "prior and likelihood",
            "variance",
        ),
        (
            "linear_regression",
            lambda: regression(observed=RESPONSE[:, None]),
            "likelihood",
            "broadcast",
        ),
        (
            "linear_regression_unknown_noise",
            lambda: unknown_noise(2.5),
            "prior",
            "noise_shape were 2.5",
        ),
    ],
)
def test_real_differences_fail(name, build, kind, words):
    result = mark(name, build)
    assert (result.verdict, result.findings[0].kind) == ("fail", kind)
    assert words in result.message


def test_a_vague_prior_that_is_one_percent_off_fails():
    assert (
        check_model(
            case("gaussian_mean_far"), case("gaussian_mean_far", prior_sd=1010).model()
        ).verdict
        == "fail"
    )
    assert (
        check_model(
            case("regression_tall"), case("regression_tall", prior_cov=4.08).model()
        ).verdict
        == "fail"
    )


@pytest.mark.parametrize(
    "build", [lambda: pm.Normal("beta", shape=4), lambda: pm.Normal("w", shape=2)]
)
def test_wrong_shapes_list_what_is_expected(build):
    with pytest.raises(ValueError, match=r"must have 'w' with shape \(3,\)"):
        mark("linear_regression", build)


def test_another_quantity_is_not_failed_as_if_it_were_the_cases():
    with pytest.raises(ValueError, match="Taking odds as theta"):
        mark("coin", lambda: pm.Binomial("k", 10, logit_p=pm.Logistic("odds"), observed=2))


def separate_scalars(noise_sd):
    b, a, c = (pm.Normal(name, 0, 2) for name in "bac")
    pm.Normal("y", a + b * X[:, 1] + c * X[:, 2], noise_sd, observed=RESPONSE)


@pytest.mark.parametrize(
    ("name", "build", "right", "wrong", "words"),
    [
        ("gaussian_mean", lambda sd: gaussian(pm.Normal("mu", 0, sd)), 2, 3, "mu as theta"),
        (
            "gaussian_mean",
            lambda sd: gaussian(pm.Normal("theta", 0, sd, shape=1)),
            2,
            3,
            "of shape (1,)",
        ),
        ("linear_regression", separate_scalars, 0.5, 0.25, "[a, b, c] as w"),
        (
            "gaussian_mean",
            lambda sd: gaussian(pm.Normal("theta", pm.Normal("m", 0, 1.2), sd)),
            1.6,
            1.61,
            "integrated out",
        ),
        (
            "gaussian_mean",
            lambda sd: gaussian(
                pm.Deterministic("theta", pm.Normal("m", 0, 1.2) + sd * pm.Normal("z"))
            ),
            1.6,
            1.61,
            "integrated out",
        ),
        (
            "coin",
            lambda p: pm.Binomial(
                "y", 10, pm.Beta("theta", 1 + (k := pm.Bernoulli("k", p)), 2 - k), observed=2
            ),
            0.5,
            0.45,
            "integrated out",
        ),
        pytest.param(
            "poisson_rate",  # an exponential is a Gamma(2) times a uniform
            lambda a: pm.Poisson(
                "y",
                pm.Deterministic("rate", pm.Beta("u", 1, 1) * pm.Gamma("g", a, 1)),
                observed=case("poisson_rate").arguments["counts"],
            ),
            2,
            2.5,
            "integrated out",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_other_names_and_further_unknowns(name, build, right, wrong, words):
    results = [mark(name, lambda x=x: build(x)) for x in (right, wrong)]
    assert [(result.verdict, words in result.message) for result in results] == [
        ("pass", True),
        ("fail", True),
    ]


def test_unknowns_that_cannot_be_integrated_out_give_no_verdict():
    result = mark(
        "gaussian_mean",
        lambda: gaussian(pm.Normal("theta", pm.Laplace("m", 0, 1, shape=5).sum(), 1)),
    )
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(("scale", "verdict"), [(10**0.5, "pass"), (3, "fail")])
def test_a_non_centred_regression_with_unknown_noise(scale, verdict):
    data = case("linear_regression_unknown_noise").arguments

    def build():
        sigma = pm.Deterministic("sigma", pm.InverseGamma("variance", 2, 1) ** 0.5)
        w = pm.Deterministic("w", scale * sigma * pm.Normal("z", shape=3))
        pm.Normal("y", data["X"] @ w, sigma, observed=data["y"])

    assert mark("linear_regression_unknown_noise", build).verdict == verdict


def test_a_derived_variable_with_a_far_bound_is_too_narrow():
    result = mark(
        "gaussian_mean",
        lambda: gaussian(pm.Deterministic("theta", 1 * pm.TruncatedNormal("t", 0, 2, lower=-80))),
    )
    assert "too narrow" in result.message


class Doubled(pm.distributions.transforms.LogOddsTransform):
    def log_jac_det(self, value, *inputs):
        return 2 * super().log_jac_det(value, *inputs)


def simulated_with(sd):
    pm.CustomDist(
        "y",
        pm.Normal("theta", 0, 2),
        logp=lambda y, mu: -((y - mu) ** 2) / 2,
        random=lambda mu, rng, size: rng.normal(mu, sd, size),
        observed=Y,
    )


@pytest.mark.parametrize(
    ("name", "build", "kinds"),
    [
        ("coin", lambda: pm.Beta("theta", 3, 9, default_transform=Doubled()), ["transform"]),
        (
            "gaussian_mean",
            lambda: pm.Potential(
                "y", -((Y - disconnected_grad(pm.Normal("theta", 0, 2))) ** 2).sum() / 2
            ),
            ["gradient"],
        ),
        ("gaussian_mean", lambda: simulated_with(1.3), ["simulator"]),
        ("gaussian_mean", lambda: simulated_with(1), []),
    ],
)
def test_a_right_density_must_agree_with_the_rest(name, build, kinds):
    assert [finding.kind for finding in mark(name, build).findings] == kinds


@pytest.mark.parametrize(
    ("name", "build", "words"),
    [
        (
            "coin",
            lambda: pm.Bernoulli("y", pm.Beta("theta", 1, 1), observed=[0, 2]),
            "impossible.*such as 2",
        ),
        (
            "gaussian_mean",
            lambda: (pm.Normal("theta", 0, 2), gaussian(0)),
            "does not depend on theta",
        ),
        (
            "gaussian_mean",
            lambda: gaussian(pm.Normal("theta", 2, 0)),
            "1 and 2 of theta are swapped",
        ),
        (
            "gaussian_mean",
            lambda: gaussian(1, sigma=pm.Normal("theta", 0, 2)),
            "1 and 2 of y are swapped",
        ),
        (
            "poisson_no_events",
            lambda: pm.Poisson("y", pm.Gamma("rate", 0.1, 0.5), observed=[0] * 3),
            "alpha and beta are swapped",
        ),
        ("gaussian_mean", lambda: gaussian(pm.Normal("theta", 0)), "`sd=`"),
    ],
)
def test_slips_are_named(name, build, words):
    result = mark(name, build)
    assert result.verdict == "fail"
    assert re.search(words, result.message)


def test_a_vague_prior_is_judged_when_the_likelihood_is_a_potential():
    y = np.linspace(0, 3, 1000)
    vague = case("gaussian_mean", y=y, noise_sd=1.3, prior_mean=0, prior_sd=1000)

    def verdict(sd):
        def build():
            pm.Potential("y", pm.logp(pm.Normal.dist(pm.Normal("theta", 0, sd), 1.3), y).sum())

        return mark(vague, build).verdict

    assert (verdict(1000), verdict(1010)) == ("pass", "fail")


def test_a_hole_in_the_bulk_fails():
    with case("gaussian_mean").model() as model:
        pm.Potential("hole", pm.math.switch(abs(model["theta"] - 0.15) < 0.15, -np.inf, 0))
    assert check_model("gaussian_mean", model).verdict == "fail"


def test_from_the_command_line(cli, tmp_path):
    source = (
        "import pymc as pm\ndef model(flips):\n    with pm.Model() as m:\n"
        "        pm.Bernoulli('y', pm.Beta('theta', 1, {}), observed=flips)\n    return m\n"
    )
    for name, beta, code in (("right_coin", 1, 0), ("wrong_coin", 2, 1)):
        (tmp_path / f"{name}.py").write_text(source.format(beta))
        assert cli("check-model", "coin", f"{name}.py")[0] == code
    assert cli("check-model", "coin", "absent.py")[0] == 2
