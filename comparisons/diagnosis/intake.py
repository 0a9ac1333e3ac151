"""From draws as they came to an `Observation`: with weights, repeats and rounding allowed for."""

from typing import NamedTuple

import numpy as np

from ..cases.reference import Reference
from ..draws.record import Draws
from ..stats.evidence import Past
from . import particles, repeats
from .observation import Observation, observe
from .possible import require_possible
from .rounding.restore import restore


class Taken(NamedTuple):
    observation: Observation
    #: With equal weights and all their digits, for trying slips on.
    plain: Draws


def take(
    reference: Reference, given: Draws, rng: np.random.Generator, past: Past | None = None
) -> Taken:
    """Raises `Impossible` for a draw that has weight, and that the posterior cannot produce."""
    weights = particles.relative_weights(given)
    draws = particles.with_stand_ins(given, weights > 0, rng)
    found = repeats.find(reference, draws, weights > 0, rng)  # which restoring would set apart
    draws, rounding = restore(reference, draws, rng)
    require_possible(reference, draws.named)  # while a message can still say where it stood
    draws, weighing = particles.arrange(reference, draws, weights, found, rng)
    plain = particles.equally_weighted(draws, weighing, rng)
    return Taken(observe(reference, draws, rng, past, rounding, weighing, plain), plain)
