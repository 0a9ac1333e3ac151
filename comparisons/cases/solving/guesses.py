"""Where to look for modes: over the prior, far beyond it, and at the model's constants."""

import numpy as np
from pytensor.graph.traversal import ancestors
from scipy.stats import qmc

from ...common.types import Array
from ...targets.forward import prior_points
from .unknowns import Unknowns

PRIOR_DRAWS = 400
REACH = 1e5  # of the scatter about the initial point
TRANSFORMED_REACH = 30  # the same on a log or a logit scale
MAX_LANDMARKS = 500  # from one array


class Guesses:
    def __init__(self, unknowns: Unknowns) -> None:
        target, columns = unknowns.target, unknowns.scalar_columns
        self._unknowns, self._rng = unknowns, np.random.default_rng(0)
        self._initial, self._transformed = target.initial[columns], target.transformed[columns]
        self._prior = prior_points(target, unknowns.scalars, PRIOR_DRAWS, self._rng)[:, columns]

    def typical(self, count: int) -> Array:
        """The initial point, and others from the middle of the prior."""
        if not len(self._initial):
            return self._initial[None]
        middle = self._from_prior(self._rng.uniform(0.1, 0.9, (count - 1, len(self._initial))))
        nearby = self._initial + self._rng.uniform(-2, 2, middle.shape)
        # A vague prior reaches scales at which the density cannot be computed.
        usable = np.abs(middle - self._initial) < np.where(self._transformed, 10, np.inf)
        return np.vstack([self._initial, np.where(usable, middle, nearby)])

    def spread(self, count: int) -> Array:
        """The initial point comes first."""
        dim = len(self._initial)
        if not dim:
            return self._initial[None]
        u = qmc.Halton(dim, rng=self._rng).random(count)
        reach = np.arcsinh(np.where(self._transformed, TRANSFORMED_REACH, REACH))
        scatter = self._initial + np.sinh(reach * (2 * u - 1))
        points = self._from_prior(u)
        points = np.where(np.isnan(points), scatter, points)
        points[: count // 3] = scatter[: count // 3]

        landmarks = self._landmarks()[: count // 6 // dim]
        marked = np.arange(count - dim * len(landmarks), count).reshape(dim, -1)
        for axis, rows in enumerate(marked):
            logs = np.log(np.abs(landmarks))
            points[rows, axis] = logs if self._transformed[axis] else landmarks
        return np.vstack([self._initial, self._rng.permutation(np.unique(points, axis=0))])

    def _from_prior(self, u: Array) -> Array:
        """NaN for a scalar whose prior has no draws."""
        columns = [np.nanquantile(drawn, at) for drawn, at in zip(self._prior.T, u.T, strict=True)]
        return np.column_stack(columns)

    def _landmarks(self) -> Array:
        """The numbers in the model, with both signs. Those of the smallest arrays come first."""
        leaves = [each for each in ancestors(self._unknowns.terms) if each.owner is None]
        held = [
            each.get_value() if hasattr(each, "get_value") else getattr(each, "data", None)
            for each in leaves
        ]
        arrays = [x for x in held if isinstance(x, np.ndarray) and x.dtype.kind in "fi"]
        arrays.sort(key=np.size)
        numbers = np.concatenate([[1.0], *(x.flat[:MAX_LANDMARKS] for x in arrays)])
        numbers = numbers[np.isfinite(numbers) & (numbers != 0)]
        signed = np.column_stack([numbers, -numbers]).ravel()
        return signed[np.sort(np.unique(signed, return_index=True)[1])]
