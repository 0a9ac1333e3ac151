"""The digits that draws were stored with."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..common.types import Array, Values

DIGITS = range(5, 10)  # what writers keep by default; fewer than this is a fault in itself


class Precision(NamedTuple):
    description: str
    round: Callable[[Array], Array]


def precision_of(values: Values) -> Precision | None:
    """The coarsest rounding that leaves a spread of the values as they are."""
    seen = np.concatenate([x.flat[:: max(x.size // 200, 1)] for x in values.values()])

    def fits(form: Callable[[Array], Array]) -> bool:
        with np.errstate(over="ignore"):
            return np.allclose(form(seen), seen, rtol=1e-14, atol=0)

    if fits(partial(_rounded, digits=DIGITS[0] - 1)):
        return None
    forms = [Precision(f"{k} significant digits", partial(_rounded, digits=k)) for k in DIGITS]
    forms.append(Precision("single precision", lambda x: x.astype(np.float32).astype(float)))
    return next((form for form in forms if fits(form.round)), None)


def _rounded(x: Array, digits: int) -> Array:
    unit = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(x), 1e-290))) + 1 - digits)
    return np.round(x / unit) * unit
