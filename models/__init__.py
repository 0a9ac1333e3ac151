"""The same models in PyMC, with the same arguments as in `exactzoo.analytic`, which validates them.

Beside each model is a `predict` function. Called inside `with model:`, it points the model at new
observations, and returns the variable to ask `pm.sample_posterior_predictive` for.
"""

from .bounded_mean import bounded_mean
from .change_point import change_point
from .coin import coin
from .dice import dice
from .gaussian_mean import gaussian_mean
from .gaussian_process import gaussian_process
from .hierarchical_means import hierarchical_means
from .linear_regression import linear_regression
from .linear_regression_unknown_noise import linear_regression_unknown_noise
from .local_level import local_level
from .mixture_regression import mixture_regression
from .multivariate_gaussian import multivariate_gaussian
from .ordered_means import ordered_means
from .poisson_rate import poisson_rate

__all__ = [
    "bounded_mean",
    "change_point",
    "coin",
    "dice",
    "gaussian_mean",
    "gaussian_process",
    "hierarchical_means",
    "linear_regression",
    "linear_regression_unknown_noise",
    "local_level",
    "mixture_regression",
    "multivariate_gaussian",
    "ordered_means",
    "poisson_rate",
]
