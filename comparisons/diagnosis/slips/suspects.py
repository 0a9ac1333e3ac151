"""The suspects: one record each, for every case that it can apply to."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ....analytic.core import supports
from ...cases.families import FAMILIES
from ...common.types import Array, Values
from ...draws.record import NEW
from . import geometry
from .records import SHARE, Suspect
from .scene import Scene
from .trial import CLEAR

LOG_FACTORS = (-3.0, 3.0)  # a fitted factor is between 1/20 and 20
LOG_ODDS = (-9.0, 9.0)  # as far as a mode that is nearly lost
UNCONVERGED = (-0.2, 0.2)  # log factors by which a stochastic optimiser may miss its sds
LOST = 1e-4  # a mode is lost if it holds no more of the draws than this, beyond others' overlap
ALIKE = "Any other fault that changes the dependence in the same way would match too."


def every(scene: Scene) -> Iterator[Suspect]:
    yield from _modes(scene)
    if not scene.settled:
        return
    gaussian = geometry.gaussian(scene)
    yield from _tempered(scene, gaussian)
    for group in (_jacobians, _models, _clipped, _apart, _predictives):
        yield from group(scene)
    yield from _one_coordinate(scene, gaussian)
    if gaussian:
        yield from _conditionals(scene, gaussian)


def _times(power: float, log_term: Callable[[Values], Array]) -> Callable[[Values, float], Array]:
    """Log weights that multiply the density by a power of one of its terms."""
    return lambda x, _: power * log_term(x)


def _tempered(scene: Scene, gaussian: geometry.Gaussian | None) -> Iterator[Suspect]:
    shown = "the posterior's density raised to the power {factor:.3f}"
    if gaussian:  # moving draws works in any dimension, where weights would degenerate
        yield Suspect(
            "tempered",
            shown,
            lambda x, s: gaussian.draws(gaussian.offsets(x) * np.exp(-s / 2)),
            sizes=LOG_FACTORS,
            causes="On a Gaussian posterior, that is any fault that scales every direction alike, "
            "such as a wrong acceptance ratio, Hastings factor or noise sd, adaptation that never "
            "stops, or an approximation like unadjusted Langevin.",
        )
        return

    def weigh(terms: list[Callable[[Values], Array]], x: Values, log_power: float) -> Array:
        return np.expm1(log_power) * (scene.exact.logpdf(x) + sum(term(x) for term in terms))

    causes = "A wrong acceptance ratio does this, and a wrong Hastings factor can come close."
    suspect = Suspect("tempered", shown, weigh=partial(weigh, []), sizes=LOG_FACTORS, causes=causes)
    yield suspect
    if jacobians := [term for _, term in geometry.log_jacobians(scene.exact)]:
        shown += " in unconstrained space"
        yield suspect._replace(shown=shown, weigh=partial(weigh, jacobians))


def _jacobians(scene: Scene) -> Iterator[Suspect]:
    terms = dict(geometry.log_jacobians(scene.exact))
    if len(each := list(terms.values())) > 1:
        terms["every transform"] = lambda x: np.sum([term(x) for term in each], axis=0)
    for which, term in terms.items():
        shown = f"the posterior with the Jacobian of {which}"
        yield Suspect("missing-jacobian", f"{shown} left out", weigh=_times(-1, term))
        yield Suspect("doubled-jacobian", f"{shown} counted twice", weigh=_times(1, term))


def _models(scene: Scene) -> Iterator[Suspect]:
    case, predictive = scene.case, scene.reference.predictive
    if case.family is None:
        return
    family = FAMILIES[case.family]

    def solved(arguments: dict[str, object], x: Values, _: float) -> Values:
        other = family.solve(**arguments)
        y = other.sample(geometry.count(x), 0)  # the pool's seed, so that noise cancels
        if predictive:
            y[NEW] = other.predictive(**case.new).given(y).sample(np.random.default_rng(1))
        return y

    for words, arguments in family.slips(case.arguments):
        shown = f"a model in which {words}"
        yield Suspect("misread-scale", shown, partial(solved, arguments))
    if not (prior := scene.reference.prior):
        return
    shown = "the posterior with its prior"
    yield Suspect("dropped-prior", f"{shown} left out", weigh=_times(-1, prior.logpdf))
    yield Suspect("doubled-prior", f"{shown} counted twice", weigh=_times(1, prior.logpdf))
    yield Suspect(
        "prior-only",
        "the prior",
        lambda x, _: prior.sample(geometry.count(x), 0),
        causes="The likelihood was left out, or particles from the prior have lost their weights.",
    )
    if predictive:
        yield Suspect(
            "prior-predictive",
            "predictions made from draws of the prior, and not of the posterior",
            lambda x, _: x | {NEW: scene.predicted(prior.sample(geometry.count(x), 3))[NEW]},
        )


def _modes(scene: Scene) -> Iterator[Suspect]:
    exact = scene.exact.memberships(scene.pilot)
    if (modes := exact.shape[-1]) == 1:
        return
    found = scene.exact.memberships(scene.draws).mean((0, 1))

    def weigh(k: int, x: Values, log_factor: float) -> Array:
        return np.log1p(np.expm1(log_factor) * scene.exact.memberships(x)[:, k])

    def without(k: int, x: Values, _: float) -> Array:
        return weigh(k, x, -np.inf)

    overlap = (exact * (1 - exact)).sum(0) / (1 - exact).sum(0)  # a mode's share of others' draws
    lost = found < 2 * overlap + LOST
    for k in np.argsort(exact.mean(0)):
        mode = f"the mode that holds about {exact[:, k].mean():.0%} of its mass"
        if lost[k]:
            shown = f"the posterior without {mode}"
            yield Suspect("lost-mode", shown, weigh=partial(without, k))
        elif not lost.any():
            shown = f"the posterior with {found[k]:.1%} of the weight on {mode}"
            yield Suspect("mode-weights", shown, weigh=partial(weigh, k), sizes=LOG_ODDS)
            if modes == 2:  # the other mode's weight is the same suspect
                return


def _clipped(scene: Scene) -> Iterator[Suspect]:
    if walls := geometry.walls(scene):
        yield Suspect(
            "clipped-tails",
            f"the posterior with {walls.mass:.1%} of its mass cut off, in {walls.where}",
            weigh=lambda x, _: np.log(walls.inside(x)),
            causes="Values there were rejected or removed, or the sampler cannot reach them.",
        )


def _apart(scene: Scene) -> Iterator[Suspect]:
    """Right marginals, from different draws."""
    layout = geometry.Layout(scene.exact)
    if (d := len(layout.labels)) == 1:
        return
    lags = {"each variable drawn apart from the others": np.arange(d)}
    groups = {name: layout.variable == name for name in scene.exact.shapes}
    groups |= {layout.labels[i]: np.arange(d) == i for i in scene.focus(layout.labels)}
    for name, group in groups.items():
        if d > 2 and not group.all():
            lags[f"{name} drawn apart from the rest"] = group.astype(int)

    def move(lag: Array, x: Values, share: float) -> Values:
        columns = layout.columns(x)
        some = round(share * len(columns))
        columns[:some] = geometry.lagged(columns, lag)[:some]
        return layout.draws(columns)

    for words, lag in lags.items():
        shown = f"the right marginals, with {words} some or all of the time"
        yield Suspect("lost-dependence", shown, partial(move, lag), sizes=SHARE, causes=ALIKE)


def _one_coordinate(scene: Scene, gaussian: geometry.Gaussian | None) -> Iterator[Suspect]:
    layout = geometry.Layout(scene.exact)
    mean, sd = layout.columns(scene.exact.mean), layout.columns(scene.exact.sd)

    def changes(i: int) -> Iterator[tuple[str, Callable[[Array, float], Array]]]:
        yield "moved by {size:+.2f} sd", lambda c, s: np.asarray(s * sd[i])
        if len(mean) == 1:  # a change of width is then the tempered suspect's
            return
        yield "{factor:.2f} times as wide", lambda c, s: np.expm1(s) * (c[:, i] - mean[i])
        if gaussian:
            row = gaussian.precision[i] / gaussian.precision[i, i]
            words = "{factor:.2f} times as wide given the others"
            yield words, lambda c, s: np.expm1(s) * ((c - mean) @ row)

    def move(i: int, change: Callable[[Array, float], Array], x: Values, size: float) -> Values:
        columns = layout.columns(x)
        columns[:, i] += change(columns, size)
        return layout.draws(columns)

    for i in scene.focus(layout.labels)[:3]:
        for words, change in changes(i):
            shown = f"the posterior with {layout.labels[i]} {words}, and no other change"
            yield Suspect("one-coordinate", shown, partial(move, i, change), sizes=LOG_FACTORS)


def _conditionals(scene: Scene, gaussian: geometry.Gaussian) -> Iterator[Suspect]:
    """Slips that follow from the precision A of a Gaussian posterior."""
    sd = np.diag(gaussian.precision) ** -0.5
    scaled = gaussian.precision * np.outer(sd, sd)
    if np.linalg.norm(np.tril(scaled, -1)) * scene.ess**0.5 < CLEAR:
        return  # with no correlation that these draws could show, they are just a change of scale

    def mean_field(x: Values, log_factor: float) -> Values:
        return gaussian.draws(scene.exact.whiten(x) * sd * np.exp(log_factor))

    shown = "independent variables, each with {factor:.2f} times its sd given all the others"
    causes = "The best mean-field approximation, which ADVI aims for, has a factor of 1."
    yield Suspect("mean-field", shown, mean_field, sizes=UNCONVERGED, causes=causes)
    if len(sd) > geometry.MAX_DENSE:
        return

    def stale(x: Values, share: float) -> Values:
        root = geometry.stale_root(scaled, share)
        return gaussian.draws(gaussian.offsets(x) / sd @ root * sd)

    shown = "a Gibbs sampler that conditions on the last sweep's values"
    yield Suspect("stale-conditionals", shown, stale, sizes=SHARE, causes=ALIKE)


def _predictives(scene: Scene) -> Iterator[Suspect]:
    if not (predictive := scene.reference.predictive):
        return

    def unpaired(lag: Array, x: Values, _: float) -> Values:
        return x | {NEW: geometry.lagged(scene.predicted(x)[NEW], lag)}

    def noise_times(x: Values, log_factor: float) -> Values:
        mean = getattr(predictive.given(x), "mean", np.nan)
        return x | {NEW: mean + np.exp(log_factor) * (scene.predicted(x)[NEW] - mean)}

    lags = 1 + np.arange(len(predictive.mean))
    shown = "predictions that do not belong to the draws beside them"
    yield Suspect("marginal-predictive", shown, partial(unpaired, np.ones_like(lags)))
    if len(lags) > 1:
        shown = "predictions that are each drawn from their own marginal"
        yield Suspect("marginal-predictive", shown, partial(unpaired, lags))
    if predictive.support is supports.REAL:
        shown = "predictions without their noise"
        yield Suspect("noiseless-predictive", shown, lambda x, _: noise_times(x, -np.inf))
        residuals = scene.z[..., len(scene.exact.coordinates) :]
        if residuals.std() > np.exp(LOG_FACTORS[0]):
            shown = "predictions with {factor:.2f} times the noise sd"
            yield Suspect("predictive-noise", shown, noise_times, sizes=LOG_FACTORS)
