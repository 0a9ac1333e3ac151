import distributions
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from pymc.distributions import transforms
from pytensor.gradient import disconnected_grad

from exactzoo.comparisons import assert_passes, check_consistency

slow = pytest.mark.slow
Y = np.array([0.4, 1.3, 2.2])


def check(build):
    with pm.Model() as model:
        build()
    return check_consistency(model, seed=1, false_alarm_rate=1e-7)


def normal(y, mu):
    return -((y - mu) ** 2) / 2


def custom(logp, random, **more):
    pm.CustomDist("y", pm.Gamma("a", 6, 3), logp=logp, random=random, **{"observed": Y} | more)


def positive_normal(y, mu):
    return pt.switch(y >= 0, normal(y, mu), -np.inf)


def truncated(mu, rng, size):
    from scipy import stats

    return stats.truncnorm.rvs(-mu, np.inf, mu, size=size, random_state=rng)


def poisson(y, mu):
    return pm.logp(pm.Poisson.dist(mu), y)


def correlated(rho):
    cov = np.array([[1, 0.5], [0.5, 1]])
    pm.CustomDist(
        "y",
        logp=lambda y: pm.logp(pm.MvNormal.dist(np.zeros(2), cov), y),
        random=lambda rng, size: rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], size),
        signature="->(2)",
        observed=np.ones((3, 2)),
    )


def hurdle(share):
    custom(
        lambda y, a: pt.switch(
            pt.eq(y, 0), np.log(0.3), np.log(0.7) + pm.logp(pm.Gamma.dist(a, 2), y)
        ),
        lambda a, rng, size: rng.gamma(a, 0.5, size) * (rng.random(size) > share),
    )


#: Each is right at its first setting, and wrong at its second.
SIMULATORS = {
    "too wide": (
        lambda sd: custom(normal, lambda mu, rng, size: rng.normal(mu, sd, size)),
        1,
        1.06,
    ),
    "too high": (
        lambda by: custom(normal, lambda mu, rng, size: rng.normal(mu + by, 1, size)),
        0,
        0.08,
    ),
    "too low": (
        lambda k: custom(
            poisson, lambda mu, rng, size: rng.poisson(k * mu, size), dtype="int64", observed=[1, 2]
        ),
        1,
        0.93,
    ),
    "dependence": (correlated, 0.5, 0.4),
    "drawn too often": (hurdle, 0.3, 0.35),
    "integral changes with a": (
        lambda k: custom(
            lambda y, mu: positive_normal(y, mu) - k * pt.log1p(pt.erf(mu / 2**0.5)), truncated
        ),
        1,
        -3,
    ),
    "no density": (
        lambda f: custom(lambda y, mu: positive_normal(y, mu) - pt.log1p(pt.erf(mu / 2**0.5)), f),
        truncated,
        lambda mu, rng, size: rng.normal(mu, 1, size),
    ),
    "drawn together": (
        lambda n: custom(
            normal, lambda mu, rng, size: mu + np.zeros(size) + rng.normal(size=(*size[:-1], n))
        ),
        3,
        1,
    ),
}


@pytest.mark.parametrize(
    "words", [w if i < 1 else pytest.param(w, marks=slow) for i, w in enumerate(SIMULATORS)]
)
def test_a_wrong_simulator_is_named_and_its_twin_passes(words):
    build, right, wrong = SIMULATORS[words]
    assert_passes(check(lambda: build(right)))
    (finding,) = check(lambda: build(wrong)).findings
    assert (finding.variable, finding.kind) == ("y", "simulator")
    assert words in finding.text


@pytest.mark.parametrize(
    ("term", "verdict"),
    [
        (lambda x: -abs(x).sum(), "pass"),
        (lambda x: -(x**2).sum() + 0.01 * disconnected_grad(x[1] ** 2), "fail"),
        (lambda x: pt.switch(x > 0, -(x**2), disconnected_grad(x)).sum(), "fail"),
        (lambda x: pt.switch(x > 0, -pt.sqrt(x), x).sum(), None),
    ],
)
def test_gradients(term, verdict):
    with pm.Model() as model:
        pm.Potential("term", term(pm.Flat("x", shape=3)))
    result = check_consistency(model, seed=1)
    if verdict is None:  # some versions of PyTensor keep the NaN of the branch that is not taken
        verdict = (
            "fail"
            if np.isnan(model.compile_dlogp(mode="FAST_COMPILE")({"x": -Y})).any()
            else "pass"
        )
    assert result.verdict == verdict
    assert [(f.variable, f.kind, f.other) for f in result.findings] == [
        ("term", "gradient", "x")
    ] * (verdict == "fail")


@pytest.mark.parametrize(
    ("times", "words"), [(1, "No disagreement"), (0, "left out"), (2, "twice"), (1.01, "strays")]
)
@pytest.mark.parametrize("base", [transforms.Ordered, transforms.LogTransform])
def test_jacobians(base, times, words):
    class Miscounted(base):
        def log_jac_det(self, value, *inputs):
            return times * super().log_jac_det(value, *inputs) + 3

    result = check(
        lambda: pm.Flat(
            "x", shape=(600, 2), transform=Miscounted(), initval=np.tile([1.0, 2], (600, 1))
        )
    )
    assert words in result.message
    assert [f.kind for f in result.findings] == ["transform"] * (times != 1)


@pytest.mark.parametrize(("observed", "verdict"), [(Y, "pass"), (Y - 1, "fail")])
def test_a_density_needs_no_guard_where_no_data_are(observed, verdict):
    def build():
        custom(
            lambda y, a: pt.log(a) - a * y,
            lambda a, rng, size: rng.exponential(1 / a, size),
            observed=observed,
        )

    assert check(build).verdict == verdict


def test_what_cannot_be_checked_is_named():
    def build():
        pm.Potential("penalty", -(pm.Flat("x") ** 2))
        pm.CustomDist("bare", 0.6, logp=normal, observed=Y)

    result = check(build)
    assert_passes(result)
    assert [each.split(" (")[0] for each in result.unchecked] == [
        f"the simulator of {n}" for n in ("x", "bare", "penalty")
    ]


def test_a_simulator_that_crashes_is_no_pass():
    result = check(lambda: custom(normal, lambda mu, rng, size: 1 / 0))
    assert (result.verdict, "ZeroDivisionError" in result.message) == ("inconclusive", True)


@slow
def test_extreme_but_right_models_do_not_fail():
    def build():
        pm.Gamma("vague", 1e-3, 1e-3)
        pm.Gamma("less_vague", 0.01, 0.01)
        pm.Beta("pinned", 0.01, 0.01)
        pm.Dirichlet("sparse", np.full(4, 0.02))
        pm.Censored("clipped", pm.Exponential.dist(1), lower=None, upper=2)
        pm.Normal("sorted", shape=3, transform=transforms.ordered, initval=[-1, 0, 1])
        pm.Poisson(
            "y",
            pt.exp(pm.Normal("b", 0, 1000) * np.linspace(1, 500, 50)),
            observed=np.ones(50, int),
        )

    assert check(build).verdict != "fail"


def test_every_shipped_distribution_is_in_the_sweep():
    assert not distributions.missing()


@slow
@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        (name, "pass")
        for name in (
            "Multinomial",
            "Censored(Normal)",
            "Truncated(Gamma)",
            "LKJCholeskyCov",
            "ZeroSumNormal(sigma, shape)",
        )
    ]
    + [("CAR(mu, W, alpha, tau)", "fail")],
)
def test_shipped_distributions(name, verdict):
    assert distributions.check(name, seed=1).verdict == verdict
