"""The space that the gallery's chains move in."""

from functools import cached_property

import numpy as np

from ...cases.case import Case
from ...common.types import Array, Values
from ..contract import NotApplicable


class Space:
    """Unconstrained space, shifted and scaled as a perfect warm-up would: x = centre + factor · u.

    With `dense`, the posterior of u is about N(0, I). Without, its correlations remain.
    """

    def __init__(self, case: Case, dense: bool) -> None:
        self.case, self.target, self.dim = case, case.target, case.target.dim
        cloud = self.target.unconstrain(
            case.exact.sample(min(max(4000, 500 * self.dim), 50_000), 0)
        )
        self.centre, cov = cloud.mean(0), np.atleast_2d(np.cov(cloud.T))
        self.factor = np.linalg.cholesky(cov) if dense else np.diag(np.sqrt(np.diag(cov)))
        #: The best scale for a random walk on a standard Gaussian.
        self.step = 2.38 / np.sqrt(self.dim)
        #: The smallest ensemble in which each half spans the space.
        self.walkers = 2 * self.dim + 2

    def logp(self, u: Array) -> Array:
        return self.target.logp(self.to_x(u))

    def grad(self, u: Array) -> Array:
        return self.target.grad(self.to_x(u)) @ self.factor

    def log_jacobian(self, u: Array) -> Array:
        return self.target.log_jacobian(self.to_x(u))

    def draws(self, u: Array) -> Values:
        return self.target.constrain(self.to_x(u))

    def place(self, draws: Values) -> Array:
        return self.from_x(self.target.unconstrain(draws))

    @cached_property
    def modes(self) -> Array:
        """The centres of a mixture's two heaviest modes, the heavier first."""
        exact = self.case.exact
        if len(getattr(exact, "modes", [])) < 2:
            raise NotApplicable("This fault needs a posterior with several modes.")
        heaviest = np.argsort(-exact.weights)[:2]  # type: ignore[attr-defined]
        return self.place({"w": np.array([exact.modes[k].centre for k in heaviest])})  # type: ignore[attr-defined]

    def to_x(self, u: Array) -> Array:
        return self.centre + u @ self.factor.T

    def from_x(self, x: Array) -> Array:
        return np.linalg.solve(self.factor, (x - self.centre).T).T
