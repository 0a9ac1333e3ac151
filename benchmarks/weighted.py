"""False alarms and power on weighted particles, and on estimates of the evidence."""

import chains
import numpy as np
import particles
from calibration import NOMINAL, grid
from common import rate, table
from common import sampler as prepared
from power import LIMIT
from scipy import special

from exactzoo import comparisons
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.intake import take
from exactzoo.comparisons.draws.from_memory import as_draws
from exactzoo.comparisons.stats import log_evidence, sequential

#: Each real sampler, its case, and any options. nautilus's defaults take ten times as long.
REAL = [
    ("dynesty", "linear_regression", {}),
    ("ultranest", "linear_regression", {}),
    ("nautilus", "linear_regression", {"n_live": 500, "n_networks": 1, "n_eff": 2000}),
    ("pymc-smc", "linear_regression", {"predictive": False}),
    ("blackjax-smc", "linear_regression", {}),
]


def weighted_false_alarms(rng, runs):
    def assess(made):
        return particles.assess(*made, rng)

    kinds = particles.KINDS + particles.UNEVEN
    grid("False alarms on particles", kinds, (1, 3, 10), rng, runs // 4, assess, "particles")


def weighted_power(rng, runs):
    """The particles' effective size is Kish's, and three times the limit."""
    count = runs // 10

    def caught(kind, fault, size, d):
        wanted = 3 * LIMIT[fault] / size**2
        n = round(
            wanted**2 / particles.assess(*kind(rng, d, round(wanted)), rng).evidence.weights[0]
        )
        made = (kind(rng, d, n) for _ in range(count))
        seen = (particles.assess(chains.distorted(z, fault, size, rng), w, rng) for z, w in made)
        return f"{100 * np.mean([bool(one.alarms(1e-3)) for one in seen]):.0f}"

    faults = [("mean", 0.1), ("sd", 0.07), ("sd", -0.07)]
    kinds = [particles.wide_proposal, particles.nested, particles.resampled]
    kinds += [particles.shifted_proposal]
    table(
        f"Power at three times the limit's effective draws, % of {count} runs, for d = 1 and 3",
        ["particles", *(f"{fault} {size:+}" for fault, size in faults)],
        (
            [kind.__name__.replace("_", " ")]
            + [" and ".join(caught(kind, *fault, d) for d in (1, 3)) for fault in faults]
            for kind in kinds
        ),
    )


def real_particles(rng, runs):
    """Each run is checked as it came, and resampled to equal weights in a random order."""
    count = runs // 10

    seeds = rng.integers(2**31, size=count).tolist()

    def row(name, case_name, options):
        case = comparisons.case(case_name)
        sample, reference = prepared(name, case, **options), Reference.of(case, False)
        verdicts, estimates, claims = [], [], []
        for seed in seeds:
            run = sample(chains=1, draws=2000, seed=seed)
            draws = as_draws(case.expected, run.draws, None, run.log_weights)
            mass = None if run.log_weights is None else special.softmax(draws.log_weights[0])
            equal = {"w": rng.choice(draws.parameters["w"][0], (1, draws.size), p=mass)}
            seen = [
                take(reference, each, rng)[0] for each in (draws, as_draws(case.expected, equal))
            ]
            verdicts.append(
                [sequential.decide(each, NOMINAL, 0.25).verdict == "fail" for each in seen]
                + [sequential.decide(seen[0], 1e-3, 0.25).verdict == "pass"]
            )
            estimates += list(run.log_evidence)
            claims += list(run.log_evidence_error or [])
        errors = log_evidence.Errors(np.array(estimates) - case.exact.log_evidence, None)
        bias = "{:+.3f} ({:+.3f} to {:+.3f})".format(errors.mean, *errors.of_log())
        claimed = f"{np.mean(claims):.3f}" if claims else "none"
        rates = [rate(k, count) for k in np.sum(verdicts, axis=0)]
        return [name, *rates, bias, f"{errors.sd:.3f}", claimed]

    header = ["sampler", "false alarms at 1%", "the same, resampled", "passes at the defaults"]
    header += ["mean error of log Z", "its sd", "claimed"]
    table(f"Real particles, % of {count} runs", header, (row(*each) for each in REAL))


def estimates_verdict(rng, bias, sd, understated=1, rate=1e-6, most=512):
    """What `check_sampler` concludes from estimates alone, and after how many runs."""
    made = rng.normal(bias, sd, most)
    errors = log_evidence.Errors(made, np.full(most, sd / understated))
    for runs in log_evidence.looks():
        verdict = log_evidence.decide(errors.first(runs), rate, 0.05).verdict
        if verdict != "inconclusive" or runs >= most:
            break
    return verdict, runs


def evidence(rng, runs):
    count = runs // 2
    cells = [
        ("unbiased for log Z", 0, 0.15, 1, NOMINAL),
        ("unbiased for Z", -(0.15**2) / 2, 0.15, 1, NOMINAL),
        ("unbiased for Z", -(0.7**2) / 2, 0.7, 1, NOMINAL),
        ("0.15 too high", 0.15, 0.15, 1, 1e-6),
        ("0.25 too low for Z", -0.25 - 0.5**2 / 2, 0.5, 1, 1e-6),
        ("error understated 2 times", 0, 0.15, 2, 1e-6),
    ]

    def row(words, bias, sd, understated, level):
        made = [estimates_verdict(rng, bias, sd, understated, level) for _ in range(count)]
        verdicts, used = zip(*made, strict=True)
        shares = [rate(verdicts.count(verdict), count) for verdict in ("fail", "pass")]
        return [words, sd, f"{level:g}", *shares, f"{np.median(used):.0f}"]

    header = ["estimates", "sd", "nominal rate", "fail", "pass", "runs"]
    table(f"The evidence, % of {count:,} checks", header, (row(*cell) for cell in cells))
