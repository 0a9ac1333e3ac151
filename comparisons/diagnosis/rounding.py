"""Draws that were saved with few digits can look wrong when the sampler was right."""

import numpy as np

from ..cases.reference import Reference
from ..draws.record import NEW, Draws
from ..stats.assessment import Assessment
from .observation import observe
from .possible import Impossible

MAX_VALUES = 20_000_000


def excuses(
    reference: Reference, draws: Draws, alarms: list[str], rate: float, rng: np.random.Generator
) -> bool:
    """Do exact draws, at the same precision, set off the same alarms?"""
    if draws.precision is None:
        return False
    # More draws than the user's, so that an effect which they showed is sure to show here.
    size = max(min(4 * draws.size, MAX_VALUES // len(reference.labels)), 4000)
    control = {k: draws.precision.round(x) for k, x in reference.sample((1, size), rng).items()}
    predictions = control.pop(NEW, None)
    try:
        seen = Assessment(observe(reference, Draws(control, predictions), rng).evidence)
    except Impossible:
        return True
    return set(alarms) <= set(seen.alarms(max(rate, 0.01)))
