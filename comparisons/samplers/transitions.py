"""What the samplers' kernels have in common."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..common.types import Array
from ..targets.protocol import Kernel, Target


def lazily(build: Callable[[], Kernel]) -> Kernel:
    """A kernel that is built on its first call. Most runs' kernels are never called."""
    built = cache(build)

    def kernel(x: Array, target: Target, rng: np.random.Generator) -> Array:
        return built()(x, target, rng)

    return kernel


def ensembles(rows: int, size: int) -> list[slice]:
    """Each `size` consecutive rows move together. Rows that are left over stay where they are."""
    return [slice(first, first + size) for first in range(0, rows - size + 1, size)]
