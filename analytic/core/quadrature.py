"""The distribution of a positive scale, from its unnormalised density, by quadrature."""

from collections.abc import Callable

import numpy as np
from scipy import interpolate, special

from . import scores
from .types import Array

DROP = 100  # the range ends where the log density is this far below its peak


class ScaleDistribution:
    """Works on s = log(scale), where the density is smooth and falls at least exponentially.

    Moments use the trapezoid rule, which converges exponentially for such a density. The normal
    score z(s) is summed over Gauss-Legendre panels from each end, and interpolated with its exact
    slope. `error` is the largest gap in z between that spline and a finer quadrature.
    """

    def __init__(self, log_density: Callable[[Array], Array], guess: float) -> None:
        self._log_density: Callable[[Array], Array] = lambda s: log_density(np.exp(s)) + s
        s = np.log(guess) + np.linspace(-150, 150, 3001)
        for _ in range(2):  # the second pass resolves a narrow peak
            heights = self._log_density(s)
            kept = np.flatnonzero(heights > heights.max() - DROP)
            s = np.linspace(s[max(kept[0] - 1, 0)], s[min(kept[-1] + 1, len(s) - 1)], 2049)
        self._peak = heights.max()

        rough_s, rough_z, _ = self._tabulate(s)
        s = np.union1d(s, np.interp(np.linspace(-10, 10, 2048), rough_z, rough_s))
        s = s[np.diff(s, prepend=-np.inf) > 1e-7]
        coarse = interpolate.CubicHermiteSpline(*self._tabulate(s))
        s, z, slope = self._tabulate(np.union1d(s, (s[1:] + s[:-1]) / 2))
        self.error = float(np.abs(coarse(s) - z)[np.abs(z) < 8].max())
        self._z = interpolate.CubicHermiteSpline(s, z, slope)
        self._s = interpolate.CubicHermiteSpline(z, s, 1 / slope)

        nodes = np.arange(rough_s[0], rough_s[-1] + 20, min(0.2, 0.4 / slope[np.abs(z) < 4].max()))
        weights = np.exp(self._log_density(nodes) - self._peak)
        matters = weights * (1 + np.exp(2 * (nodes - self._s(0)))) > 1e-16
        #: E[f(scale)] = weights · f(nodes).
        self.nodes, self.weights = np.exp(nodes[matters]), weights[matters] / weights.sum()

    def _tabulate(self, s: Array) -> tuple[Array, Array, Array]:
        """s, z(s) and z′(s), at those of the edges `s` that lie within 11 sds."""
        x, w = special.roots_legendre(4)
        half = np.diff(s) / 2
        points = (s[:-1] + half)[:, None] + half[:, None] * x
        mass = np.exp(self._log_density(points) - self._peak) @ w * half
        self.log_integral = float(self._peak + np.log(mass.sum()))
        mass /= mass.sum()
        z = scores.from_tails(np.cumsum(mass)[:-1], np.cumsum(mass[::-1])[::-1][1:])
        kept = (np.abs(z) < 11) & (np.diff(z, prepend=-np.inf) > 0)
        s, z = s[1:-1][kept], z[kept]
        return (
            s,
            z,
            np.exp(self._log_density(s) - self.log_integral + z**2 / 2) * np.sqrt(2 * np.pi),
        )

    def score(self, scale: Array) -> Array:
        """Φ⁻¹(F(scale)). It saturates near ±11."""
        return self._z(np.clip(np.log(scale), self._z.x[0], self._z.x[-1]))

    def from_score(self, z: Array) -> Array:
        return np.exp(self._s(np.clip(z, self._s.x[0], self._s.x[-1])))

    def mean(self) -> Array:
        return self.weights @ self.nodes

    def std(self) -> Array:
        return np.sqrt(self.weights @ (self.nodes - self.mean()) ** 2)

    def ppf(self, q: Array) -> Array:
        return np.select([q == 0, q == 1], [0, np.inf], self.from_score(special.ndtri(q)))
