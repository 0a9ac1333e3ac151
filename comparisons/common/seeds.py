"""Seeds, and streams that must not overlap."""

from numbers import Integral

import numpy as np


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        return int(np.random.default_rng().integers(2**31))
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number that is not negative, but it is {seed!r}")
    return int(seed)


def tie_breaker(seed: int) -> np.random.Generator:
    """A stream of its own: the draws may well come from `default_rng(seed)`."""
    return np.random.default_rng([seed, 0x7A005EED, 0x71E5])
