"""What a PyMC model says of each variable: where it lives, and what its elements are called."""

from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions import transforms

from ...analytic.core import supports
from ...analytic.core.supports import Entries, Support
from ..common.types import Array
from .with_pymc import PyMCTarget

_SUPPORTS = {
    type(transforms.log): supports.NON_NEGATIVE,
    type(transforms.log_exp_m1): supports.NON_NEGATIVE,
    type(transforms.logodds): supports.interval(0, 1),
    type(transforms.simplex): supports.SIMPLEX,
    type(transforms.ordered): supports.ORDERED,
    transforms.ZeroSumTransform: supports.adding_to(0, supports.REAL),
}
#: The least and the greatest value of a discrete distribution, from its parameters.
RANGES: dict[type, Any] = {
    pm.Bernoulli: lambda p: (0, 1),
    pm.Binomial: lambda n, p: (0, n),
    pm.BetaBinomial: lambda n, a, b: (0, n),
    pm.Categorical: lambda p: (0, p.shape[-1] - 1),
    pm.DiscreteUniform: lambda lower, upper: (lower, upper),
    pm.HyperGeometric: lambda good, bad, n: (0, n),
}


def ends(target: PyMCTarget, rv: Any) -> Array:
    """`(least or greatest, element)` of a discrete variable. Infinite where that is not fixed."""
    op = rv.owner.op
    rule = next((rule for kind, rule in RANGES.items() if isinstance(op, kind)), None)
    found = rule(*op.dist_params(rv.owner)) if rule else (-np.inf, np.inf)
    if isinstance(op, pm.Truncated):
        found = rv.owner.inputs[-2:]
    return np.array([target.fixed(end, rv, np.inf).ravel() for end in found], float)


def support(target: PyMCTarget, rv: Any) -> Support:
    """As far as its transform shows it. The true one may be smaller."""
    transform = target.model.rvs_to_transforms[rv]
    if not hasattr(transform, "args_fn"):
        ascending = getattr(transform, "ascending", True)
        return _SUPPORTS.get(type(transform), supports.REAL) if ascending else supports.REAL
    lower, upper = transform.args_fn(*rv.owner.inputs)
    lower = -np.inf if lower is None else target.fixed(lower, rv, -np.inf).min()
    upper = np.inf if upper is None else target.fixed(upper, rv, np.inf).max()
    if np.isfinite([lower, upper]).all():
        return supports.interval(float(lower), float(upper))
    if np.isfinite(lower):
        return Support(Entries(f"at least {lower:g}", lower=float(lower)))
    if np.isfinite(upper):
        return Support(Entries(f"at most {upper:g}", upper=float(upper)))
    return supports.REAL


def unwrap_circles(model: pm.Model) -> None:
    """PyMC lets an angle wind round for ever, which has no finite integral. Keep it to one turn."""
    for rv, transform in model.rvs_to_transforms.items():
        if isinstance(transform, type(transforms.circular)):
            one_turn = transforms.Interval(-np.pi, np.pi)
            one_turn.name = transform.name
            model.rvs_to_transforms[rv] = one_turn


def dims(model: pm.Model) -> dict[str, tuple[str, ...]]:
    named = {rv.name: tuple(model.named_vars_to_dims.get(rv.name, ())) for rv in model.free_RVs}
    return {name: each for name, each in named.items() if each and all(each)}


def coords(target: PyMCTarget) -> dict[str, list[list[str]]]:
    """The labels along each axis. An axis whose labels are missing or repeat has its positions."""

    def labels(dim: str, size: int) -> list[str]:
        given = [str(label) for label in target.model.coords.get(dim) or ()]
        return given if len(set(given)) == len(given) == size else list(map(str, range(size)))

    return {
        name: list(map(labels, each, target.shapes[name]))
        for name, each in dims(target.model).items()
        if len(each) == len(target.shapes[name])
    }
