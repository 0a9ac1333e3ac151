"""The embedded cases. Listing them builds no data and imports neither SciPy nor PyMC."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..common.names import unknown
from .datasets import counts, inputs, normal, powers, regression, uniform


@dataclass(frozen=True)
class Entry:
    name: str
    family: str
    tags: tuple[str, ...]
    why: str
    arguments: Callable[[], dict[str, Any]]


ENTRIES: dict[str, Entry] = {}


def _add(name: str, family: str, tags: str, why: str, make: Callable[[], dict[str, Any]]) -> None:
    ENTRIES[name] = Entry(name, family, (*tags.split(), "full"), why, make)


def cases(*tags: str) -> list[str]:
    """The names of the embedded cases that carry all of these tags."""
    known = {tag for entry in ENTRIES.values() for tag in entry.tags}
    for tag in set(tags) - known:
        raise unknown("tag", tag, known)
    return [name for name, entry in ENTRIES.items() if set(tags) <= set(entry.tags)]


def _known(X: Any, w: Any, prior_cov: Any = 4.0, **more: Any) -> dict[str, Any]:
    return regression(1, X, w) | {"noise_sd": 0.5, "prior_cov": prior_cov} | more


def _collinear() -> dict[str, Any]:
    X = inputs(10, 43, 3)
    X[:, 2] = np.round(X[:, 1] + 0.02 * X[:, 2], 4)
    return _known(X, [1, 1, 1], 25.0)


def _two_modes(distance: float) -> dict[str, Any]:
    # The data say nothing about w[1] − w[2], so the prior's modes along it survive.
    X = inputs(20, 15, 2)[:, [0, 1, 1]]
    means = [[0, distance, -distance], [0, -distance, distance]]
    prior = {"prior_weights": [0.7, 0.3], "prior_means": means, "prior_sds": [1.0, 0.8]}
    return regression(2, X, [0.5, 0.3, 0.3]) | {"noise_sd": 0.5} | prior


def _schools(centred: bool) -> dict[str, Any]:
    # Rubin (1981), "Estimation in parallel randomized experiments".
    data = {"y": [28, 8, -3, 7, -1, 1, 18, 12], "noise_sd": [15, 10, 16, 11, 9, 11, 10, 18]}
    return data | {"mean_sd": 5, "spread_scale": 5, "centred": centred}


def _curve(points: int, length_scale: float, nugget_sd: float) -> dict[str, Any]:
    x = np.round(np.linspace(0, 5, points), 4)
    y = np.round(np.sin(2 * x) + 0.3 * normal(30, points), 4)
    kernel = {"amplitude": 1, "length_scale": length_scale, "nugget_sd": nugget_sd}
    return {"x": x, "y": y, "noise_sd": 0.3, "x_new": [1.1, 2.6, 5.5]} | kernel


def _walk(steps: int) -> dict[str, Any]:
    y = np.round(0.5 * np.cumsum(normal(40, steps)) + normal(41, steps), 4)
    return {"y": y, "noise_sd": 1, "step_sd": 0.5, "prior_mean": 0, "prior_sd": 5}


def _cloud(rows: int, columns: int, prior_df: float) -> dict[str, Any]:
    y = np.round(normal(50, rows, columns) + normal(51, rows, 1) + np.arange(columns), 4)
    return {"y": y, "prior_count": 1, "prior_df": prior_df, "prior_scale": 2.0}


_LINEAR, _UNKNOWN = "linear_regression", "linear_regression_unknown_noise"

# fmt: off
_add("gaussian_mean", "gaussian_mean", "lecture quick easy",
     "The lecture's three points: the simplest posterior there is.",
     lambda: {"y": [1, 0.5, 1.5], "noise_sd": 1, "prior_mean": 0, "prior_sd": 2})
_add("coin", "coin", "lecture quick easy constrained",
     "Two heads in ten flips: Beta(3, 9), bounded and skewed.",
     lambda: {"flips": [0, 1, 0, 0, 0, 0, 0, 0, 0, 1], "alpha": 1, "beta": 1})
_add("linear_regression", _LINEAR, "lecture quick easy correlated",
     "Three correlated coefficients, with predictions at new inputs.",
     lambda: _known(inputs(3, 23, 3, shared=1.0), [0.5, -1, 2]))

_add("gaussian_mean_far", "gaussian_mean", "medium scales",
     "A narrow posterior, far from where chains start.",
     lambda: {"y": 1000 + normal(5, 50), "noise_sd": 1, "prior_mean": 0, "prior_sd": 1000})
_add("coin_no_heads", "coin", "medium constrained skewed",
     "No heads under a Jeffreys prior: the density is infinite at 0.",
     lambda: {"flips": [0] * 10, "alpha": 0.5, "beta": 0.5})
_add("coin_many_flips", "coin", "easy constrained",
     "2,000 flips: a narrow posterior near a bound.",
     lambda: {"flips": uniform(6, 2000) < 0.97, "alpha": 2, "beta": 2})

_add("regression_five", _LINEAR, "easy correlated",
     "Five correlated coefficients: enough to show a wrong Hastings factor.",
     lambda: _known(inputs(7, 33, 5, shared=1.0), [1, -1, 0.5, 0, 2]))
_add("regression_flat", _LINEAR, "easy improper",
     "A flat prior, so the posterior mean is least squares.",
     lambda: _known(inputs(9, 18, 2), [1, 2], None))
_add("regression_full_prior", _LINEAR, "easy correlated",
     "A correlated prior with its own mean, which outweighs five rows.",
     lambda: _known(inputs(9, 8, 3), [1, 0, 1], 0.08 + 0.02 * np.eye(3), prior_mean=[1, 0, 0.5]))
_add("regression_polynomial", _LINEAR, "hard correlated",
     "A quintic in raw powers: strong correlation in several directions.",
     lambda: _known(powers(2 * uniform(8, 33), 5), [0, 2, -3, 1, 0.2, -0.1]))
_add("regression_collinear", _LINEAR, "hard correlated",
     "Two nearly equal columns: a long, thin ridge.", _collinear)
_add("regression_scaled", _LINEAR, "hard scales",
     "Columns scaled from 1e-4 to 1e4: the metric must adapt.",
     lambda: _known(inputs(12, 43, 5) * [1, 1e-4, 1e-2, 1e2, 1e4], [1, 1e4, 1e2, 1e-2, 1e-4],
                    [4, 4e8, 4e4, 4e-4, 4e-8]))
_add("regression_wide", _LINEAR, "medium correlated",
     "20 columns and 8 rows: only the prior holds 12 directions.",
     lambda: _known(inputs(14, 11, 20), normal(16, 20), 1.0))
_add("regression_100d", _LINEAR, "medium high-dimensional",
     "100 coefficients: room for one bad coordinate to hide.",
     lambda: _known(inputs(17, 303, 100), normal(19, 100)))
_add("regression_tall", _LINEAR, "medium large-data",
     "100,000 rows: a costly gradient, and a very narrow posterior.",
     lambda: _known(inputs(22, 100_003, 3), [0.5, -1, 2]))

_add(_UNKNOWN, _UNKNOWN, "quick easy constrained",
     "Unknown noise under a conjugate prior: w's spread depends on sigma.",
     lambda: regression(2, inputs(24, 28, 3), [1, -1, 0.5])
     | {"prior_cov": 10.0, "noise_shape": 2, "noise_scale": 1})
_add("gaussian_unknown_variance", _UNKNOWN, "easy constrained improper",
     "A column of ones and flat priors: the textbook Student t.",
     lambda: regression(3, np.ones((15, 1)), [2], noise=1.5))
_add("regression_funnel", _UNKNOWN, "hard funnel heavy-tails improper",
     "Five rows for two coefficients: a funnel, and t tails with 3 degrees of freedom.",
     lambda: regression(4, inputs(26, 8, 2), [1, 1]))
_add("regression_no_variance", _UNKNOWN, "hard funnel heavy-tails improper",
     "Two degrees of freedom: no sd exists, so quantiles are compared.",
     lambda: regression(4, inputs(26, 7, 2), [1, 1]))

# Bortkiewicz (1898): deaths by horse kick in 200 corps-years.
_add("poisson_rate", "poisson_rate", "quick easy constrained",
     "Bortkiewicz's horse kicks: the log transform and its Jacobian.",
     lambda: {"counts": np.repeat(range(5), [109, 65, 22, 3, 1]), "alpha": 1, "beta": 1})
_add("poisson_no_events", "poisson_rate", "medium constrained skewed",
     "No events: the log rate has a long left tail and a wall on the right.",
     lambda: {"counts": [0, 0, 0], "alpha": 0.5, "beta": 0.1})

_add("dice", "dice", "quick easy constrained simplex",
     "Six faces: the simplex transform and its Jacobian.",
     lambda: {"counts": [3, 7, 4, 2, 6, 8], "alpha": 1})
_add("dice_sparse", "dice", "hard constrained simplex skewed",
     "Faces that never showed: mass piles into the simplex's edges.",
     lambda: {"counts": [9, 0, 0, 3, 0, 1, 0, 0], "alpha": 0.3})

_add("multivariate_gaussian", "multivariate_gaussian", "medium constrained matrix",
     "An unknown 2 x 2 covariance: a positive definite matrix.", lambda: _cloud(25, 2, 5))
_add("multivariate_gaussian_few", "multivariate_gaussian", "hard constrained matrix heavy-tails",
     "A 3 x 3 covariance from six rows: heavy tails in every entry.", lambda: _cloud(6, 3, 5))

_add("hierarchical_means", "hierarchical_means", "quick medium hierarchical constrained",
     "Rubin's eight schools, non-centred: the form that NUTS can sample.",
     lambda: _schools(centred=False))
_add("eight_schools_centred", "hierarchical_means", "hard hierarchical funnel constrained",
     "The same posterior, centred: the funnel that NUTS cannot enter.",
     lambda: _schools(centred=True))
_add("hierarchical_informative", "hierarchical_means", "easy hierarchical constrained",
     "Twelve well-measured groups, where the centred form is the easy one.",
     lambda: {"y": 3 * normal(28, 12), "noise_sd": 0.5, "mean_sd": 5, "spread_scale": 5,
              "centred": True})

_add("mixture_regression", "mixture_regression", "medium multimodal",
     "Two modes of unequal weight, close enough to cross.", lambda: _two_modes(1.3))
_add("mixture_separated", "mixture_regression", "hard multimodal",
     "Two modes that local moves never cross: R-hat is fine inside either.",
     lambda: _two_modes(6))

_add("change_point", "change_point", "quick medium discrete constrained",
     "A clear change of rate: a discrete variable beside continuous ones.",
     lambda: {"counts": counts(32, [5] * 15 + [1.5] * 25), "alpha": 2, "beta": 0.5})
_add("change_point_faint", "change_point", "hard discrete constrained multimodal",
     "A faint change, which could be anywhere in the series.",
     lambda: {"counts": counts(33, [3] * 15 + [2.3] * 15), "alpha": 2, "beta": 0.5})

_add("bounded_mean", "bounded_mean", "easy constrained",
     "A mean near a bound: the interval transform and its Jacobian.",
     lambda: {"y": [0.9, 0.4, 1.3, 0.6], "noise_sd": 0.6, "lower": 0, "upper": 1})
_add("bounded_mean_outside", "bounded_mean", "medium constrained skewed",
     "Data 6 sds past the bound: all the mass presses against it.",
     lambda: {"y": [-2.5, -3.5, -2.8, -3.2], "noise_sd": 1, "lower": 0, "upper": 10})
_add("ordered_means", "ordered_means", "medium constrained",
     "Data in the wrong order: the ordered transform, with mass at a gap of 0.",
     lambda: {"y": normal(34, 6, 2) + np.array([0.7, 0]), "noise_sd": 1, "prior_mean": 0,
              "prior_sd": 3})

_add("gaussian_process", "gaussian_process", "medium correlated",
     "15 values of a smooth function: dense correlation.", lambda: _curve(15, 0.6, 0.1))
_add("gaussian_process_smooth", "gaussian_process", "hard correlated",
     "40 values, nearly fixed by their neighbours: very strong correlation.",
     lambda: _curve(40, 1.0, 0.02))

_add("local_level", "local_level", "medium high-dimensional correlated",
     "1,000 latent levels, each tied to the next.", lambda: _walk(1000))
_add("local_level_short", "local_level", "easy correlated",
     "The same series at 25 steps, small enough for gradient-free samplers.", lambda: _walk(25))
# fmt: on
