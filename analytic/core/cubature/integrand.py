"""What is integrated, and in which coordinates."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..types import Array

WARP = 4  # sds from the centre at which the coordinates turn from linear to logarithmic


class Nodes(NamedTuple):
    """At each point, every element of the posterior is N(location, scale²). A scale may be 0."""

    #: The log density. It is NaN where rounding has ruined it, and −∞ outside the support.
    height: Array
    #: An estimate of the rounding error in `height`.
    flaw: Array
    location: Array
    scale: Array


class Integrand(Protocol):
    """An unnormalised density of a `state`, from 0 to `states` − 1, and `dim` scalars `s`."""

    @property
    def dim(self) -> int: ...
    @property
    def states(self) -> int: ...
    def height(self, state: Array, s: Array) -> Array: ...
    def nodes(self, state: Array, s: Array) -> Nodes: ...


class Unresolved(ValueError):
    """The integral cannot be vouched for. `axes` are the scalars in the way, if that is known."""

    def __init__(self, reason: str, axes: tuple[int, ...] = ()) -> None:
        super().__init__(reason)
        self.axes = axes


@dataclass(frozen=True)
class Frame:
    """s = centre + factor · WARP sinh(u / WARP). A power-law tail in s is exponential in u."""

    centre: Array
    #: Lower triangular.
    factor: Array

    def place(self, u: Array) -> Array:
        return self.centre + WARP * np.sinh(u / WARP) @ self.factor.T

    def standardise(self, s: Array) -> Array:
        return (s - self.centre) @ np.linalg.inv(self.factor).T

    def locate(self, s: Array) -> Array:
        return warped(self.standardise(s))

    def log_jacobian(self, u: Array) -> Array:
        return np.log(np.cosh(u / WARP)).sum(-1) + np.log(np.diag(self.factor)).sum()


def warped(x: Array) -> Array:
    return WARP * np.arcsinh(x / WARP)
