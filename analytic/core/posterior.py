"""What every exact posterior offers."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import arguments
from .marginals import Marginal
from .supports import REAL, Support
from .types import Array, Seed, Shape, Values


def element_names(name: str, shape: Shape, coords: Sequence[Sequence[str]] = ()) -> list[str]:
    """`theta`, or `w[0]`, `w[1]`, ..., in C order. `coords` has the labels along each axis."""
    places = itertools.product(*(coords or [list(map(str, range(size))) for size in shape]))
    return [f"{name}[{','.join(place)}]" if place else name for place in places]


def as_shape(shape: int | Shape) -> Shape:
    return tuple(int(n) for n in arguments.whole_numbers("shape", np.atleast_1d(shape)))


def moment(marginal: Marginal, order: int, tail_index: Array | float) -> Array:
    """The mean (order 1) or the sd (order 2). One that does not exist is NaN or infinite."""
    with np.errstate(all="ignore"):
        found = marginal.mean() if order == 1 else marginal.std()
    return np.where(order < tail_index, found, np.where(tail_index > 1, np.inf, np.nan))[()]


def quantiles(marginal: Marginal, q: ArrayLike, ndim: int) -> Array:
    q = arguments.finite("q", q)
    arguments.require("q", q, (q >= 0) & (q <= 1), "between 0 and 1")
    return np.asarray(marginal.ppf(q.reshape(q.shape + (1,) * ndim)))[()]


class Posterior(ABC):
    """An exact posterior. Draws are dicts of arrays, with any leading axes.

    A family sets the attributes below and writes `_sample`, `_logpdf` and `_whiten`.
    """

    marginals: Mapping[str, Marginal]
    #: log p(data). An improper prior enters with the density that its model states.
    log_evidence: float
    #: Variables that are not listed range over the reals.
    supports: Mapping[str, Support] = {}
    #: Moments of this order and above do not exist. Variables that are not listed have them all.
    tail_index: Mapping[str, Array | float] = {}
    #: The names of a variable's axes, and the labels along each. Others go by position.
    dims: Mapping[str, tuple[str, ...]] = {}
    coords: Mapping[str, Sequence[Sequence[str]]] = {}

    @cached_property
    def mean(self) -> Values:
        return self._moments(1)

    @cached_property
    def sd(self) -> Values:
        return self._moments(2)

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return {name: np.shape(mean) for name, mean in self.mean.items()}

    @property
    def coordinates(self) -> list[str]:
        """The element that each whitened coordinate stands for."""
        return [label for name in self.shapes for label in self.elements(name)]

    def elements(self, name: str) -> list[str]:
        """The label of each of a variable's elements, as results show it."""
        return element_names(name, self.shapes[name], self.coords.get(name, ()))

    def support(self, name: str) -> Support:
        return self.supports.get(name, REAL)

    def quantile(self, q: ArrayLike) -> Values:
        """Marginal quantiles, each of shape `q.shape + variable.shape`."""
        return {k: quantiles(m, q, len(self.shapes[k])) for k, m in self.marginals.items()}

    def element_quantile(self, name: str, element: int, q: Array) -> Array:
        """For a vector of levels, and one element of a variable, counted in C order."""
        found = quantiles(self.marginals[name], q, len(self.shapes[name]))
        return found.reshape(len(q), -1)[:, element]

    def sample(self, shape: int | Shape = (), rng: Seed = None) -> Values:
        """Independent exact draws, each of shape `shape + variable.shape`."""
        return self._sample(as_shape(shape), np.random.default_rng(rng))

    def logpdf(self, draws: Mapping[str, ArrayLike]) -> Array:
        """The joint log density; −∞ outside the support."""
        values, inside = self._read(draws)
        with np.errstate(all="ignore"):
            return np.where(inside, self._logpdf(values), -np.inf)[()]

    def whiten(self, draws: Mapping[str, ArrayLike], rng: Seed = None) -> Array:
        """Map draws to `(..., dim)` values that are independent N(0, 1) under this posterior.

        Draws outside the support give NaN. `rng` randomises the CDF of a discrete variable.
        """
        values, inside = self._read(draws)
        with np.errstate(all="ignore"):
            z = self._whiten(values, np.random.default_rng(rng))
        return z if np.all(inside) else np.where(inside[..., None], z, np.nan)

    def memberships(self, draws: Values) -> Array:
        """`(..., mode)`: the probability that each draw belongs to each mode of a mixture."""
        return np.ones((*np.shape(self.logpdf(draws)), 1))

    def _moments(self, order: int) -> Values:
        return {
            name: moment(marginal, order, self.tail_index.get(name, np.inf))
            for name, marginal in self.marginals.items()
        }

    def _read(self, draws: Mapping[str, ArrayLike]) -> tuple[Values, Array]:
        """Float arrays, and which draws are inside the support. The others are stood in for."""
        values, masks = {}, {}
        for name, shape in self.shapes.items():
            if name not in draws:
                raise ValueError(f"draws has no variable {name!r}; expected {list(self.shapes)}")
            x = values[name] = arguments.floats(name, draws[name])
            lead = x.ndim - len(shape)
            if lead < 0 or x.shape[lead:] != shape:
                raise ValueError(f"{name} must end in shape {shape}, but has shape {x.shape}")
            with np.errstate(all="ignore"):
                good = np.isfinite(x) & self.support(name).contains(x)
            axes = tuple(range(lead, x.ndim))
            masks[name] = np.ones(x.shape[:lead], bool) if good.all() else good.all(axes)
        if len({mask.shape for mask in masks.values()}) > 1:
            found = {name: mask.shape for name, mask in masks.items()}
            raise ValueError(f"draws has different numbers of draws for its variables: {found}")
        inside = np.logical_and.reduce(list(masks.values()))
        if not np.all(inside):
            filler = self.sample((), 0)
            for name, shape in self.shapes.items():
                keep = np.reshape(inside, np.shape(inside) + (1,) * len(shape))
                values[name] = np.where(keep, values[name], filler[name])
        return values, inside

    @abstractmethod
    def _sample(self, shape: Shape, rng: np.random.Generator) -> Values: ...

    @abstractmethod
    def _logpdf(self, draws: Values) -> Array: ...

    @abstractmethod
    def _whiten(self, draws: Values, rng: np.random.Generator) -> Array: ...

    def __repr__(self) -> str:
        with np.printoptions(precision=4, threshold=8):
            parts = [
                f"{k}: mean {np.array(self.mean[k])}, sd {np.array(self.sd[k])}" for k in self.mean
            ]
        return f"<{type(self).__name__} {'; '.join(parts)}>"
