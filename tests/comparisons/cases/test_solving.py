"""`case(model)` against formulas, SciPy's quadrature and other people's draws."""

import json
import pickle
import zipfile

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from pymc.distributions.transforms import LogTransform
from pytensor.gradient import disconnected_grad
from scipy import integrate, special, stats

from exactzoo import comparisons
from exactzoo.comparisons import Unsolvable, assert_passes, case, check_draws

LEVELS = np.array([0.001, 0.05, 0.5, 0.9])
RATE = 1e-7
X = np.linspace(0.3, 5, 20)
Y = 0.7 + 2 * X + np.random.default_rng(3).standard_t(3, 20)
slow = pytest.mark.slow


def built(build, **options):
    with pm.Model(**options) as model:
        build()
    return model


def solved(build):
    return case(built(build)).exact


TOO_MANY_SCALARS = {"dice", "dice_sparse", "multivariate_gaussian_few"}
QUICK = {
    "coin_no_heads",
    "regression_no_variance",
    "eight_schools_centred",
    "change_point",
    "ordered_means",
    "gaussian_process",
}


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=[] if n in QUICK else slow)
        for n in comparisons.cases()
        if n not in TOO_MANY_SCALARS
    ],
)
def test_the_zoo_is_solved_to_the_stated_error(name):
    formula, found = case(name).exact, case(case(name).model()).exact
    slack = found.quadrature_error + 1e-8
    assert slack < 1e-4
    assert abs(found.log_evidence - formula.log_evidence) < slack
    quantiles, expected = found.quantile(LEVELS), formula.quantile(LEVELS)
    for key in found.shapes.keys() & formula.shapes.keys():
        unit = np.where(
            np.isfinite(formula.sd[key]), formula.sd[key], expected[key][3] - expected[key][1]
        )
        for ours, theirs in (
            (found.mean, formula.mean),
            (found.sd, formula.sd),
            (quantiles, expected),
        ):
            assert_allclose(ours[key] / unit, theirs[key] / unit, rtol=0, atol=max(slack, 1e-5))

    options = {"false_alarm_rate": RATE, "tolerance": 0.9}
    if found.shapes == formula.shapes or found.shapes.keys() == formula.shapes.keys():
        draws = formula.sample((4, 1000), 1)
        assert_allclose(found.logpdf(draws), formula.logpdf(draws), rtol=1e-8, atol=1e-4)
        own = comparisons.Case(name, found, case(name).model)
        assert check_draws(own, draws, **options).verdict != "fail"
        assert check_draws(name, found.sample((4, 1000), 2), **options).verdict != "fail"


@pytest.mark.parametrize(
    ("build", "truth"),
    [
        (lambda: pm.Cauchy("x", 2, 3), stats.cauchy(2, 3)),
        (lambda: pm.StudentT("x", 2), stats.t(2)),
        (lambda: pm.StudentT("x", 2.2), stats.t(2.2)),
        (lambda: pm.LogNormal("x", 0.6, 3), stats.lognorm(3, scale=np.exp(0.6))),
        (lambda: pm.Beta("x", 0.2, 0.3), stats.beta(0.2, 0.3)),
        (lambda: pm.Laplace("x", 2e6, 1e-3), stats.laplace(2e6, 1e-3)),
        (
            lambda: pm.Uniform("y", 0, pm.Pareto("x", 2.5, 1.5), observed=[2, 4.2]),
            stats.pareto(4.5, scale=4.2),
        ),
        (lambda: pm.Binomial("x", 12, 0.3), stats.binom(12, 0.3)),
    ],
)
def test_tails_edges_and_kinks(build, truth):
    exact = solved(build)
    unit = truth.std() if np.isfinite(truth.std()) else truth.ppf(0.9) - truth.median()
    assert_allclose([exact.mean["x"], exact.sd["x"]], [truth.mean(), truth.std()], 0, 1e-4 * unit)
    assert_allclose(exact.quantile(LEVELS)["x"], truth.ppf(LEVELS), 1e-9, 1e-4 * unit)
    if hasattr(truth.dist, "pdf"):
        z = exact.whiten({"x": truth.ppf(LEVELS)})[:, 0]
        assert_allclose(special.ndtr(z), LEVELS, atol=1e-4)


@slow
def test_a_logistic_regression_against_nested_quadrature():
    x, y = X + 20, np.arange(20) % 5 < X  # far from 0, so the coefficients correlate by −0.998
    exact = solved(
        lambda: pm.Bernoulli(
            "y", logit_p=pm.Normal("a", 0, 50) + pm.Normal("b", 0, 3) * x, observed=y
        )
    )

    def density(level, b):
        a = level - 22.5 * b
        likelihood = special.log_expit(np.where(y, 1, -1) * (a + b * x)).sum()
        return np.exp(likelihood - (a / 50) ** 2 / 2 - (b / 3) ** 2 / 2) / (2 * np.pi * 150)

    def mass(upper, weight=lambda b: 1):
        return integrate.dblquad(
            lambda level, b: weight(b) * density(level, b), -6, upper, -12, 12, epsabs=1e-13
        )[0]

    total = mass(9)
    assert exact.log_evidence == pytest.approx(np.log(total), abs=1e-5)
    assert exact.mean["b"] == pytest.approx(mass(9, lambda b: b) / total, abs=1e-5)
    assert mass(exact.quantile(0.3)["b"]) / total == pytest.approx(0.3, abs=1e-5)


def test_the_elements_of_a_simplex():
    alpha = np.array([0.7, 2, 3])
    exact = solved(lambda: pm.Dirichlet("p", alpha))
    assert exact.log_evidence == pytest.approx(0, abs=1e-5)
    expected = stats.beta(alpha, alpha.sum() - alpha).ppf(LEVELS[:, None])
    assert_allclose(exact.quantile(LEVELS)["p"], expected, atol=1e-5)
    assert exact.coordinates == ["p[0]", "p[1]"]


def test_an_angle_keeps_to_one_turn():
    assert solved(lambda: pm.VonMises("x", 3, 2)).log_evidence == pytest.approx(0, abs=1e-5)


def test_a_narrow_mode_far_away_and_a_narrow_hole():
    def needle():
        x = pm.Flat("x")
        parts = [pm.logp(pm.Normal.dist(mu, sd), x) for mu, sd in ((0, 2), (731.5, 1e-3))]
        pm.Potential("both", pt.logaddexp(*parts))

    assert solved(needle).mean["x"] == pytest.approx(731.5 / 2, abs=0.03)
    holed = solved(
        lambda: pm.Potential("hole", pt.switch(abs(pm.Normal("x") - 0.33) < 0.01, -np.inf, 0))
    )
    assert np.exp(holed.log_evidence) == pytest.approx(
        1 - np.ptp(special.ndtr([0.32, 0.34])), abs=1e-4
    )


def test_a_density_that_is_quadratic_only_near_its_mode_is_not_taken_for_gaussian():
    def huber():
        size = abs(pm.Flat("x"))
        pm.Potential("loss", -pt.switch(size < 3, size**2 / 2, 3 * size - 4.5))

    exact = np.sqrt(2 * np.pi) * (2 * special.ndtr(3) - 1) + 2 * np.exp(-4.5) / 3
    assert solved(huber).log_evidence == pytest.approx(np.log(exact), abs=1e-5)


def regression(columns, rng):
    design = rng.normal(size=(columns + 30, columns))
    y = design @ rng.normal(size=columns) + rng.normal(size=len(design))
    pm.Normal("y", design @ pm.Normal("b", 0, 2, shape=columns), pm.HalfNormal("s", 2), observed=y)
    return design, 4 * np.eye(columns), y


def walk(steps, rng):
    y = rng.normal(0, 0.5, steps).cumsum() + rng.normal(size=steps)
    level = pm.GaussianRandomWalk("b", sigma=0.5, init_dist=pm.Normal.dist(0, 2), steps=steps - 1)
    pm.Normal("y", level, pm.HalfNormal("s", 2), observed=y)
    return np.eye(steps), 4 + 0.25 * np.minimum.outer(range(steps), range(steps)), y


def zero_sum(groups, rng):
    member = np.arange(5 * groups + 2) % groups
    y = rng.normal(size=len(member))
    pm.Normal(
        "y", pm.ZeroSumNormal("b", 2, shape=groups)[member], pm.HalfNormal("s", 2), observed=y
    )
    return np.eye(groups)[member], 4 * (np.eye(groups) - 1 / groups), y


@pytest.mark.parametrize(
    ("make", "size"),
    [
        (regression, 250),
        (walk, 25),
        pytest.param(zero_sum, 5, marks=slow),
        pytest.param(regression, 2000, marks=slow),
        pytest.param(walk, 2000, marks=slow),
    ],
)
def test_each_layout_of_the_block_against_the_data_space(make, size):
    """y ~ N(0, X K Xᵀ + s² I), which one eigendecomposition gives for every s."""
    with pm.Model() as model:
        design, prior, y = make(size, np.random.default_rng(4))
    own = case(model)
    sizes, axes = np.linalg.eigh(design @ prior @ design.T)
    s = np.linspace(0.2, 3, 2801)[:, None]
    log_joint = stats.norm.logpdf(y @ axes, 0, np.sqrt(sizes + s**2)).sum(
        1
    ) + stats.halfnorm.logpdf(s[:, 0], 0, 2)
    weights, gain = special.softmax(log_joint), prior @ design.T @ axes
    means = (y @ axes / (sizes + s**2)) @ gain.T
    variance = (
        np.diag(prior)
        - gain**2 @ (weights @ (1 / (sizes + s**2)))
        + weights @ (means - weights @ means) ** 2
    )

    assert own.exact.log_evidence == pytest.approx(
        special.logsumexp(log_joint) + np.log(1e-3), abs=1e-4
    )
    assert_allclose((own.exact.mean["b"] - weights @ means) / variance**0.5, 0, atol=1e-4)
    assert_allclose(own.exact.sd["b"], variance**0.5, rtol=1e-4)
    draws = own.exact.sample((4, 300), 5)
    assert check_draws(own, draws, false_alarm_rate=RATE).verdict != "fail"
    assert check_draws(own, draws | {"s": draws["s"][:, ::-1] * 1.2}).verdict == "fail"


class Unweighted(LogTransform):
    def log_jac_det(self, value, *inputs):
        return 0 * value


def jeffreys_on_a_spread():
    tau = pm.HalfFlat("tau")
    pm.Potential("tau_prior", -pt.log(tau))
    pm.Normal("y", pm.Normal("a", 0, tau, shape=20), 1, observed=Y - 2 * X)


def hidden_gradient():
    x = pm.Normal("x")
    pm.Potential("y", -(x * disconnected_grad(x)))


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: pm.Normal("y", pm.Flat("a") + pm.Flat("b"), 1, observed=Y), "improper.*a, b"),
        (
            lambda: pm.Bernoulli("y", logit_p=pm.Flat("b") * (X - 2), observed=X > 2),
            "improper.*way: b",
        ),
        (
            lambda: pm.Normal("y", pm.Flat("a"), pm.HalfFlat("s"), observed=[1, 2]),
            "improper.*way: s",
        ),
        (jeffreys_on_a_spread, "improper.*way: tau"),
        (lambda: (pm.Normal("a"), pm.StudentT("t", 4, shape=5)), r"5 scalars.*way: t \(5\)"),
        (lambda: pm.Poisson("n", 3), "finite range.*way: n"),
        (lambda: pm.Bernoulli("k", 0.3, shape=40), "joint values.*way: k"),
        (lambda: pm.Normal("w", shape=3001), "limit is 3,000.*way: w"),
        (lambda: pm.Gamma("x", 3, 2, default_transform=Unweighted()), "Jacobian.*way: x"),
        (lambda: pm.Gamma("x", 1e-3, 1e-3), "way: x"),
    ],
)
def test_refusals_name_the_variables_and_point_to_calibration(build, words):
    with pytest.raises(Unsolvable, match=f"{words}.*check_calibration"):
        case(built(build))


def test_a_wrong_gradient_does_not_reach_the_answer():
    assert solved(hidden_gradient).sd["x"] == pytest.approx(3**-0.5)


@pytest.fixture(scope="module")
def labelled():
    with pm.Model(coords={"term": ["level", "dose"]}) as model:
        beta = pm.Normal("beta", 0, 10, dims="term", initval=np.ones(2))
        pm.Normal(
            "y", beta[0] + beta[1] * X, pm.HalfCauchy("sigma", 2), observed=pm.Data("held", Y)
        )
    own = case(model)
    pm.set_data({"held": Y + 50}, model=model)
    return own


def test_draws_go_by_their_labels_in_memory_and_in_files(labelled, tmp_path):
    draws = labelled.exact.sample((4, 800), 1)
    turned = xr.Dataset(
        {
            "beta": (("term", "chain", "draw"), np.moveaxis(draws["beta"], 2, 0)[::-1]),
            "sigma": (("chain", "draw"), draws["sigma"]),
        },
        {"term": ["dose", "level"]},
    )
    result = check_draws(labelled, turned, false_alarm_rate=RATE)
    assert_passes(result)
    assert [row["variable"] for row in result.variables] == ["beta[level]", "beta[dose]", "sigma"]
    assert result.plot().axes

    table = turned["beta"].to_series().unstack("term").add_prefix("beta[").add_suffix("]")
    table.assign(sigma=turned["sigma"].to_series()).to_csv(tmp_path / "draws.csv")
    assert_allclose(
        comparisons.read_draws(labelled, tmp_path / "draws.csv")["posterior"]["beta"], draws["beta"]
    )


def test_faults_show_in_a_solved_case(labelled):
    draws = labelled.exact.sample((4, 800), 2)
    assert check_draws(labelled, draws | {"sigma": draws["sigma"] * 1.1}).verdict == "fail"
    draws["sigma"][1, 5] = 1e9
    assert check_draws(labelled, draws).findings[0].kind == "wild"


def test_a_case_keeps_its_data_and_goes_to_other_processes(labelled, tmp_path):
    assert_allclose(labelled.model()["held"].get_value(), Y)
    assert pickle.loads(pickle.dumps(labelled)).exact.log_evidence == labelled.exact.log_evidence
    assert_passes(comparisons.check_model(labelled, labelled.model()))
    assert [path.name for path in comparisons.export(labelled, tmp_path, draws=5)] == [
        "exact.json",
        "exact_draws.csv",
    ]


@slow
def test_real_samplers_and_kernels_take_a_model(labelled):
    assert_passes(comparisons.check_sampler(labelled.model(), "nutpie", seed=1))
    assert_passes(comparisons.check_kernel(labelled, pm.Slice, seed=1, tolerance=0.2))
    assert comparisons.check_sampler(labelled, "faulty-jacobian", seed=1).verdict == "fail"


@slow
def test_a_file_stands_for_a_case_and_falls_back_on_calibration(cli, tmp_path):
    source = (
        "import pymc as pm\nwith pm.Model() as m:\n    pm.Normal('y', pm.Laplace('x', 0.6, "
        "2, shape={}).sum(), 2, observed=[1, 3])\n"
    )
    (tmp_path / "small.py").write_text(source.format(1))
    (tmp_path / "large.py").write_text(source.format(4))
    code, printed = cli(
        "check",
        "small.py",
        "large.py:m",
        "--sampler",
        "nutpie",
        "--html",
        "r.html",
        "--tolerance",
        0.3,
    )
    small, large = sorted(printed.split("PASS  ")[1:], reverse=True)
    assert code == 0
    assert ("calibration" in small, "check of calibration" in " ".join(large.split())) == (
        False,
        True,
    )
    assert "large.py:m" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert cli("check", "absent.py")[0] == cli("check", "small.py:nothing")[0] == 2


def posteriordb(folder, name):
    with zipfile.ZipFile(folder / "posteriordb" / f"{name}.json.zip") as archive:
        return json.loads(archive.read(archive.namelist()[0]))


def schools(data):
    theta = pm.Normal("theta", pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), shape=8)
    pm.Normal("y", theta, data["sigma"], observed=data["y"])


def linear(design, beta, sigma, y):
    pm.Normal("y", np.asarray(design, float) @ beta, sigma, observed=y)


def mesquite(data):
    volume = np.log(np.prod([data[key] for key in ("diam1", "diam2", "canopy_height")], axis=0))
    linear(
        np.c_[np.ones(len(volume)), volume],
        pm.Flat("beta", shape=2),
        pm.HalfFlat("sigma"),
        np.log(data["weight"]),
    )


POSTERIORS = {
    "eight_schools": schools,
    "mesquite": mesquite,
    "kidiq": lambda d: linear(
        np.c_[np.ones(d["N"]), d["mom_hs"]],
        pm.Flat("beta", shape=2),
        pm.HalfCauchy("sigma", 2.5),
        d["kid_score"],
    ),
    "sblrc": lambda d: linear(
        d["X"], pm.Normal("beta", 0, 10, shape=d["D"]), pm.HalfNormal("sigma", 10), d["y"]
    ),
}


@slow
@pytest.mark.parametrize("name", POSTERIORS)
def test_posteriordbs_reference_draws_pass(name, reference):
    own = case(built(lambda: POSTERIORS[name](posteriordb(reference, f"{name}.data"))))
    chains = posteriordb(reference, f"{name}.draws")
    draws = {}
    for key, shape in own.exact.shapes.items():
        columns = [f"{key}[{i + 1}]" for i in range(shape[0])] if shape else [key]
        draws[key] = np.array([[chain[c] for c in columns] for chain in chains]).mT.reshape(
            10, -1, *shape
        )
    assert_passes(check_draws(own, draws, tolerance=0.1))


@slow
def test_radon_is_the_same_centred_and_not(reference):
    data = posteriordb(reference, "radon.data")

    def radon(centred):
        mu, tau = pm.Normal("mu", 0, 10), pm.HalfNormal("tau", 2)
        a = pm.Normal("a", mu, tau, shape=85) if centred else mu + tau * pm.Normal("z", shape=85)
        mean = a[np.array(data["county_idx"]) - 1] + pm.Normal("b", 0, 10) * np.array(
            data["floor_measure"]
        )
        pm.Normal("y", mean, pm.HalfNormal("sigma", 2), observed=data["log_radon"])

    one, other = solved(lambda: radon(True)), solved(lambda: radon(False))
    assert one.log_evidence == pytest.approx(other.log_evidence, abs=1e-5)
    assert all(
        one.sd[key] == pytest.approx(other.sd[key], rel=1e-5) for key in ("mu", "tau", "b", "sigma")
    )


@slow
@pytest.mark.parametrize(
    ("formula", "family"),
    [("y ~ x * g", "gaussian"), ("y ~ x + (1 | g)", "gaussian"), ("k ~ x", "poisson")],
)
def test_bambis_models_agree_with_nutpie(formula, family):
    bambi = pytest.importorskip("bambi")
    import pandas as pd

    table = pd.DataFrame(
        {"x": X, "y": Y, "k": np.round(abs(Y)).astype(int), "g": list("abcde") * 4}
    )
    model = bambi.Model(formula, table, family=family)
    model.build()
    result = comparisons.check_sampler(
        model.backend.model, "nutpie", seed=1, tolerance=0.1, target_accept=0.97
    )
    assert_passes(result)


def test_rounding_noise_far_out_is_not_taken_for_a_mode():
    """At k = 1e17, PyMC's log density is noise of size 1e4."""
    n, y = 20, np.array([1, 9, 3, 0, 12, 4, 2, 7])

    def build():
        p, k = pm.Uniform("p"), pm.Pareto("k", 1.5, 2)
        pm.BetaBinomial("y", n=n, alpha=p * k, beta=(1 - p) * k, observed=y)

    p, k = np.linspace(0, 1, 401)[1:-1, None, None], 2 * np.exp(np.linspace(0, 16, 1601))[:, None]
    density = (
        np.exp(stats.betabinom.logpmf(y, n, p * k, (1 - p) * k).sum(-1)) * 1.5 * (2 / k.T) ** 1.5
    )
    by_p = integrate.simpson(density, dx=0.01)
    exact = solved(build)
    assert exact.log_evidence == pytest.approx(np.log(by_p.sum() / 400), abs=1e-5)
    assert exact.mean["p"] == pytest.approx(by_p @ p.ravel() / by_p.sum(), abs=1e-6)
    assert (np.isfinite(exact.mean["k"]), exact.sd["k"]) == (True, np.inf)


def test_noise_of_another_kind_is_refused():
    def build():
        x = pm.HalfCauchy("x", 2)
        pm.Potential("nothing", pt.sqr(pt.sqrt(1.1 * x)) - 1.1 * x)

    with pytest.raises(Unsolvable, match="way: x"):
        solved(build)


def test_a_parameter_check_on_a_gaussian_is_a_wall():
    def logp(y, b):
        return pm.distributions.dist_math.check_parameters(-((y - b) ** 2) / 2, b > 0)

    exact = solved(lambda: pm.CustomDist("y", pm.Flat("b", initval=1), logp=logp, observed=2.2))
    assert exact.mean["b"] == pytest.approx(stats.truncnorm.mean(-2.2, np.inf, 2.2), abs=1e-4)


def test_a_branch_that_the_prior_rarely_takes_has_its_own_precision():
    def build():
        rare = pm.Normal("s") > 3
        pm.Normal("y", pm.Normal("b", 0, 2) * pt.switch(rare, 30, 0.1), 1, observed=6.0)

    parts = special.ndtr([3, -3]) * stats.norm.pdf(6, 0, np.hypot(1, [0.2, 60]))
    assert solved(build).log_evidence == pytest.approx(np.log(parts.sum()), abs=1e-4)
