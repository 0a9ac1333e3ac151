"""A case's exact answer, laid out as one column for each scalar that the user knows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...analytic.core.posterior import Posterior, element_names
from ..common.types import Array, Shape, Values
from ..draws.record import NEW
from ..stats.evidence import LEVELS, Marginals
from .case import Case
from .families import FAMILIES

LIGHT_TAILS = 6  # a sample sd settles, and has a usable error, where moments past this exist
PERCENTILES = np.arange(1, 100) / 100
STEP = 0.01  # densities come from quantiles this far to each side


class Reference:
    """The parameters, followed by the new observations where those were sampled too."""

    def __init__(self, case: Case, predictive: bool) -> None:
        exact = self.exact = case.exact
        self._family, self._arguments = FAMILIES.get(case.family or ""), case.arguments
        self.predictive = case.predictive if predictive else None
        self.shapes = dict(exact.shapes)
        self.supports = {name: exact.support(name) for name in self.shapes}
        means, sds = dict(exact.mean), dict(exact.sd)
        tails = {name: exact.tail_index.get(name, np.inf) for name in self.shapes}
        if new := self.predictive:
            self.shapes[NEW], self.supports[NEW] = new.mean.shape, new.support
            means[NEW], sds[NEW], tails[NEW] = new.mean, new.sd, new.tail_index

        #: The labels of each variable's elements.
        self.elements = {
            name: element_names(name, shape, exact.coords.get(name, ()))
            for name, shape in self.shapes.items()
        }
        self.labels = [label for labels in self.elements.values() for label in labels]
        self.is_new = self._each(lambda name: name not in exact.shapes)
        self.discrete = self._each(lambda name: self.supports[name].discrete)
        self.mean, self.sd = self._each(means.__getitem__), self._each(sds.__getitem__)
        #: Elements that a constraint fixes.
        self.fixed = (self.sd == 0) & ~self.discrete
        #: What each whitened coordinate stands for. A predictive may not use its last one.
        self.coordinates = exact.coordinates + [
            x for x, n in zip(self.labels, self.is_new, strict=True) if n
        ]

        low, quantiles, high = self.quantiles(LEVELS + np.array([[-STEP], [0], [STEP]]))
        #: 1 / density at each quantile.
        self.sparsity = (high - low) / (2 * STEP)
        resolved = (
            np.minimum(high - quantiles, quantiles - low) > 1e-11 * np.abs(quantiles) + 1e-290
        )
        has_sd = np.isfinite(self.sd)
        self.marginals = Marginals(
            centre=np.where(has_sd, self.mean, quantiles[1]),
            scale=np.maximum(
                np.where(has_sd, self.sd, (quantiles[2] - quantiles[0]) / 3.29), 1e-300
            ),
            quantiles=quantiles,
            continuous=resolved & ~self.discrete,
            light=(self._each(tails.__getitem__) > LIGHT_TAILS) & ~self.discrete & ~self.fixed,
        )

    @classmethod
    def of(cls, case: Case, predictive: bool) -> "Reference":
        return case.once((cls, predictive), lambda: cls(case, predictive))

    def percentiles(self, label: str) -> Array:
        name = next(name for name, labels in self.elements.items() if label in labels)
        element = self.elements[name].index(label)
        if name == NEW and self.predictive:
            return self.predictive.quantile(PERCENTILES)[:, element]
        return self.exact.element_quantile(name, element, PERCENTILES)

    @property
    def continuous(self) -> list[str]:
        """The variables that are not whole numbers."""
        return [name for name, support in self.supports.items() if not support.discrete]

    @cached_property
    def prior(self) -> Posterior | None:
        """None if it is improper, or has no formula."""
        return self._family.prior(self._arguments) if self._family else None

    @cached_property
    def heights(self) -> dict[str, Callable[[Values], Array]]:
        """What a nested sampler may climb, as logs. Under a flat prior they are the same."""
        prior = self.prior
        if prior is None:
            return {"likelihood": self.exact.logpdf}

        def likelihood(draws: Values) -> Array:
            with np.errstate(invalid="ignore"):
                return np.nan_to_num(self.exact.logpdf(draws) - prior.logpdf(draws))

        return {"likelihood": likelihood, "density": self.exact.logpdf}

    def quantiles(self, levels: Array) -> Array:
        found = self.exact.quantile(levels)
        return self.columns(
            found | ({NEW: self.predictive.quantile(levels)} if self.predictive else {})
        )

    def columns(self, draws: Values) -> Array:
        """`(..., label)` from named arrays."""
        parts = []
        for name, shape in self.shapes.items():
            x = np.asarray(draws[name])
            parts.append(x.reshape(*x.shape[: x.ndim - len(shape)], -1))
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def sample(self, shape: Shape, rng: np.random.Generator) -> Values:
        draws = self.exact.sample(shape, rng)
        return draws | ({NEW: self.predictive.given(draws).sample(rng)} if self.predictive else {})

    def whiten(self, draws: Values, rng: np.random.Generator) -> Array:
        z = self.exact.whiten(draws, rng)
        if self.predictive:
            z = np.concatenate([z, self.predictive.residuals(draws[NEW], draws, rng)], axis=-1)
        return z

    def _each(self, value: Callable[[str], object]) -> Array:
        return self.columns(
            {k: np.broadcast_to(np.asarray(value(k)), s) for k, s in self.shapes.items()}
        )
