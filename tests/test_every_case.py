"""What must hold for every case. A new case gets these tests by being in the catalogue."""

import numpy as np
import pytest
from scipy import special, stats

from exactzoo import comparisons
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.samplers.adapters.with_pymc import predict
from exactzoo.comparisons.targets.densities import Densities
from exactzoo.comparisons.targets.interpreted import INTERPRETED
from exactzoo.comparisons.targets.with_pymc import PyMCTarget

RATE = 1e-7  # of each statistical assertion, for any seed


@pytest.fixture(params=comparisons.cases())
def case(request):
    return comparisons.case(request.param)


def size(case):
    return 4000 if len(case.exact.coordinates) > 50 else 20_000


def test_pymc_density_is_exact_density_plus_evidence(case):
    draws = case.exact.sample(12, 1)
    found = Densities(case.model(), case.exact.shapes).at(draws).total
    expected = case.exact.logpdf(draws) + case.exact.log_evidence
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-6)


def test_exact_draws_whiten_to_independent_standard_normals(case):
    n = size(case)
    z = case.exact.whiten(case.exact.sample(n, 2), 3)
    d = len(case.exact.coordinates)
    assert z.shape == (n, d)
    assert stats.kstest(z[:, :: -(-d // 40)], "norm").pvalue.min() > RATE / 40
    limit = -special.ndtri(RATE / d**2)
    for feature in (z, np.abs(z)):
        correlation = np.atleast_2d(np.corrcoef(feature.T)) - np.eye(d)
        assert np.abs(correlation).max() < 1.1 * limit / np.sqrt(n)


def test_whitening_carries_the_density(case):
    """p(x) = φ(z) |dz/dx|, near the centre and several sds out."""
    if case.discrete or len(case.exact.coordinates) > 20:
        pytest.skip("needs a small, smooth map")
    target = PyMCTarget(case.model(), case.exact.shapes, INTERPRETED)
    x = target.unconstrain(case.exact.sample(200, 4))
    scale = np.subtract(*np.quantile(x, [0.75, 0.25], axis=0))
    x = np.concatenate([x[:3], x[3:6] + (x[3:6] - np.median(x, axis=0))])

    def whiten(x):
        return case.exact.whiten(target.constrain(x))

    steps = np.diag(1e-6 * scale)
    slopes = (whiten(x[:, None] + steps) - whiten(x[:, None] - steps)) / (2e-6 * scale[:, None])
    implied = stats.norm.logpdf(whiten(x)).sum(1) + np.linalg.slogdet(slopes)[1]
    # PyMC's simplex transform drops a constant from its Jacobian.
    gap = implied - (target.logp(x) - case.exact.log_evidence)
    np.testing.assert_allclose(gap, gap[0] if case.family == "dice" else 0, atol=1e-4)


def test_moments_and_quantiles_match_simulation(case):
    n, rng = size(case), np.random.default_rng(5)
    reference = Reference.of(case, True)
    draws = case.exact.sample(n, rng)
    x = reference.columns(draws | {"y_new": case.predictive.given(draws).sample(rng)})
    limit = 1.2 * -special.ndtri(RATE / 10 / x.shape[1])

    levels = np.array([0.02, 0.3, 0.5, 0.9])
    for level, quantile in zip(levels, reference.quantiles(levels), strict=True):
        slack = limit * np.sqrt(level * (1 - level) / n)
        assert np.all((x < quantile).mean(0) < level + slack)
        assert np.all((x <= quantile).mean(0) > level - slack)

    settled = reference.marginals.light | (reference.is_new & reference.discrete)
    u = ((x - reference.mean) / reference.sd)[:, settled]
    assert np.all(np.abs(u.mean(0)) < limit / np.sqrt(n))
    assert np.all(np.abs((u**2).mean(0) - 1) < 1.3 * limit * (u**2).std(0) / np.sqrt(n))


def test_exact_draws_pass_and_a_shifted_predictive_fails(case):
    rng = np.random.default_rng(6)
    draws = case.exact.sample((4, 1500), rng)
    new = case.predictive.given(draws).sample(rng)
    options = {"false_alarm_rate": RATE, "tolerance": 0.6}
    assert comparisons.check_draws(case, draws, predictive=new, **options).verdict != "fail"
    shifted = new + np.ceil(
        np.maximum(case.predictive.quantile(0.8) - case.predictive.quantile(0.2), 0.1)
    )
    result = comparisons.check_draws(case, draws, predictive=shifted, **options)
    assert result.verdict == "fail"
    assert result.findings[0].variable.startswith("y_new")


FAMILIES = sorted({comparisons.case(name).family for name in comparisons.cases()})


@pytest.mark.parametrize("family", FAMILIES)
def test_pymc_predictive_is_exact(family):
    import pytensor

    case = comparisons.case(family)
    target = PyMCTarget(case.model(), case.exact.shapes, INTERPRETED)
    draws = case.exact.sample((2, 400), 7)
    free = PyMCTarget(target.model, [rv.name for rv in target.model.free_RVs], INTERPRETED)
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        new = predict(case, free.constrain(target.unconstrain(draws)), 8)
    result = comparisons.check_draws(case, draws, predictive=new, false_alarm_rate=RATE)
    assert result.verdict != "fail", result
    assert result.bound is None or result.bound < 1.5


@pytest.mark.parametrize("family", FAMILIES)
def test_own_model_is_marked_right(family):
    comparisons.assert_passes(comparisons.check_model(family, comparisons.case(family).model()))
