"""The gallery through `check_sampler`, with every default: verdicts, causes and slips."""

from collections import Counter

import numpy as np
from common import table

from exactzoo import comparisons
from exactzoo.comparisons.samplers.gallery import FAULTS

#: By what each fault does to the draws. Some of these names belong to no suspect.
RIGHT = {
    "acceptance": {"tempered"},
    "stale-state": {"stale-conditionals"},
    "hastings": {"tempered"},
    "jacobian": {"missing-jacobian"},
    "stale-gibbs": {"stale-conditionals", "lost-dependence"},
    "shared-randomness": {"shared-randomness"},
    "support": {"support"},
    "discretisation": {"tempered"},
    "lost-mode": {"lost-mode"},
    "mode-weights": {"mode-weights"},
    "clipped-tails": {"clipped-tails"},
    "warm-up": {"warm-up"},
    "adaptation": {"adaptation"},
    "one-coordinate": {"one-coordinate"},
    "dependence": {"lost-dependence"},
    "variance-as-sd": {"misread-scale"},
    "prior-predictive": {"prior-predictive"},
    "marginal-predictive": {"marginal-predictive"},
    "noiseless-predictive": {"noiseless-predictive"},
    "forgotten-weight": {"prior-only"},
    "shrinkage": {"tempered"},
    "understated-error": set(),
}


def gallery(rng, runs):
    """Naming no slip is a miss."""
    seeds = [int(seed) for seed in rng.integers(2**31, size=max(runs // 200, 2))]

    def counted(values):
        return ", ".join(f"{n} {value}" for value, n in Counter(filter(None, values)).most_common())

    def row(name):
        faulty, twins = (
            [
                comparisons.check_sampler(FAULTS[name].case, f"{k}-{name}", seed=seed)
                for seed in seeds
            ]
            for k in ("faulty", "correct")
        )
        return [
            name,
            sum(result.verdict == "fail" for result in faulty),
            sum(result.verdict == "pass" for result in twins),
            f"{np.median([result.draws for result in faulty]):,.0f}",
            counted(result.cause for result in faulty),
            sum(result.slip in RIGHT[name] for result in faulty),
            counted(result.slip for result in faulty if result.slip not in RIGHT[name]),
        ]

    header = ["fault", "fails", "twin passes", "draws", "cause", "right slip", "other slip"]
    table(f"The gallery, counts out of {len(seeds)} checks", header, map(row, FAULTS))
