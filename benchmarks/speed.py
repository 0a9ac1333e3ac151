"""Time each feature beside its peer, in one run. The table goes in docs/measured.md.

python benchmarks/speed.py [PART ...]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from common import sampler, seconds, table

from exactzoo import analytic, comparisons
from exactzoo.comparisons.results.file import Results

EXACTZOO = [shutil.which("exactzoo", path=Path(sys.executable).parent)]
rng = np.random.default_rng()

PLAIN_SCRIPT = """
import json, sys, arviz as az, pymc as pm
from exactzoo import comparisons
if __name__ == "__main__":
    for name, draws in json.loads(sys.argv[1]).items():
        case = comparisons.case(name)
        with case.model():
            idata = pm.sample(draws // 4, chains=4, cores=2, nuts_sampler="pymc", progressbar=False)
        model, new = case.predictive_model()
        pm.sample_posterior_predictive(idata, model, var_names=[new], progressbar=False)
        print(az.summary(idata))
"""


def row(work, ours, peer, theirs, note=""):
    return [work, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.1f}x", note]


def command(*words, **environment):
    def run():
        done = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment)
        assert done.returncode in (0, 3), done.stderr or done.stdout

    return run


def peak(call):
    tracemalloc.start()
    call()
    used = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return used


def regression(d):
    return comparisons.case(
        "linear_regression",
        X=rng.normal(size=(2 * d, d)),
        y=rng.normal(size=2 * d),
        noise_sd=1,
        prior_cov=1,
    )


def draws():
    import arviz as az

    def one(n, d, compared):
        case = regression(d)
        values = case.exact.sample((4, n), rng)
        work = f"`check_draws`, 4 x {n:,} x {d:,}"
        ours = seconds(lambda: comparisons.check_draws(case, values), 3 if compared else 1)
        used = peak(lambda: comparisons.check_draws(case, values))
        memory = f"memory {used / values['w'].nbytes:.1f}x the draws"
        if not compared:
            return [work, f"{ours:.3g}", "", "", "", memory]
        dataset = az.convert_to_dataset(values)
        return row(
            work,
            ours,
            "`az.summary`",
            seconds(lambda: az.summary(dataset), 2),
            memory if n * d > 1e4 else "",
        )

    for size in [(1000, 3, True), (100_000, 10, True), (1000, 1000, True), (1_000_000, 10, False)]:
        yield one(*size)
    y = rng.normal(size=10_000)
    case = comparisons.case("local_level", y=y, noise_sd=1, step_sd=1, prior_mean=0, prior_sd=1)
    values = case.exact.sample((4, 1000), rng)
    yield [
        "`check_draws`, 4 x 1,000 x 10,000",
        f"{seconds(lambda: comparisons.check_draws(case, values)):.3g}",
        "",
        "",
        "",
        "",
    ]


def files():
    """Beside the parser alone. The memory is that of Python's own allocations."""
    import pandas as pd

    for rows, d in [(400_000, 10), (4000, 1000), (400, 10_000)]:
        y = rng.normal(size=d)
        case = comparisons.case("local_level", y=y, noise_sd=1, step_sd=1, prior_mean=0, prior_sd=1)
        values = case.exact.sample(rows, rng)["level"]
        columns = pd.DataFrame(values).add_prefix("level.")
        columns.assign(chain=np.arange(rows) * 4 // rows).to_csv("draws.csv", index=False)
        read = partial(comparisons.read_draws, case, "draws.csv")
        yield row(
            f"`read_draws`, {rows:,} x {d:,}",
            seconds(read, 2),
            "`pd.read_csv`",
            seconds(partial(pd.read_csv, "draws.csv"), 2),
            f"memory {peak(read) / values.nbytes:.1f}x the numbers",
        )


def weights():
    for n, d in [(1000, 3), (100_000, 10)]:
        case = regression(d)
        values, log_weights = case.exact.sample((4, n), rng), rng.normal(0, 0.5, (4, n))
        check = partial(comparisons.check_draws, case, values)
        weighted, plain = seconds(partial(check, log_weights=log_weights), 3), seconds(check, 3)
        yield row(f"`check_draws` with weights, 4 x {n:,} x {d}", weighted, "without", plain)


def lecture():
    """The script makes as many draws as the check did, on the same two cores."""
    Path("plain.py").write_text(PLAIN_SCRIPT)
    for cache in ("cold", "warm"):
        ours = seconds(
            command(
                *EXACTZOO,
                "check",
                "--seed=1",
                "--json=run.json",
                PYTENSOR_FLAGS="base_compiledir=ours",
            )
        )
        made = json.dumps({r.case: r.draws for r in comparisons.load_results("run.json").results})
        theirs = seconds(
            command(sys.executable, "plain.py", made, PYTENSOR_FLAGS="base_compiledir=theirs")
        )
        yield row(f"`exactzoo check`, {cache} cache", ours, "a plain script", theirs)


def overhead():
    """The bare sampler is the adapter alone, making the same calls."""
    for name in ("pymc-nuts", "nutpie"):
        case, calls = comparisons.case("linear_regression", noise_sd=0.5), []

        def timed(_, name=name, case=case, calls=calls, **size):
            start = time.perf_counter()
            run = case.once(name + " adapter", lambda: sampler(name, case))(**size)
            calls.append(time.perf_counter() - start)
            return run

        first, later = (seconds(lambda: timed(case, chains=4, draws=100, seed=1)) for _ in range(2))  # noqa: B023
        comparisons.check_sampler(case, timed, seed=0, max_draws=400)
        calls.clear()
        total = sum(comparisons.check_sampler(case, timed, seed=seed).seconds for seed in (1, 2))
        yield row(
            f"`check_sampler`, {name}",
            total / 2,
            "the bare sampler",
            sum(calls) / 2,
            f"{total / sum(calls) - 1:.0%} on top",
        )
        yield row(f"A later short run, {name}", later, "the first", first)


def solve():
    import statsmodels.api as sm
    from conjugate.distributions import NormalInverseGamma
    from conjugate.models import linear_regression
    from sklearn.linear_model import BayesianRidge

    X, y = rng.normal(size=(1_000_000, 50)), rng.normal(size=1_000_000)

    def fit(n=None):
        return analytic.linear_regression(X[:n], y[:n], noise_sd=1, prior_cov=1)

    prior = NormalInverseGamma(mu=np.zeros(50), alpha=1, beta=1, delta_inverse=np.eye(50))
    ours, memory = (
        seconds(fit, 3),
        f"extra memory {peak(fit) / 1e6:.1f} MB; "
        f"{peak(lambda: fit(100_000)) / 1e6:.1f} MB at a tenth",
    )
    work = "Exact regression, 1,000,000 x 50"
    yield row(
        work,
        ours,
        "BayesianRidge",
        seconds(lambda: BayesianRidge(fit_intercept=False).fit(X, y)),
        memory,
    )
    yield row(work, ours, "statsmodels", seconds(lambda: sm.OLS(y, X).fit()))
    yield row(
        work, ours, "conjugate-models", seconds(lambda: linear_regression(X=X, y=y, prior=prior), 3)
    )


def whitening():
    """Seconds for 100,000 draws. The sampler's are after its compilation and warm-up."""
    for family in sorted({comparisons.case(name).family for name in comparisons.cases()}):
        case = comparisons.case(family)
        name, n = (
            "pymc-metropolis" if case.discrete else "nutpie",
            4000 if family == "local_level" else 100_000,
        )
        values = case.exact.sample(n, rng)
        times = [
            seconds(call, 3) * 1e5 / n
            for call in (partial(case.exact.sample, n, rng), partial(case.exact.whiten, values))
        ]
        length = 500 if case.discrete or family == "local_level" else 10_000
        run = sampler(name, case)(chains=2, draws=length, seed=1)
        yield row(
            f"Exact draws or whitening, {family}",
            max(times),
            name,
            run.sampling_seconds * 1e5 / (2 * length),
        )


def start_up():
    comparisons.export("linear_regression", "case")
    Path("model.py").write_text("from exactzoo.models import linear_regression as model")
    theirs = seconds(command(sys.executable, "-c", "import pymc"), 3)
    for words in (
        "list",
        "--help",
        "check linear_regression --draws case/exact_draws.csv",
        "export coin coin",
        "check-model linear_regression model.py",
    ):
        yield row(
            f"`exactzoo {' '.join(words.split()[: 3 if '--' in words else 1])}`",
            seconds(command(*EXACTZOO, *words.split()), 3),
            "`import pymc`",
            theirs,
        )


def many_cells():
    words = [*EXACTZOO, "check", *comparisons.cases("lecture"), "poisson_rate", "--seed=1"]
    words += [f"--sampler=pymc-{name}" for name in ("nuts", "hmc", "slice")]
    command(*words)()
    two, one = (seconds(command(*words, f"--jobs={jobs}")) for jobs in (2, 1))
    yield row("12 cells, two workers", two, "one worker", one)

    made = [
        comparisons.check_sampler(name, s, seed=1, max_draws=20_000)
        for name in comparisons.cases()[:20]
        for s in ("exact", "faulty-marginal-predictive")
    ]
    for count in (200, 2000):
        Results(
            [replace(made[i % 40], sampler=f"sampler {i // 40}, {i % 2}") for i in range(count)]
        ).save("many.json")
        spent = seconds(command(*EXACTZOO, "report", "many.json", "--html=many.html"))
        yield [
            f"`exactzoo report`, {count:,} cells",
            f"{spent:.3g}",
            "",
            "",
            "",
            f"{Path('many.html').stat().st_size / 1e6:.1f} MB",
        ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {
        part.__name__: part
        for part in (
            draws,
            weights,
            files,
            lecture,
            overhead,
            solve,
            whitening,
            start_up,
            many_cells,
        )
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = (line for name in sys.argv[1:] or parts for line in parts[name]())
        table(
            "Speed", ["work", "seconds", "beside", "seconds", "their time over ours", "note"], rows
        )
