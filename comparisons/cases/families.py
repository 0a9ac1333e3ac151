"""The zoo's families."""

from operator import attrgetter
from typing import Any

import numpy as np

from ... import analytic
from .family import Family
from .tabular import forms

_Y = {"N": ("y", 0)}
_X = {"N": ("X", 0), "D": ("X", 1)}
_COUNTS = {"N": ("counts", 0)}
_COLUMNS = {"N": ("y", 0), "D": ("y", 1)}
_PRIOR = {"prior_mean": 1, "prior_cov": 2}


def _drowned(data: dict[str, Any]) -> dict[str, Any]:
    """Where each observation has a variable of its own, noise must hide it instead."""
    return {"noise_sd": 1e6 * (1 + np.abs(data["y"]).max())}


def _no_rolls(data: dict[str, Any]) -> dict[str, Any]:
    return {"counts": np.zeros_like(data["counts"])}


_ALL = [
    Family(
        analytic.gaussian_mean,
        _Y,
        integers=("n_new",),
        scales=("noise_sd", "prior_sd"),
        form=forms.MEAN,
    ),
    Family(
        analytic.coin,
        {"N": ("flips", 0)},
        integers=("flips", "n_new"),
        new_size=attrgetter("flips"),
        form=forms.COIN,
    ),
    Family(
        analytic.linear_regression,
        _X,
        in_full=_PRIOR,
        scales=("noise_sd", "prior_cov"),
        form=forms.KNOWN_NOISE,
    ),
    Family(
        analytic.linear_regression_unknown_noise,
        _X,
        in_full=_PRIOR,
        scales=("prior_cov",),
        form=forms.UNKNOWN_NOISE,
    ),
    Family(analytic.poisson_rate, _COUNTS, integers=("counts", "n_new"), form=forms.RATE),
    Family(analytic.dice, _COUNTS, integers=("counts", "n_new"), uninformed=_no_rolls),
    Family(analytic.multivariate_gaussian, _COLUMNS, in_full={"prior_mean": 1, "prior_scale": 2}),
    Family(
        analytic.hierarchical_means,
        _Y,
        cosmetic=("centred",),
        scales=("noise_sd", "mean_sd"),
        uninformed=_drowned,
    ),
    Family(analytic.mixture_regression, _X | {"K": ("prior_weights", 0)}, scales=("noise_sd",)),
    Family(analytic.change_point, _COUNTS, integers=("counts",), uninformed=None),
    Family(analytic.bounded_mean, _Y, scales=("noise_sd",), uninformed=_drowned),
    Family(analytic.ordered_means, _COLUMNS, scales=("noise_sd", "prior_sd")),
    Family(analytic.gaussian_process, _Y, scales=("noise_sd", "nugget_sd"), uninformed=_drowned),
    Family(
        analytic.local_level,
        _Y,
        integers=("n_new",),
        scales=("noise_sd", "step_sd", "prior_sd"),
        uninformed=_drowned,
    ),
]
FAMILIES = {family.name: family for family in _ALL}
