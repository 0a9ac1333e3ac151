"""Draws that were saved with few digits can look wrong when the sampler was right."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...analytic.arguments import Array
from ...analytic.posterior import Draws
from ..stats.decision import Assessment
from .observation import Impossible, observe
from .reference import Reference

DIGITS = range(5, 10)  # what writers keep by default; fewer than this is a fault in itself
MAX_VALUES = 20_000_000


def excuse(
    reference: Reference, draws: Draws, alarms: list[str], rate: float, rng: np.random.Generator
) -> str | None:
    """The draws' precision in words, if exact draws at that precision set off the same alarms."""
    continuous = [name for name in draws if not reference.supports[name].discrete]
    seen = np.concatenate([draws[k].flat[:: max(draws[k].size // 200, 1)] for k in continuous])
    forms: dict[str, Callable[[Array], Array]] = {
        f"{k} significant digits": partial(_rounded, digits=k) for k in DIGITS
    }
    forms["single precision"] = lambda x: x.astype(np.float32).astype(float)

    def fits(form: Callable[[Array], Array]) -> bool:
        with np.errstate(over="ignore"):
            return np.allclose(form(seen), seen, rtol=1e-14, atol=0)

    name = next((name for name, form in forms.items() if fits(form)), None)
    if name is None or fits(partial(_rounded, digits=DIGITS[0] - 1)):
        return None
    chains, length = next(iter(draws.values())).shape[:2]
    # More draws than the user's, so that an effect which they showed is sure to show here.
    size = max(min(4 * chains * length, MAX_VALUES // len(reference.labels)), 4000)
    control = reference.sample((1, size), rng)
    control |= {key: forms[name](control[key]) for key in continuous}
    try:
        same = set(alarms) <= set(
            Assessment(observe(reference, control, rng).evidence).alarms(max(rate, 0.01))
        )
    except Impossible:
        same = True
    return name if same else None


def _rounded(x: Array, digits: int) -> Array:
    unit = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(x), 1e-290))) + 1 - digits)
    return np.round(x / unit) * unit
