"""Other projects' rules, written from their descriptions, on the same draws as ours.

Each rule gets every variable that the sampler returns, with its exact marginal. It gives a score,
which is 1 where the rule as published would just reject. That threshold is then moved until the
rule has our nominal rate of false alarms on the fault's correct twin, at the same length.
"""

import itertools
import warnings

import numpy as np
from arviz_stats.base import array_stats
from common import sampler, table
from scipy import special, stats

from exactzoo import comparisons
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.intake import take
from exactzoo.comparisons.diagnosis.possible import Impossible
from exactzoo.comparisons.draws.from_memory import as_draws
from exactzoo.comparisons.samplers.gallery import FAULTS as ALL_FAULTS
from exactzoo.comparisons.stats.assessment import Assessment

#: No peer's rule takes weights.
FAULTS = {name: fault for name, fault in ALL_FAULTS.items() if not fault.weighted}
RATE, POWER = 0.01, 0.9
LENGTHS = 2 ** np.arange(4, 14)
BATCH = 25  # runs that one call of a sampler makes, and that a rule is first tried on
#: Faults whose cost allows fewer chains and lengths.
SIZES = {"one-coordinate": (4, LENGTHS[:8])}


class Truth:
    def __init__(self, case, predictive, rng):
        self.reference, self.rng = Reference.of(case, predictive), rng
        self.levels = special.ndtr(np.linspace(-5, 5, 401))
        self.quantiles = self.reference.quantiles(self.levels)

    def exact(self, n):
        return self.reference.columns(self.reference.sample((n,), self.rng)).T

    def standard(self, x):
        return (x - self.reference.mean[:, None, None]) / self.reference.sd[:, None, None]

    def ks(self, x):
        """The largest Kolmogorov-Smirnov distance of any variable, and the number of draws."""
        x = np.sort(x.reshape(len(x), -1))
        n = x.shape[1]
        u = [np.interp(row, q, self.levels) for row, q in zip(x, self.quantiles.T, strict=True)]
        return np.abs(np.array(u) - (np.arange(n) + 0.5) / n).max() + 0.5 / n, n


# Each rule takes `(variable, chain, draw)`.
def convergence(x, truth):
    return max((array_stats.rhat(x).max() - 1) / 0.01, 400 / array_stats.ess(x).min())


def pymc_fixtures(x, truth):
    reference, (distance, n) = truth.reference, truth.ks(x[..., ::5])
    pairs = (x.mean((1, 2)), reference.mean), (x.var((1, 2)), reference.sd**2)
    gaps = [np.max(np.abs(found - exact) / (0.05 + 0.1 * np.abs(exact))) for found, exact in pairs]
    return max(*gaps, distance * np.sqrt(n) / special.kolmogi(0.001))


def emcee_tests(x, truth):
    u = truth.standard(x)
    mean, sd = np.abs(u.mean((1, 2))).max(), np.abs(u.std((1, 2)) - 1).max()
    return max(mean / 0.08, sd / 0.05, truth.ks(x)[0] / 0.05)


def bean_machine(x, truth):
    u, ess = truth.standard(x), array_stats.ess(x, method="mean")
    scatter = (ess - 1) * u.var((1, 2))
    tail = np.minimum(special.chdtr(ess - 1, scatter), special.chdtrc(ess - 1, scatter))
    return max(np.abs(u.mean((1, 2)) * np.sqrt(ess)).max(), -special.ndtri(tail.min())) / 2.576


def mcunit(x, truth):
    """Its two-sample KS test needs independent draws, so these are thinned to their ESS."""
    thin = int(np.ceil(x[0].size / np.nanmin(array_stats.ess(x, method="mean"), initial=x[0].size)))
    kept = x[..., ::thin].reshape(len(x), -1)
    n = kept.shape[1]
    distance = stats.ks_2samp(kept, truth.exact(n), axis=1, method="asymp").statistic.max()
    return distance * np.sqrt(n / 2) / special.kolmogi(0.001)


RULES = {
    "R-hat, ESS": convergence,
    "PyMC": pymc_fixtures,
    "emcee": emcee_tests,
    "Bean Machine": bean_machine,
    "mcunit": mcunit,
}


class Runs:
    """Runs of one sampler at one length, made as they are asked for, and kept for every rule.

    The stretch move's runs are sets of walkers from one large ensemble.
    """

    def __init__(self, name, case, chains, length, rng):
        self.case, self.chains, self.length, self.rng = case, chains, int(length), rng
        self.run, self.made = sampler(name, case), []

    def __iter__(self):
        for i in itertools.count():
            if i == len(self.made):
                self._make()
            yield self.made[i]

    def _make(self):
        seed, chains = int(self.rng.integers(2**31)), self.chains
        output = self.run(chains=chains * BATCH, draws=self.length, seed=seed)
        named = as_draws(self.case.expected, output.draws).named
        predicts = "y_new" in named
        self.truth = self.case.once((Truth, predicts), lambda: Truth(self.case, predicts, self.rng))
        for start in range(0, chains * BATCH, chains):
            self.made.append({key: x[start : start + chains] for key, x in named.items()})

    def scores(self, rule):
        return (
            rule(np.moveaxis(self.truth.reference.columns(run), -1, 0), self.truth) for run in self
        )

    def our_alarms(self):
        for run in self:
            try:
                sample, _ = take(self.truth.reference, as_draws(self.case.expected, run), self.rng)
                yield bool(Assessment(sample.evidence).alarms(RATE))
            except Impossible:
                yield True


def _powerful(rejections, runs):
    """It stops at the miss that settles it."""
    misses = itertools.accumulate(not rejected for rejected in itertools.islice(rejections, runs))
    return all(count <= round(runs * (1 - POWER)) for count in misses)


def _sees(rule, faulty, twins, runs):
    def threshold(count, share):
        return np.nanquantile(list(itertools.islice(twins.scores(rule), count)), share)

    # A rule that often misses at 20% false alarms has no chance at 1%, and is spared the rest.
    lenient = threshold(BATCH, 0.8)
    if np.mean([score > lenient for score in itertools.islice(faulty.scores(rule), BATCH)]) < 0.8:
        return False
    matched = threshold(2 * runs, 1 - RATE)
    return _powerful((score > matched for score in faulty.scores(rule)), runs)


def peers(rng, runs):
    runs, needed, our_false_alarms = runs // 20, {}, []
    warnings.simplefilter("ignore")

    def row(name):
        case, (chains, lengths) = (
            comparisons.case(FAULTS[name].case),
            SIZES.get(name, (12, LENGTHS)),
        )
        found = needed[name] = dict.fromkeys(["exactzoo", *RULES], np.nan)
        for length in lengths:
            faulty, twins = (
                Runs(f"{k}-{name}", case, chains, length, rng) for k in ("faulty", "correct")
            )
            if np.isnan(found["exactzoo"]) and _powerful(faulty.our_alarms(), runs):
                found["exactzoo"] = chains * length
                our_false_alarms.extend(itertools.islice(twins.our_alarms(), runs))
            for peer, rule in RULES.items():
                if np.isnan(found[peer]) and _sees(rule, faulty, twins, runs):
                    found[peer] = chains * length
        return [name, *("blind" if np.isnan(n) else f"{n:,}" for n in found.values())]

    def rows():
        yield from map(row, FAULTS)
        draws = np.array([list(found.values()) for found in needed.values()], float)
        # A blind rule is credited with the next length after the last that was tried.
        beyond = [
            2 * chains * lengths[-1]
            for chains, lengths in (SIZES.get(k, (12, LENGTHS)) for k in FAULTS)
        ]
        credited = np.where(np.isnan(draws), np.c_[beyond], draws)
        yield ["**kinds seen**", *np.isfinite(draws).sum(0)]
        for label, counts in (("on those kinds", draws), ("on all kinds, at least", credited)):
            ratios = np.exp(np.nanmean(np.log(counts / counts[:, :1]), axis=0))
            yield [f"**draws over ours, {label}**", *(f"{ratio:.1f}x" for ratio in ratios)]

    title = f"Draws for 90% power at 1% false alarms, to a factor of 2, from {runs} runs a cell"
    table(title, ["fault", "exactzoo", *RULES], rows())
    print(f"\nOur false alarms on the twins: {sum(our_false_alarms)} of {len(our_false_alarms)}")
