"""Name the slip behind a failure, where one that was tried explains the draws."""

import numpy as np

from ...cases.case import Case
from ...draws.record import Draws
from ...results.record import Finding
from . import chains, suspects, trial
from .records import Slip
from .scene import Scene

__all__ = ["Slip", "explain"]


def explain(case: Case, draws: Draws, findings: list[Finding]) -> Slip | None:
    """The slip that accounts for the draws, if any does. `findings` say where to look closely."""
    with np.errstate(all="ignore"):  # a suspect that overflows or leaves the support does not fit
        scene = Scene(case, draws, findings)
        if slip := chains.shared_randomness(scene) or chains.warm_up(scene):
            return slip
        fits = trial.fitting(scene, suspects.every(scene))
    return _worded(*fits) if fits else None


def _worded(best: trial.Fit, *rivals: trial.Fit) -> Slip:
    """What was shown, and then what else would look the same."""
    name, causes = best.suspect.name, best.suspect.causes
    shown = f"The draws {'match' if best.matches else 'come close to'} {best.shown}."
    others = {fit.suspect.name: fit.shown for fit in reversed(rivals)}  # the best of each name
    variant = others.pop(name, None)
    if others or (variant and not causes):
        alike = ", or from ".join(others.values()) or variant
        return Slip(name, f"{shown} They do not tell this apart from {alike}.")
    return Slip(name, f"{shown} {causes}".strip())
