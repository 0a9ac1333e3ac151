"""What a sampler may ask of a case."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..common.types import Array, Values


class Target(Protocol):
    """The posterior as functions of unconstrained points `x`, of shape `(..., dim)`.

    `logp`, `grad`, `log_prior` and `log_likelihood` take arrays from NumPy or from JAX.
    """

    @property
    def dim(self) -> int:
        """The number of columns in `x`."""

    @property
    def discrete(self) -> Array:
        """Which columns hold whole numbers."""

    @property
    def initial(self) -> Array:
        """A starting point."""

    def logp(self, x: ArrayLike) -> Array:
        """The log density, with the Jacobian of `constrain`, which integrates to the evidence."""

    def grad(self, x: ArrayLike) -> Array:
        """The gradient of `logp`."""

    def log_prior(self, x: ArrayLike) -> Array:
        """The part of `logp` that is the prior, normalised if it is proper, with the Jacobian."""

    def log_likelihood(self, x: ArrayLike) -> Array:
        """The rest of `logp`."""

    def from_unit_cube(self, u: ArrayLike) -> Array:
        """Maps uniform points to draws of the prior. A `ValueError` if that is improper."""

    def log_jacobian(self, x: ArrayLike) -> Array:
        """The part of `logp` that is the Jacobian."""

    def constrain(self, x: ArrayLike) -> Values:
        """Named draws, with the leading axes of `x`."""

    def unconstrain(self, draws: Mapping[str, ArrayLike]) -> Array:
        """The inverse of `constrain`: NaN for draws that the model cannot reach."""


#: One transition of each row of an `(n, dim)` batch.
Kernel = Callable[[Array, Target, np.random.Generator], Array]
