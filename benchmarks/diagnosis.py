"""Which slip is named for each of the gallery's faults? Naming none is a miss.

python benchmarks/diagnosis.py [FAULT ...] [--seeds N]
"""

import argparse
from collections import Counter

from common import sampler, table

from exactzoo import comparisons
from exactzoo.comparisons.diagnosis.slips import explain
from exactzoo.comparisons.draws.from_memory import as_draws
from exactzoo.comparisons.samplers.gallery import FAULTS

CHAINS, PILOT = 16, 2000
SCORE = 9  # how many standard errors out the largest error is to be
SHORTEST = 50  # draws a chain, however large the error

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
}
#: Sizes other than the default.
SIZES = {"dependence": {"size": 1.0}}
#: Lengths that no score can set: a chain must outlast its warm-up, and sharing has no direction.
LENGTHS = {"warm-up": 500, "shared-randomness": 500}


def failure(fault, case, length, seed):
    """The draws of one run, and the errors that a check finds in them."""
    run = sampler(f"faulty-{fault}", case, **SIZES.get(fault, {}))
    draws = as_draws(case.expected, run(chains=CHAINS, draws=length, seed=seed).draws)
    return draws, comparisons.check_draws(case, draws).findings


def length_for(fault, case):
    """The draws a chain that put the largest error `SCORE` standard errors out."""
    if fault in LENGTHS:
        return LENGTHS[fault]
    _, findings = failure(fault, case, PILOT, seed=0)
    score = max(3.92 * abs(f.size) / max(f.high - f.low, 1e-9) for f in findings)
    return max(round(PILOT * (SCORE / score) ** 2), SHORTEST)


def row(fault, seeds):
    case = comparisons.case(FAULTS[fault].case)
    length = length_for(fault, case)
    cells = [fault, length]
    for draws in (length, 10 * length):
        slips = [explain(case, *failure(fault, case, draws, seed)) for seed in seeds]
        names = Counter(slip.name for slip in slips if slip)
        wrong = [f"{n} {name}" for name, n in names.items() if name not in RIGHT[fault]]
        cells += [sum(names[name] for name in RIGHT[fault]), ", ".join(wrong) or 0]
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    # Draws outside the support are described before any suspect is tried.
    parser.add_argument("faults", nargs="*", default=[f for f in FAULTS if f != "support"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    header = ["Fault", "Draws a chain", "Right", "Wrong", "Right, 10x draws", "Wrong, 10x draws"]
    table(f"Slips named in {args.seeds} runs", header, (row(f, seeds) for f in args.faults))


if __name__ == "__main__":
    main()
