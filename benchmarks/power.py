"""How many draws a fault needs: against the statistical limit, and against SBC."""

import subprocess
import sys
import time
import warnings

import chains
import numpy as np
from common import sampler, seconds, table
from scipy import special, stats

from exactzoo import comparisons

#: Independent draws that a test needs if it is told the fault, at 0.001 and 90% power, times size².
LIMIT = {"mean": 20.9, "sd": 10.4, "correlation": 20.9}


def power(rng, runs):
    def caught(kind, size, d, multiple, runs):
        n = round(multiple * LIMIT[kind] / size**2 / 4)
        return np.mean(
            [
                bool(
                    chains.assess(
                        chains.distorted(chains.independent(rng, d, n), kind, size, rng)
                    ).alarms(1e-3)
                )
                for _ in range(runs)
            ]
        )

    faults = [("mean", 0.1), ("sd", 0.05), ("sd", -0.05), ("correlation", 0.05)]
    table(
        f"Power at twice the limit's draws, % of {runs // 4:,} runs",
        ["fault", "d = 1", "d = 2", "d = 3"],
        (
            [
                f"{k} {s:+}",
                *(
                    f"{100 * caught(k, s, d, 2, runs // 4):.1f}"
                    if d > 1 or k != "correlation"
                    else ""
                    for d in (1, 2, 3)
                ),
            ]
            for k, s in faults
        ),
    )

    faults = [("mean", 0.2), ("sd", 0.2), ("sd", -0.2), ("correlation", 0.3)]
    cells = [(30, 3, runs // 10), (30, 6, runs // 5), (300, 20, runs // 40), (300, 40, runs // 20)]
    table(
        "Power on a fault in a random direction, %",
        ["fault", *(f"d = {d}, {multiple}x the limit, {n} runs" for d, multiple, n in cells)],
        (
            [f"{k} {s:+}", *(f"{100 * caught(k, s, *cell):.0f}" for cell in cells)]
            for k, s in faults
        ),
    )


def sbc(rng, runs):
    """Simulations are timed for real. How many are needed comes from simulated ranks."""
    import pymc as pm
    import simuk

    from exactzoo.comparisons.common.quiet import quiet

    def model():
        with pm.Model() as built:
            pm.Normal("y", pm.Normal("theta", 0, 2), 1, observed=[1, 0.5, 1.5])
        return built

    def per_simulation(**options):
        def run(n):
            with quiet():
                simuk.SBC(
                    model(),
                    num_simulations=n,
                    progress_bar=False,
                    sample_kwargs=options | {"progressbar": False, "cores": 1},
                ).run_simulations()

        run(1)
        return (
            seconds(lambda: run(7), clock=time.process_time)
            - seconds(lambda: run(1), clock=time.process_time)
        ) / 6

    def detects(test, n):
        ranks = special.ndtr(rng.standard_normal((200, n)) / 0.95)
        return np.mean(test(ranks) < 1e-3) >= 0.9

    tests = {
        "uniformity of the ranks (KS)": lambda u: stats.kstest(u, "uniform", axis=1).pvalue,
        "a test told the fault": lambda u: (
            2 * stats.chi2.sf((special.ndtri(u) ** 2).sum(1), u.shape[1])
        ),
    }
    needed = {
        name: next(int(n) for n in 2 ** np.arange(11, 17, 0.25) if detects(test, int(n)))
        for name, test in tests.items()
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        costs = {
            "defaults": per_simulation(),
            "1 chain, 200 + 200": per_simulation(
                chains=1, draws=200, tune=200, nuts_sampler="pymc"
            ),
        }

    case = comparisons.case("gaussian_mean")
    nuts = sampler("pymc-nuts", case, predictive=False)

    def narrow(case, **size):
        theta = nuts(**size).draws["posterior"]["theta"].values
        return {"theta": case.exact.mean["theta"] + 0.95 * (theta - case.exact.mean["theta"])}

    start = time.process_time()
    results = [
        comparisons.check_sampler(case, narrow, seed=int(rng.integers(2**31))) for _ in range(5)
    ]
    ours = (time.process_time() - start) / 5
    print(
        f"\ncheck_sampler: {sum(r.verdict == 'fail' for r in results)} of 5 caught, "
        f"{ours:.1f} CPU s each"
    )
    table(
        "Simulation-based calibration on a 5% error in an sd",
        [
            "simuk with",
            "CPU s a simulation (timed)",
            "ranks tested by",
            "simulations (simulated)",
            "CPU time over ours (extrapolated)",
        ],
        (
            [how, f"{cost:.2f}", name, f"{n:,}", f"{cost * n / ours:,.0f}x"]
            for how, cost in costs.items()
            for name, n in needed.items()
        ),
    )


SMALL_ERROR = """
import resource, sys, numpy as np
from exactzoo import comparisons
def sampler(case, *, chains, draws, seed):
    theta, mean = case.exact.sample((chains, draws), seed)["theta"], case.exact.mean["theta"]
    return {"theta": mean + np.sqrt(float(sys.argv[1])) * (theta - mean)}
r = comparisons.check_sampler("gaussian_mean", sampler, seed=int(sys.argv[2]), tolerance=0.001)
print(r.verdict, f"{r.draws:,}", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""


def small_error(rng, runs):
    """Each check has a process of its own, and the time includes its start."""

    def row(variance):
        start = time.perf_counter()
        command = [sys.executable, "-c", SMALL_ERROR, str(variance), str(rng.integers(2**31))]
        words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
        return [variance, *words, f"{time.perf_counter() - start:.1f}"]

    header = ["variance ratio", "verdict", "draws", "peak MB", "seconds"]
    table("A 0.4% error in a variance, at tolerance 0.001", header, map(row, [1.004] * 3 + [1]))
