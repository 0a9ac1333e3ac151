"""A PyMC model's prior: its terms, and the map to it from the unit cube.

A `Potential` is a part of the likelihood, unless its name ends in `_prior`. A variable may carry
its own map, as `variable.tag.from_unit_cube(u)`.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors

EDGE = 2.0**-53  # points are kept this far inside the cube, whose faces map to infinity


def terms(model: pm.Model) -> tuple[list[Any], list[Any]]:
    """Those of the prior, and those of the likelihood."""
    potentials = [each for each in model.potentials if each.name.endswith("_prior")]
    others = [each for each in model.potentials if each not in potentials]
    return [*model.free_RVs, *potentials], [*model.observed_RVs, *others]


def from_unit_cube(model: pm.Model, u: Any, shapes: list[tuple[int, ...]]) -> Any:
    """The unconstrained point, for a vector `u`. `shapes` are those of the value variables.

    Each variable is the quantile of its prior, given the variables before it.
    """
    u, start = pt.clip(u, EDGE, 1 - EDGE), 0
    reshaped = set(ancestors(terms(model)[0][len(model.free_RVs) :], blockers=model.free_RVs))
    drawn: dict[Any, Any] = {}
    parts = []
    for rv, shape in zip(model.free_RVs, shapes, strict=True):
        size, transform = int(np.prod(shape)), model.rvs_to_transforms[rv]
        own = u[start : start + size].reshape(shape)
        if transform is pm.distributions.transforms.ordered:
            own = _sorted(own, shape[-1])
        if hasattr(rv.tag, "from_unit_cube"):
            value = rv.tag.from_unit_cube(own)
        elif rv in reshaped or rv.owner.op.name in ("flat", "half_flat"):
            raise ValueError(f"the prior of {rv.name} is improper, so it has no draws")
        else:
            value = _quantile(rv, own, rv.name)
        point = transform.forward(value, *rv.owner.inputs) if transform else value
        value, point = graph_replace([value, point], drawn, strict=False)
        drawn[rv] = rv.type.filter_variable(value.astype(rv.dtype))
        parts.append(point.astype("float64").ravel())
        start += size
    return pt.concatenate(parts)


def _quantile(rv: Any, u: Any, name: str) -> Any:
    op = rv.owner.op
    if isinstance(op, pm.MvNormal):
        mean, cov = op.dist_params(rv.owner)
        return mean + pt.matvec(pt.linalg.cholesky(cov), _standard_normal(u))
    if isinstance(op, pm.Dirichlet):
        return _broken_stick(op.dist_params(rv.owner)[0], u)
    if isinstance(op, pm.Mixture):
        return _mixed(*rv.owner.inputs[1:], u=u, name=name)
    if isinstance(op, pm.RandomWalk):
        first, step = (_one_of(each) for each in rv.owner.inputs[:2])
        return pt.concatenate(
            [_quantile(first, u[:1], name), _quantile(step, u[1:], name)]
        ).cumsum()
    try:
        return pm.icdf(rv, u, warn_rvs=False)
    except NotImplementedError:
        raise ValueError(f"PyMC has no quantile function for the prior of {name}") from None


def _standard_normal(u: Any) -> Any:
    return pm.icdf(pm.Normal.dist(), u)


def _one_of(rv: Any) -> Any:
    """The same distribution, with no batch size."""
    return rv.owner.op(*(pt.squeeze(each) for each in rv.owner.op.dist_params(rv.owner)))


def _sorted(u: Any, count: int) -> Any:
    """Order statistics: the largest of k uniforms is u^(1/k), and the others lie below it."""
    logs = pt.log(u) / np.arange(1, count + 1)
    return pt.exp(logs[..., ::-1].cumsum(-1)[..., ::-1])


def _broken_stick(alpha: Any, u: Any) -> Any:
    """Each entry of a Dirichlet takes a Beta share of what is left."""
    later = alpha[..., :0:-1].cumsum(-1)[..., ::-1]
    shares = pt.betaincinv(alpha[..., :-1], later, u)
    kept = pt.betaincinv(later, alpha[..., :-1], 1 - u)  # 1 − share, without its rounding
    one = pt.ones_like(u[..., :1])
    left = pt.concatenate([one, pt.cumprod(kept, axis=-1)], axis=-1)
    return left * pt.concatenate([shares, one], axis=-1)


def _mixed(weights: Any, *components: Any, u: Any, name: str) -> Any:
    """The first coordinate picks a component, and its place within that share is used again."""
    if len(components) < 2 or weights.ndim > 1 or u.ndim != components[0].owner.op.ndim_supp:
        raise ValueError(f"{name} must be one draw from a list of components, to be mapped")
    flat, value = u.ravel(), None
    for k, component in enumerate(components):
        below = weights[:k].sum()
        within = pt.clip((flat[0] - below) / weights[k], EDGE, 1 - EDGE)
        drawn = _quantile(component, flat[0].set(within).reshape(u.shape), name)
        value = drawn if value is None else pt.switch(flat[0] >= below, drawn, value)
    return value
