"""False alarms and false passes."""

import chains
import numpy as np
from common import rate, table
from common import sampler as prepared

from exactzoo import comparisons
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.intake import take
from exactzoo.comparisons.draws.record import Draws
from exactzoo.comparisons.stats import sequential
from exactzoo.comparisons.stats.assessment import Assessment

NOMINAL = 0.01
DIMENSIONS = (1, 3, 30, 300)


def grid(title, kinds, dimensions, rng, runs, assess=chains.assess, label="chains"):
    def row(kind):
        cells, trusted = [], []
        for d in dimensions:
            count = runs if d < 100 else runs // 4
            seen = (assess(kind(rng, d)) for _ in range(count))
            alarms, held = np.sum([(bool(s.alarms(NOMINAL)), s.trusted) for s in seen], axis=0)
            cells.append(rate(alarms, count))
            trusted.append(held / count)
        return [kind.__name__.replace("_", " "), *cells, f"{min(trusted):.0%}"]

    header = [label, *(f"d = {d}" for d in dimensions), "least share trusted"]
    table(f"{title}, % of {runs:,} runs at a nominal 1%", header, map(row, kinds))


def false_alarms(rng, runs):
    grid("False alarms", chains.KINDS[:6], DIMENSIONS, rng, runs)


def awkward_chains(rng, runs):
    grid(
        "False alarms on other chains",
        [*chains.KINDS[6:], chains.very_slow, *chains.HIDDEN_SLOWNESS[:2], chains.light_proposals],
        DIMENSIONS[:3],
        rng,
        runs // 4,
    )


def real_nuts(rng, runs):
    """Ordinary 4 x 1,000 runs. PyMC's own NUTS is much slower, so it gets fewer of them."""

    def row(sampler, name, runs):
        case = comparisons.case(name)
        options = {"predictive": False} if sampler == "pymc-nuts" else {}
        nuts = prepared(sampler, case, **options)
        alarms = passes = 0
        for _ in range(runs):
            idata = nuts(chains=4, draws=1000, seed=int(rng.integers(2**31))).draws
            draws = {key: idata["posterior"][key].values for key in case.exact.shapes}
            sample, _ = take(Reference.of(case, False), Draws(draws), rng)
            alarms += sequential.decide(sample, NOMINAL, 0.25).verdict == "fail"
            passes += sequential.decide(sample, 1e-3, 0.25).verdict == "pass"
        return [sampler, name, f"{runs:,}", rate(alarms, runs), rate(passes, runs)]

    cells = [
        (s, name, n)
        for s, n in (("nutpie", runs), ("pymc-nuts", runs // 40))
        for name in comparisons.cases("lecture")
    ]
    header = ["sampler", "case", "runs", "false alarms at 1%", "passes at the defaults"]
    table("Real NUTS, %", header, (row(*cell) for cell in cells))


def families(rng, runs):
    """Exact draws and predictions, each held for a random time as a Metropolis chain would."""

    def row(name):
        case, alarms = comparisons.case(name), 0
        for _ in range(runs // 4):
            draws = case.exact.sample((4, 300), rng)
            held = np.minimum(np.cumsum(rng.random((4, 500)) < 0.5, axis=1), 299)
            draws = {key: x[np.arange(4)[:, None], held] for key, x in draws.items()}
            draws = Draws(draws, case.predictive.given(draws).sample(rng))
            sample, _ = take(Reference.of(case, True), draws, rng)
            alarms += bool(Assessment(sample.evidence).alarms(NOMINAL))
        return [name, rate(alarms, runs // 4)]

    names = [
        *("regression_funnel", "poisson_no_events", "dice_sparse", "multivariate_gaussian_few"),
        *("hierarchical_means", "mixture_separated", "change_point_faint", "bounded_mean_outside"),
        *("ordered_means", "gaussian_process", "local_level_short"),
    ]
    table(
        f"False alarms by family, % of {runs // 4:,} runs at a nominal 1%",
        ["case", "rate"],
        map(row, names),
    )


def slow_samplers(rng, runs):
    """Whole checks of correct samplers, within 200,000 draws, at a rate that can be measured and
    at the default."""

    def row(kind):
        def fails(false_alarm_rate):
            def outcome():
                return chains.search(lambda n: kind(rng, 1, n), false_alarm_rate, 0.1, 200_000)

            return rate(sum(outcome().verdict == "fail" for _ in range(runs // 4)), runs // 4)

        return [kind.__name__.replace("_", " "), fails(NOMINAL), fails(1e-5)]

    kinds = [chains.independent, chains.random_walk, *chains.HIDDEN_SLOWNESS]
    kinds += [chains.offset_runs, chains.light_proposals]
    header = ["chains", "at 1%", "at 1e-5"]
    table(f"False alarms of check_sampler, % of {runs // 4:,} checks", header, map(row, kinds))


def kernels(rng, runs):
    case, count = chains.standard_normal(1), runs // 2

    def verdict():
        options = {"false_alarm_rate": NOMINAL, "tolerance": 0.1, "seed": int(rng.integers(2**31))}
        return comparisons.check_kernel(case, chains.light_proposals_kernel, **options).verdict

    rows = [["light proposals", rate(sum(verdict() == "fail" for _ in range(count)), count)]]
    table(f"False alarms of check_kernel, % of {count:,} checks", ["kernel", "at 1%"], rows)


def undecided(rng, runs):
    """Exact draws have all that a pass needs, so any other verdict is wrong."""

    def row(name):
        case = comparisons.case(name)
        draws = (Draws(case.exact.sample((4, 1000), rng)) for _ in range(2 * runs))
        samples = (take(Reference.of(case, False), each, rng).observation for each in draws)
        verdicts = [sequential.decide(sample, 1e-3, 0.25).verdict for sample in samples]
        return [name, *(rate(verdicts.count(v), 2 * runs) for v in ("inconclusive", "fail"))]

    header = ["case", "inconclusive", "fail"]
    table(
        f"4 x 1,000 exact draws, % of {2 * runs:,} runs", header, map(row, ["change_point_faint"])
    )


def false_passes(rng, runs):
    """The worst length is where the bound just reaches the tolerance, so several are tried."""

    def row(kind, sign, d):
        def fixed(length):
            z = chains.distorted(
                chains.autoregressive(rng, (4, length, d), 0.5), kind, 0.25 * sign, rng
            )
            return (
                sequential.decide(chains.Sample(chains.assess(z).evidence), 1e-3, 0.25).verdict
                == "pass"
            )

        def sampled():
            seed = rng.integers(2**31)  # the same direction in every round

            def draw(length):
                z = chains.autoregressive(rng, (4, length, d), 0.5)
                return chains.distorted(z, kind, 0.05 * sign, np.random.default_rng(seed))

            return chains.search(draw, 1e-5, 0.05).verdict == "pass"

        worst = max(sum(fixed(length) for _ in range(runs // 4)) for length in (100, 170, 300))
        return [
            f"{kind} {'+' if sign > 0 else '−'}",
            d,
            rate(worst, runs // 4),
            rate(sum(sampled() for _ in range(runs // 8)), runs // 8),
        ]

    cells = [(kind, sign, d) for kind, sign in (("mean", 1), ("sd", 1), ("sd", -1)) for d in (1, 3)]
    header = ["error", "d", "check_draws, worst of 3 lengths", "check_sampler"]
    table(
        "Passes with an error as large as the tolerance, %", header, (row(*cell) for cell in cells)
    )
