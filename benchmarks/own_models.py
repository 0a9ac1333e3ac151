"""Solving a user's model, and the two checks that need no posterior."""

import json
import os
import time
import warnings
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pymc as pm
from common import rate, seconds, table
from scipy import signal, special, stats

from exactzoo import comparisons
from exactzoo.comparisons.common.quiet import quiet
from exactzoo.comparisons.samplers.registry import resolve

LEVELS = np.array([0.01, 0.3, 0.5, 0.95])
NARROWED = 0.8  # the fault in the comparison with simuk


def radon(slopes=False):
    """Gelman and Hill's data, from posteriordb's files in the folder EXACTZOO_REFERENCE."""
    path = Path(os.environ["EXACTZOO_REFERENCE"], "posteriordb", "radon.data.json.zip")
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read(archive.namelist()[0]))
    county, floor = np.array(data["county_idx"]) - 1, np.array(data["floor_measure"], float)
    a = pm.Normal("a", pm.Normal("mu", 0, 10), pm.HalfNormal("tau", 1), shape=85)
    b = pm.Normal("b", 0, 10)
    if slopes:
        b = b + (pm.HalfNormal("tau_b", 1) * pm.Normal("z", shape=85))[county]
    pm.Normal("y", a[county] + b * floor, pm.HalfNormal("sigma", 1), observed=data["log_radon"])


def groups(rng, size=2000):
    member = np.repeat(np.arange(size), 4)
    y = rng.normal(size=size)[member] + rng.normal(0, 0.7, len(member))
    a = pm.Normal("a", pm.Normal("mu", 0, 3), pm.HalfNormal("tau", 2), shape=size)
    pm.Normal("y", a[member], pm.HalfNormal("sigma", 2), observed=y)


def regression(rng, rows, columns):
    X = rng.normal(size=(rows, columns))
    y = X @ rng.normal(size=columns) + rng.normal(size=rows)
    pm.Normal("y", X @ pm.Normal("w", 0, 2, shape=columns), pm.HalfNormal("sigma", 2), observed=y)


def logistic(rng, rows=500):
    X = np.c_[np.ones(rows), rng.normal(3, 1, (rows, 2))]
    y = rng.random(rows) < special.expit(X @ [-1, 0.8, -0.4])
    pm.Bernoulli("y", logit_p=X @ pm.Normal("w", 0, 3, shape=3), observed=y)


def process(rng, points=40):
    x = np.linspace(0, 5, points)
    kernel = pm.HalfNormal("height", 2) ** 2 * pm.gp.cov.Matern52(1, pm.Gamma("length", 4, 4))
    y = np.sin(2 * x) + rng.normal(0, 0.3, points)
    pm.gp.Marginal(cov_func=kernel).marginal_likelihood(
        "y", x[:, None], y, pm.HalfNormal("sigma", 1)
    )


def built(build):
    with pm.Model() as model:
        build()
    return model


def solving(rng, runs):
    """Each side has the better of two tries, so nutpie's compiler has a warm cache."""
    import nutpie

    def with_nutpie(model):
        with quiet():
            nutpie.sample(
                nutpie.compile_pymc_model(model), draws=1000, chains=4, cores=1, progress_bar=False
            )

    def row(name, build, beside_nutpie):
        model, cases = built(build), []
        ours = seconds(lambda: cases.append(comparisons.case(model)), repeats=2)
        exact = cases[0].exact
        theirs = seconds(lambda: with_nutpie(model), repeats=2) if beside_nutpie else None
        shown = [f"{theirs:.1f}", f"{theirs / ours:.1f}x"] if theirs else ["", ""]
        return [
            name,
            f"{len(exact.coordinates):,}",
            f"{exact.quadrature_error:.0e}",
            f"{ours:.1f}",
            *shown,
        ]

    models = [
        ("Regression, half-Normal sigma", partial(regression, rng, 100, 3), True),
        ("Radon, varying intercepts", radon, True),
        ("Logistic regression, 500 rows", partial(logistic, rng), True),
        ("Gaussian process, 40 points", partial(process, rng), True),
        ("Radon, varying intercepts and slopes", partial(radon, slopes=True), True),
        ("2,000 varying intercepts", partial(groups, rng), False),
        ("Regression, 2,500 x 2,000", partial(regression, rng, 2500, 2000), False),
    ]
    header = ["model", "parameters", "stated error", "solving, s", "nutpie, s", "ratio"]
    table("Solving a model", header, (row(*each) for each in models))


def solving_errors(rng, runs):
    errors, refused = [], []
    for name in comparisons.cases():
        formula = comparisons.case(name).exact
        try:
            found = comparisons.case(comparisons.case(name).model()).exact
        except comparisons.Unsolvable:
            refused.append(name)
            continue
        ours, theirs = (
            {"mean": e.mean, "sd": e.sd, "quantile": e.quantile(LEVELS)} for e in (found, formula)
        )
        shared = [
            k for k in found.shapes if k in formula.shapes and np.isfinite(formula.sd[k]).all()
        ]
        worst = [
            max((np.max(abs(ours[s][k] - theirs[s][k]) / formula.sd[k]) for k in shared), default=0)
            for s in ours
        ]
        errors.append(
            [*worst, abs(found.log_evidence - formula.log_evidence), found.quadrature_error]
        )
    header = ["cases solved", "mean", "sd", "quantile", "log evidence", "stated", "refused"]
    row = [len(errors), *(f"{x:.0e}" for x in np.max(errors, axis=0)), ", ".join(refused)]
    table("The largest errors against the zoo's formulas", header, [row])


def consistency(rng, runs):
    def custom(logp, random, **more):
        pm.CustomDist("y", pm.Gamma("a", 6, 3), logp=logp, random=random, observed=[1, 2], **more)

    def normal(shift, sd):
        custom(
            lambda y, a: -((y - a) ** 2) / 2, lambda a, rng, size: rng.normal(a + shift, sd, size)
        )

    def poisson(factor):
        def logp(y, a):
            return pm.logp(pm.Poisson.dist(a), y)

        custom(logp, lambda a, rng, size: rng.poisson(factor * a, size), dtype="int64")

    def mixed():
        pm.Censored("c", pm.Normal.dist(pm.Normal("m", 0.6, 2), 2), lower=-0.7, upper=3)
        pm.Multinomial("k", 12, pm.Dirichlet("p", [0.7, 2, 3]), observed=[2, 4, 6])

    def row(name, build, false_alarm_rate, count):
        check = partial(
            comparisons.check_consistency, built(build), false_alarm_rate=false_alarm_rate
        )
        results = [check(seed=int(rng.integers(2**31))) for _ in range(count)]
        fails = sum(result.verdict == "fail" for result in results)
        return [
            name,
            f"{false_alarm_rate:g}",
            count,
            rate(fails, count),
            f"{np.median([r.seconds for r in results]):.1f}",
        ]

    few = max(runs // 200, 1)
    cells = [
        ("Right: censored, Dirichlet and multinomial", mixed, 0.1, 3 * few),
        ("Right: CustomDist", partial(normal, 0, 1), 0.1, 5 * few),
        ("Mean off by 0.05 sd", partial(normal, 0.05, 1), 1e-5, few),
        ("sd off by 3%", partial(normal, 0, 1.03), 1e-5, few),
        ("Poisson rate off by 3%", partial(poisson, 1.03), 1e-5, few),
    ]
    header = ["model", "nominal rate", "checks", "fail, %", "median seconds"]
    table("check_consistency", header, (row(*cell) for cell in cells))


def gaussian():
    pm.Normal("y", pm.Normal("theta", 0.6, 3), 2, observed=pm.Data("held", [1.0, 2.5]))


def calibration_rates(rng, runs):
    sd = (1 / 9 + 2 / 4) ** -0.5

    def sampler(case, *, chains, draws, seed, width, rho):
        mean = 0.6 + sd**2 * (case.arguments["held"] - 0.6).sum() / 4
        noise = np.random.default_rng(seed).normal(size=(chains, draws))
        noise[:, 1:] *= (1 - rho**2) ** 0.5
        return {"theta": mean + sd * width * signal.lfilter([1], [1, -rho], noise)}

    def row(name, count, **options):
        check = partial(
            comparisons.check_calibration, built(gaussian), sampler, false_alarm_rate=0.05
        )
        verdicts = [check(seed=int(rng.integers(2**31)), **options).verdict for _ in range(count)]
        return [name, count, *(rate(verdicts.count(each), count) for each in ("fail", "pass"))]

    count = max(runs // 50, 1)
    rows = [
        partial(row, "Right, independent", count, width=1, rho=0),
        partial(row, "Right, autocorrelation 0.95", count // 2, width=1, rho=0.95),
        partial(row, "25% too wide: at the tolerance", count, width=1.25, rho=0),
    ]
    table(
        "check_calibration at a nominal 5%",
        ["sampler", "checks", "fail, %", "pass, %"],
        (make() for make in rows),
    )


def beside_simuk(rng, runs):
    """Our checks run for real, and each compiles. simuk's simulations are timed, and how many it
    needs comes from simulated ranks."""
    import simuk

    def narrowed():
        nuts = resolve("nutpie", {}).adapter

        def sampler(case, **size):
            if not hasattr(nuts, "model"):
                nuts.prepare(case, tune=200)
            nuts.set_data(case.arguments)
            theta = nuts.run(**size).draws["theta"]
            return {"theta": theta.mean() + NARROWED * (theta - theta.mean())}

        return sampler

    def ours():
        options = {"seed": int(rng.integers(2**31)), "false_alarm_rate": 1e-3, "tolerance": 0.15}
        return comparisons.check_calibration(built(gaussian), narrowed(), **options)

    def per_simulation(nuts_sampler):
        options = {
            "chains": 1,
            "draws": 200,
            "tune": 200,
            "cores": 1,
            "progressbar": False,
            "nuts_sampler": nuts_sampler,
        }

        def run(n):
            with quiet(), warnings.catch_warnings(action="ignore"):
                sbc = simuk.SBC(
                    built(gaussian), num_simulations=n, progress_bar=False, sample_kwargs=options
                )
                sbc.run_simulations()

        run(1)
        many, one = (seconds(partial(run, n), clock=time.process_time) for n in (7, 1))
        return (many - one) / 6

    ours()
    start, results = time.process_time(), [ours() for _ in range(10)]
    cost = (time.process_time() - start) / 10
    caught, fits = (
        sum(r.verdict == "fail" for r in results),
        np.mean([r.settings["fits"] for r in results]),
    )
    print(
        f"\ncheck_calibration: {caught} of 10 caught, in {fits:.0f} fits and {cost:.1f} CPU s each"
    )

    def needed(test):
        sizes = (2 ** np.arange(6, 13, 0.1)).astype(int)
        return next(
            n
            for n in sizes
            if np.mean(test(rng.standard_normal((400, n)) / NARROWED) < 1e-3) >= 0.9
        )

    tests = {
        "uniformity of the ranks (KS)": needed(lambda z: stats.kstest(z, "norm", axis=1).pvalue),
        "a test told the fault": needed(lambda z: 2 * stats.chi2.sf((z**2).sum(1), z.shape[1])),
    }
    costs = {name: per_simulation(name) for name in ("nutpie", "pymc")}
    table(
        "simuk on the same fault, with 1 chain of 200 + 200",
        [
            "its sampler",
            "CPU s a simulation",
            "ranks tested by",
            "simulations",
            "CPU time over ours",
        ],
        (
            [name, f"{each:.2f}", test, f"{n:,}", f"{each * n / cost:,.0f}x"]
            for name, each in costs.items()
            for test, n in tests.items()
        ),
    )
