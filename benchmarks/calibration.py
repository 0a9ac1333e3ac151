"""False alarms and false passes."""

from dataclasses import dataclass

import chains
import numpy as np
from common import rate, table
from common import sampler as prepared

from exactzoo import comparisons
from exactzoo.comparisons import Draws
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.observation import observe
from exactzoo.comparisons.stats import sequential
from exactzoo.comparisons.stats.decision import Assessment

NOMINAL = 0.01
DIMENSIONS = (1, 3, 30, 300)


def _grid(title, kinds, dimensions, rng, runs):
    def row(kind):
        cells, trusted = [], []
        for d in dimensions:
            seen = (chains.assess(kind(rng, d)) for _ in range(runs))
            alarms, held = np.sum([(bool(s.alarms(NOMINAL)), s.testable) for s in seen], axis=0)
            cells.append(rate(alarms, runs))
            trusted.append(held / runs)
        return [kind.__name__.replace("_", " "), *cells, f"{min(trusted):.0%}"]

    header = ["chains", *(f"d = {d}" for d in dimensions), "least share tested"]
    table(f"{title}, % of {runs:,} runs at a nominal 1%", header, map(row, kinds))


def false_alarms(rng, runs):
    _grid("False alarms", chains.KINDS[:6], DIMENSIONS, rng, runs)


def awkward_chains(rng, runs):
    _grid(
        "False alarms on other chains",
        [*chains.KINDS[6:], chains.very_slow, *chains.BEYOND],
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
            sample = observe(Reference.of(case, False), Draws(draws), rng)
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
            sample = observe(Reference.of(case, True), draws, rng)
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


@dataclass
class Sample:
    evidence: object

    def __add__(self, other):
        return Sample(self.evidence + other.evidence)


def _sequential(draw, false_alarm_rate, tolerance):
    rounds = sequential.Rounds(
        lambda n: Sample(chains.assess(draw(n // 4)).evidence),
        first=4000,
        largest=1 << 19,
        draws=2_000_000,
        seconds=1e9,
    )
    return sequential.run(rounds, false_alarm_rate, tolerance)


def stages(rng, runs):
    """The two stages at the default 1e-5, and the whole procedure at a rate that can be seen."""
    screen, confirm = sequential.stages(1e-5)
    original = sequential.decide

    def row(kind):
        flagged = []

        def watched(*arguments):
            outcome = original(*arguments)
            flagged[-1] |= outcome.verdict == "fail"
            return outcome

        sequential.decide, failed = watched, 0
        for _ in range(runs // 2):
            flagged.append(False)
            failed += _sequential(lambda n: kind(rng, 1, n), 1e-5, 0.07).verdict == "fail"
        sequential.decide = original
        signals = (chains.assess(kind(rng, 1)).signals.get("scale") for _ in range(3 * runs))
        confirmed = sum(signal.p < confirm for signal in signals if signal)
        whole = sum(
            _sequential(lambda n: kind(rng, 1, n), NOMINAL, 0.07).verdict == "fail"
            for _ in range(runs // 2)
        )
        return [
            kind.__name__.replace("_", " "),
            rate(sum(flagged), runs // 2),
            rate(confirmed, 3 * runs),
            f"{failed} of {runs // 2:,}",
            rate(whole, runs // 2),
        ]

    header = [
        "chains",
        f"screening, nominal {screen:.2%}",
        f"confirming a scale, nominal {confirm:.3%}",
        "failures at 1e-5",
        "whole procedure at 1%",
    ]
    table("Sequential stages, %", header, map(row, [chains.independent, chains.random_walk]))


def distorted(z, kind, size, rng):
    """A wrong mean, sd or correlation, in a random direction."""
    basis = np.linalg.qr(rng.standard_normal((z.shape[-1], min(2, z.shape[-1]))))[0]
    along = z @ basis
    if kind == "mean":
        return z + size * basis[:, 0]
    if kind == "sd":
        return z + size * along[..., :1] * basis[:, 0]
    change = size * along[..., 0] + (np.sqrt(1 - size**2) - 1) * along[..., 1]
    return z + change[..., None] * basis[:, 1]


def false_passes(rng, runs):
    """The worst length is where the bound just reaches the tolerance, so several are tried."""

    def row(kind, sign, d):
        def fixed(length):
            z = distorted(chains.autoregressive(rng, (4, length, d), 0.5), kind, 0.25 * sign, rng)
            return (
                sequential.decide(Sample(chains.assess(z).evidence), 1e-3, 0.25).verdict == "pass"
            )

        def sampled():
            seed = rng.integers(2**31)  # the same direction in every round

            def draw(length):
                z = chains.autoregressive(rng, (4, length, d), 0.5)
                return distorted(z, kind, 0.05 * sign, np.random.default_rng(seed))

            return _sequential(draw, 1e-5, 0.05).verdict == "pass"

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
