"""A fault and its twin go through one procedure, with every default."""

import pytest
from gallery import RIGHT

from exactzoo.comparisons import check_sampler
from exactzoo.comparisons.samplers.gallery import FAULTS

#: The other faults are outside the transition, or between chains, and have no cause.
CAUSES = dict.fromkeys(["warm-up", "adaptation"], "convergence") | dict.fromkeys(
    [
        *("acceptance", "stale-state", "hastings", "jacobian", "stale-gibbs", "discretisation"),
        *("lost-mode", "mode-weights", "clipped-tails", "one-coordinate"),
    ],
    "bias",
)
#: The quick test keeps to one case, which is compiled once.
QUICK = [k for k, fault in FAULTS.items() if fault.case == "linear_regression"]
ROUNDS = [(1, QUICK), *(pytest.param(k, FAULTS, marks=pytest.mark.slow) for k in (2, 3, 4))]


@pytest.mark.parametrize(("seed", "names"), ROUNDS)
def test_each_fault_fails_and_its_twin_passes(seed, names):
    """One test a seed, so that the targets are compiled in one process."""
    wrong, named = {}, 0
    for name in names:
        fault = FAULTS[name]
        faulty, twin = (
            check_sampler(fault.case, f"{k}-{name}", seed=seed) for k in ("faulty", "correct")
        )
        if (faulty.verdict, faulty.cause, twin.verdict) != ("fail", CAUSES.get(name), "pass"):
            wrong[name] = faulty.message, twin.message
        named += faulty.slip in RIGHT[name]
    assert wrong == {}
    assert named >= len(names) - 6  # three have no suspect, and chance takes a few more
