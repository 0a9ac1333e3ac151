"""Faults outside the transition: in the bounds, the model, the bookkeeping or the predictive."""

import numpy as np
from numpy.random import Generator

from ....analytic.core.predictive import Noise, Predictive
from ...cases.case import Case
from ...cases.families import FAMILIES
from ...common.types import Shape, Values
from ...draws.record import NEW
from ..contract import NotApplicable


def support(case: Case, shape: Shape, rng: Generator, size: float) -> Values:
    """A random walk on a bounded scalar, which accepts the fraction `size` of illegal proposals."""
    exact, (name, *others) = case.exact, case.exact.shapes
    if others or exact.shapes[name] or not exact.supports:
        raise NotApplicable("This fault needs a case with a single, bounded variable.")
    x, out = exact.sample(shape[0], rng)[name], np.empty(shape)
    current = exact.logpdf({name: x})
    for t in range(shape[1]):
        proposal = x + 2.4 * exact.sd[name] * rng.standard_normal(len(x))
        proposed = exact.logpdf({name: proposal})
        accepted = -rng.exponential(size=len(x)) < proposed - current
        accepted |= np.isinf(proposed) & (rng.random(len(x)) < size)  # fault
        out[:, t] = x = np.where(accepted, proposal, x)
        current = np.where(accepted, proposed, current)
    return {name: out}


def dependence(case: Case, shape: Shape, rng: Generator, size: float) -> Values:
    """In the fraction `size` of the draws, the first element belongs to some other draw."""
    draws, other = case.exact.sample(shape, rng), case.exact.sample(shape, rng)
    name, mixed = next(iter(draws)), rng.random(shape) < size
    draws[name].reshape(*shape, -1)[mixed, 0] = other[name].reshape(*shape, -1)[mixed, 0]  # fault
    return draws


def variance_as_sd(case: Case, shape: Shape, rng: Generator, size: float) -> Values:
    """A perfect sampler on a model whose sds are raised to the power 1 + `size`."""
    family = FAMILIES.get(case.family or "")
    sds = [key for key in family.scales if key.endswith("_sd")] if family else []
    if not family or not sds:
        raise NotApplicable("This fault needs a model that takes an sd.")
    wrong = {key: np.power(case.arguments[key], 1.0 + size) for key in sds}  # fault
    return family.solve(**case.arguments | wrong).sample(shape, rng)


def prior_predictive(case: Case, shape: Shape, rng: Generator, size: float) -> Values:
    """The fraction `size` of predictions uses parameters that were drawn from the prior."""
    import pymc as pm

    from ...targets.interpreted import INTERPRETED
    from ...targets.with_pymc import has_drawable_prior

    draws, model = case.exact.sample(shape, rng), case.target.model
    used, lost = {name: x.copy() for name, x in draws.items()}, rng.random(shape) < size
    if not has_drawable_prior(model):
        raise NotApplicable("This fault needs a prior that PyMC can draw from.")
    if lost.sum() > 1:
        prior = pm.draw([model[name] for name in draws], lost.sum(), rng, mode=INTERPRETED)
        for x, values in zip(used.values(), prior, strict=True):
            x[lost] = values  # fault
    return draws | {NEW: _predictive(case).given(used).sample(rng)}


def marginal_predictive(case: Case, shape: Shape, rng: Generator, size: float) -> Values:
    """The fraction `size` of predictions comes from the marginal, and not from its own draw."""
    draws, predictive = case.exact.sample(shape, rng), _predictive(case)
    new = predictive.given(draws).sample(rng)
    for column in range(new.shape[-1]):
        apart = rng.random(shape) < size
        new[apart, column] = predictive.sample(int(apart.sum()), rng)[:, column]  # fault
    return draws | {NEW: new}


def noiseless_predictive(case: Case, shape: Shape, rng: Generator, size: float) -> Values:
    """The predictive's noise is too small by the fraction `size`."""
    draws = case.exact.sample(shape, rng)
    given = _predictive(case).given(draws)
    if not isinstance(given, Noise):
        raise NotApplicable("This fault needs a predictive with independent Gaussian noise.")
    return draws | {NEW: Noise(given.mean, (1 - size) * given.sd).sample(rng)}  # fault


def _predictive(case: Case) -> Predictive:
    if case.predictive is None:
        raise NotApplicable("This fault needs a case with new inputs.")
    return case.predictive
