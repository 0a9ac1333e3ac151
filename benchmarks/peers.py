"""Other projects' rules, written from their descriptions, on the same draws as ours.

Each rule gets every variable that the sampler returns, with its exact marginal.
"""

import warnings

import numpy as np
from arviz_stats.base import array_stats
from common import sampler as prepared
from common import table
from scipy import special, stats

from exactzoo import comparisons
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.observation import observe
from exactzoo.comparisons.diagnosis.possible import Impossible
from exactzoo.comparisons.draws.from_memory import as_draws
from exactzoo.comparisons.samplers.gallery import FAULTS
from exactzoo.comparisons.stats.assessment import Assessment

CHAINS = 12
LENGTHS = 2 ** np.arange(4, 15)


class Truth:
    def __init__(self, case, predictive, rng):
        self.reference, self.rng = Reference.of(case, predictive), rng
        self.levels = special.ndtr(np.linspace(-5, 5, 401))
        self.quantiles = self.reference.quantiles(self.levels)

    def exact(self, n):
        return self.reference.columns(self.reference.sample((n,), self.rng)).T

    def ks(self, x):
        """The Kolmogorov-Smirnov distance of each variable, and the number of draws."""
        x = np.sort(x.reshape(len(x), -1))
        n = x.shape[1]
        u = np.array(
            [np.interp(row, q, self.levels) for row, q in zip(x, self.quantiles.T, strict=True)]
        )
        return np.abs(u - (np.arange(n) + 0.5) / n).max(1) + 0.5 / n, n


# Each rule takes `(variable, chain, draw)`, and says whether it rejects.
def convergence(x, truth):
    return array_stats.rhat(x).max() >= 1.01 or array_stats.ess(x).min() <= 400


def pymc_fixtures(x, truth):
    reference, (distance, n) = truth.reference, truth.ks(x[..., ::5])
    pairs = (x.mean((1, 2)), reference.mean), (x.var((1, 2)), reference.sd**2)
    close = all(np.allclose(found, exact, rtol=0.1, atol=0.05) for found, exact in pairs)
    return not close or special.kolmogorov(distance.max() * np.sqrt(n)) < 0.001


def emcee_tests(x, truth):
    u = (x - truth.reference.mean[:, None, None]) / truth.reference.sd[:, None, None]
    return (
        np.abs(u.mean((1, 2))).max() >= 0.08
        or np.abs(u.std((1, 2)) - 1).max() >= 0.05
        or truth.ks(x)[0].max() >= 0.05
    )


def bean_machine(x, truth):
    u = (x - truth.reference.mean[:, None, None]) / truth.reference.sd[:, None, None]
    ess = array_stats.ess(x, method="mean")
    below = stats.chi2.cdf((ess - 1) * u.var((1, 2)), ess - 1)
    return (
        np.abs(u.mean((1, 2)) * np.sqrt(ess)).max() > 2.576
        or np.minimum(below, 1 - below).min() < 0.005
    )


def mcunit(x, truth):
    """Its two-sample KS test needs independent draws, so these are thinned to their ESS. It is
    given one stage at our own rate of 0.001, where it would spend several at 1e-5."""
    thin = int(np.ceil(x[0].size / np.nanmin(array_stats.ess(x, method="mean"), initial=x[0].size)))
    kept = x[..., ::thin].reshape(len(x), -1)
    return stats.ks_2samp(
        kept, truth.exact(kept.shape[1]), axis=1, method="asymp"
    ).pvalue.min() < 0.001 / len(x)


RULES = {
    "R-hat, ESS": convergence,
    "PyMC": pymc_fixtures,
    "emcee": emcee_tests,
    "Bean Machine": bean_machine,
    "mcunit": mcunit,
}


def rejections(case, sampler, rng, runs, lengths):
    """For each length in turn, the share of runs that each rule rejects. Ours comes first."""
    function, chains = prepared(sampler, case), 4 if "100d" in case.name else CHAINS
    for length in lengths:
        counts = np.zeros(1 + len(RULES))
        # One call makes all the runs, except where chains within a run are tied together.
        together = 1 if any(word in sampler for word in ("hastings", "shared")) else runs
        for _ in range(runs // together):
            run = function(
                chains=chains * together, draws=int(length), seed=int(rng.integers(2**31))
            )
            made = as_draws(case.expected, run.draws).named
            truth = case.once(
                ("truth", "y_new" in made), lambda made=made: Truth(case, "y_new" in made, rng)
            )
            for start in range(0, chains * together, chains):
                draws = {key: x[start : start + chains] for key, x in made.items()}
                try:
                    sample = observe(truth.reference, as_draws(case.expected, draws), rng)
                    counts[0] += bool(Assessment(sample.evidence).alarms(1e-3))
                except Impossible:
                    counts[0] += 1
                x = np.moveaxis(truth.reference.columns(draws), -1, 0)
                counts[1:] += [rule(x, truth) for rule in RULES.values()]
        yield chains * length, counts / runs


def peers(rng, runs):
    """A rule sees a fault at the first size where it rejects 90% of faulty runs, and no more than
    20% of the correct twin's: a rule that rejects everything has seen nothing."""
    runs, needed, twins = max(runs // 200, 5), {}, []
    warnings.simplefilter("ignore")

    def row(name):
        case = comparisons.case(FAULTS[name].case)
        lengths = LENGTHS[: 8 if "100d" in case.name else 10]
        found = needed[name] = np.full(1 + len(RULES), np.nan)
        for draws, faulty in rejections(case, f"faulty-{name}", rng, runs, lengths):
            length = draws // (4 if "100d" in case.name else CHAINS)
            if np.any(np.isnan(found) & (faulty >= 0.9)) or length == 1024:
                ((_, twin),) = rejections(case, f"correct-{name}", rng, runs, [length])
                found[np.isnan(found) & (faulty >= 0.9) & (twin <= 0.2)] = draws
                twins.extend([twin] if length == 1024 else [])
        return [name, *("blind" if np.isnan(n) else f"{n:,.0f}" for n in found)]

    def rows():
        yield from map(row, FAULTS)
        draws = np.array(list(needed.values()))
        yield ["**kinds seen**", *np.isfinite(draws).sum(0)]
        yield [
            "**draws over ours**",
            *(f"{r:.1f}x" for r in np.exp(np.nanmean(np.log(draws / draws[:, :1]), axis=0))),
        ]
        yield ["**false alarms on the twins**", *(f"{r:.0%}" for r in np.mean(twins, axis=0))]

    table(
        f"Draws to see each fault, to a factor of 2, from {runs} runs a size",
        ["fault", "exactzoo", *RULES],
        rows(),
    )
