"""The prior and the likelihood, and the map from the unit cube."""

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose

from exactzoo.comparisons import case, cases
from exactzoo.comparisons.cases.families import FAMILIES
from exactzoo.comparisons.targets import inversion
from exactzoo.comparisons.targets.interpreted import INTERPRETED
from exactzoo.comparisons.targets.with_pymc import PyMCTarget

NAMES = [*FAMILIES.keys() - {"local_level"}, "local_level_short", "eight_schools_centred"]


def target(name):
    return PyMCTarget(case(name).model(), list(case(name).exact.shapes), INTERPRETED)


@pytest.mark.parametrize("name", sorted({*NAMES} - {"change_point", "mixture_regression"}))
def test_the_map_has_the_prior_s_density(name):
    """A map of uniform points has the density 1 / |Jacobian|, which is normalised."""
    made = target(name)
    u = np.random.default_rng(1).uniform(0.1, 0.9, (5, made.dim))
    x = made.from_unit_cube(u)
    slopes = inversion.jacobian(made.from_unit_cube, u, np.arange(made.dim))
    assert_allclose(made.log_prior(x), -np.linalg.slogdet(slopes)[1], atol=1e-3)
    assert_allclose(made.log_prior(x) + made.log_likelihood(x), made.logp(x), rtol=1e-9)


@pytest.mark.parametrize("name", ["change_point_faint", "mixture_regression", "coin"])
def test_the_mean_likelihood_under_the_prior_is_the_evidence(name):
    made = target(name)
    x = made.from_unit_cube(np.random.default_rng(1).random((40_000, made.dim)))
    ratios = np.exp(made.log_likelihood(x) - case(name).exact.log_evidence)
    assert abs(ratios.mean() - 1) < 4.5 * ratios.std() / 200 < 0.6


@pytest.mark.parametrize("name", ["regression_flat", "regression_funnel"])
def test_an_improper_prior_has_a_density_and_no_draws(name):
    made = target(name)
    x = made.unconstrain(draws := case(name).exact.sample(3, 0))
    data, sd = case(name).arguments, draws.get("sigma", case(name).arguments.get("noise_sd"))
    noise = pm.Normal.dist(draws["w"] @ np.transpose(data["X"]), np.reshape(sd, (-1, 1)))
    assert_allclose(made.log_likelihood(x), pm.logp(noise, data["y"]).sum(1).eval(mode=INTERPRETED))
    with pytest.raises(ValueError, match="improper"):
        made.from_unit_cube(np.full(made.dim, 0.5))


def test_the_cube_s_corners_and_what_lies_outside():
    made = case(cases("lecture")[0]).target
    assert np.isfinite(made.from_unit_cube([[0], [1]])).all()
    with pytest.raises(ValueError, match="between 0 and 1"):
        made.from_unit_cube([1.5])
