"""Exact posteriors and the lectures' formulas, in NumPy and SciPy alone."""

from .core.posterior import Posterior
from .core.predictive import Predictive
from .families.bounded_mean import bounded_mean
from .families.change_point import change_point
from .families.coin import coin
from .families.dice import dice
from .families.gaussian_mean import gaussian_mean
from .families.gaussian_process import gaussian_process
from .families.hierarchical_means import hierarchical_means
from .families.linear_regression import LinearRegression, linear_regression
from .families.linear_regression_unknown_noise import linear_regression_unknown_noise
from .families.local_level import local_level
from .families.mixture_regression import mixture_regression
from .families.multivariate_gaussian import multivariate_gaussian
from .families.ordered_means import ordered_means
from .families.poisson_rate import poisson_rate
from .lecture.consistency import (
    coin_miss_probability,
    coin_mle_distribution,
    gaussian_mean_miss_probability,
)
from .lecture.estimator_errors import coin_estimator_error, estimator_error, noise_variance_error
from .lecture.expected_loss import ridge_expected_loss
from .lecture.fisher import (
    coin_information,
    cramer_rao_bound,
    gaussian_mean_information,
    regression_information,
)
from .lecture.gaussian_density import (
    gaussian_logpdf,
    gaussian_pdf,
    multivariate_gaussian_logpdf,
    multivariate_gaussian_pdf,
)
from .lecture.gaussian_sampling import (
    gaussian_from_uniform,
    sample_gaussian,
    sample_multivariate_gaussian,
)
from .lecture.information import bernoulli_entropy, bernoulli_kl, gaussian_kl
from .lecture.likelihoods import (
    coin_log_likelihood,
    gaussian_mean_log_likelihood,
    regression_log_likelihood,
)
from .lecture.maximum_a_posteriori import (
    coin_map,
    gaussian_mean_map,
    regression_map,
    ridge,
    ridge_penalty,
)
from .lecture.maximum_likelihood import (
    coin_mle,
    gaussian_mean_mle,
    plug_in_prediction,
    regression_mle,
)
from .lecture.sequential import update_coin, update_gaussian_mean, update_regression

__all__ = [
    "LinearRegression",
    "Posterior",
    "Predictive",
    "bernoulli_entropy",
    "bernoulli_kl",
    "bounded_mean",
    "change_point",
    "coin",
    "coin_estimator_error",
    "coin_information",
    "coin_log_likelihood",
    "coin_map",
    "coin_miss_probability",
    "coin_mle",
    "coin_mle_distribution",
    "cramer_rao_bound",
    "dice",
    "estimator_error",
    "gaussian_from_uniform",
    "gaussian_kl",
    "gaussian_logpdf",
    "gaussian_mean",
    "gaussian_mean_information",
    "gaussian_mean_log_likelihood",
    "gaussian_mean_map",
    "gaussian_mean_miss_probability",
    "gaussian_mean_mle",
    "gaussian_pdf",
    "gaussian_process",
    "hierarchical_means",
    "linear_regression",
    "linear_regression_unknown_noise",
    "local_level",
    "mixture_regression",
    "multivariate_gaussian",
    "multivariate_gaussian_logpdf",
    "multivariate_gaussian_pdf",
    "noise_variance_error",
    "ordered_means",
    "plug_in_prediction",
    "poisson_rate",
    "regression_information",
    "regression_log_likelihood",
    "regression_map",
    "regression_mle",
    "ridge",
    "ridge_expected_loss",
    "ridge_penalty",
    "sample_gaussian",
    "sample_multivariate_gaussian",
    "update_coin",
    "update_gaussian_mean",
    "update_regression",
]
