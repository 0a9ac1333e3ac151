"""A Gaussian cut to an interval, accurate next to a bound and far out in the Gaussian's tail."""

import numpy as np
from scipy import special, stats

from . import scores
from .types import Array

MAX_SDS = 1000  # further from the interval than this, double precision cannot place the draws


def log_mass(start: Array | float, width: Array | float) -> Array:
    """log (Φ(start + width) − Φ(start)), without cancellation."""
    middle = -np.abs(start + width / 2)  # by symmetry, work in the left tail
    high, low = special.log_ndtr(middle + width / 2), special.log_ndtr(middle - width / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        narrow = np.log(width) - (middle**2 + np.log(2 * np.pi)) / 2
        wide = high + np.log(-np.expm1(low - high))
    return np.where(width * (1 - middle) < 1e-4, narrow, wide)


class TruncatedNormal:
    """N(centre, scale²) on [lower, upper]. `upper` may be infinite."""

    def __init__(self, centre: float, scale: float, lower: float, upper: float) -> None:
        distance = max(lower - centre, centre - upper, 0) / scale
        if distance > MAX_SDS:
            raise ValueError(
                f"y lies {distance:.3g} sds outside the constraint, and the limit is {MAX_SDS}"
            )
        # Beyond 40 sds from the mode there is no mass that a float can hold.
        mode = min(max(centre, lower), upper)
        self.lower, self.upper = max(lower, mode - 40 * scale), min(upper, mode + 40 * scale)
        self.centre, self.scale = centre, scale
        self._start, width = (self.lower - centre) / scale, (self.upper - self.lower) / scale
        #: log of the probability that the uncut Gaussian gives the interval.
        self.log_mass = float(log_mass(self._start, width))
        self._frozen = stats.truncnorm(self._start, self._start + width, centre, scale)

        reach = scale * min(9, 40 / max(distance, 1))
        start, stop = max(lower, mode - reach), min(upper, mode + reach)
        x, w = special.roots_legendre(200)
        #: E[f(x)] = weights · f(nodes).
        self.nodes = start + (stop - start) * (x + 1) / 2
        self.weights = special.softmax(np.log(w) + self.logpdf(self.nodes))

    def mean(self) -> Array:
        return self.weights @ self.nodes

    def std(self) -> Array:
        return np.sqrt(self.weights @ (self.nodes - self.mean()) ** 2)

    def ppf(self, q: Array) -> Array:
        return np.clip(self._frozen.ppf(q), self.lower, self.upper)

    def logpdf(self, x: Array) -> Array:
        return stats.norm.logpdf(x, self.centre, self.scale) - self.log_mass

    def sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        # Invert the CDF from whichever side puts the interval in the Gaussian's left tail.
        side = 1 if self.lower + self.upper < 2 * self.centre else -1
        edge = side * ((self.lower if side == 1 else self.upper) - self.centre) / self.scale
        log_cdf = np.logaddexp(special.log_ndtr(edge), self.log_mass - rng.exponential(size=shape))
        x = self.centre + side * self.scale * special.ndtri_exp(log_cdf)
        return np.clip(x, self.lower, self.upper)

    def score(self, x: Array) -> Array:
        """Φ⁻¹(F(x))."""
        x = np.clip(x, self.lower, self.upper)
        left = x < self.mean()
        start = np.where(left, self._start, (x - self.centre) / self.scale)
        width = np.where(left, x - self.lower, self.upper - x) / self.scale
        tail = np.exp(log_mass(start, width) - self.log_mass)
        return np.where(left, 1, -1) * scores.from_tails(tail, 1 - tail)
