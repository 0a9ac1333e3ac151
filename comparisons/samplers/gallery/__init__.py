"""Samplers with a fault of adjustable size. At size 0, each is correct."""

from typing import NamedTuple


class Fault(NamedTuple):
    #: The default size, whose meaning the function's docstring gives.
    size: float
    #: A case that shows the fault.
    case: str
    summary: str
    weighted: bool = False

    @property
    def driver(self) -> str:
        return "gallery.weighted:Weighted" if self.weighted else "gallery.driver:Faulty"


FAULTS = {
    "acceptance": Fault(0.2, "linear_regression", "Metropolis with a wrong acceptance ratio"),
    "stale-state": Fault(
        1.0, "linear_regression", "Coordinate updates that compare with a stale density"
    ),
    "hastings": Fault(0.5, "regression_five", "A stretch move with a wrong Hastings factor"),
    "jacobian": Fault(1.0, "dice", "A transform whose Jacobian is left out"),
    "stale-gibbs": Fault(
        1.0, "linear_regression", "Gibbs updates that condition on the last sweep"
    ),
    "shared-randomness": Fault(1.0, "linear_regression", "One proposal increment for all chains"),
    "support": Fault(0.05, "coin", "Proposals outside the support are sometimes accepted"),
    "discretisation": Fault(
        0.3, "linear_regression", "Langevin steps with no Metropolis correction"
    ),
    "lost-mode": Fault(1.0, "mixture_separated", "Jumps to the smaller mode are dropped"),
    "mode-weights": Fault(0.5, "mixture_separated", "Jumps between modes favour one of them"),
    "clipped-tails": Fault(0.01, "linear_regression", "Extreme proposals are always rejected"),
    "warm-up": Fault(20.0, "linear_regression", "The warm-up draws are left in"),
    "adaptation": Fault(0.2, "linear_regression", "A proposal that never stops adapting"),
    "one-coordinate": Fault(
        0.15, "regression_100d", "One coordinate in a hundred gets too much noise"
    ),
    "dependence": Fault(1.0, "linear_regression", "Right marginals, taken from different draws"),
    "variance-as-sd": Fault(1.0, "linear_regression", "A model that passes a variance as an sd"),
    "prior-predictive": Fault(1.0, "linear_regression", "A predictive drawn from the prior"),
    "marginal-predictive": Fault(1.0, "linear_regression", "A predictive drawn from its marginals"),
    "noiseless-predictive": Fault(1.0, "linear_regression", "A predictive without its noise"),
    "forgotten-weight": Fault(1.0, "coin", "Importance sampling that forgets its weights", True),
    "shrinkage": Fault(0.3, "gaussian_mean", "Nested sampling with a wrong shrinkage", True),
    "understated-error": Fault(
        2.0, "gaussian_mean", "Nested sampling that claims too small an error", True
    ),
}
