"""A case's model as one check's own, with its step methods and its predictive."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.model.transform import optimization
from pymc.step_methods.compound import Competence

from ...cases.case import Case
from ...common.quiet import quiet
from ...common.types import Array
from ..contract import require_continuous


def reusable(model: pm.Model) -> pm.Model:
    """The model, frozen where PyMC can do that, so that PyMC compiles its functions only once."""
    if not hasattr(optimization, "freeze_model"):  # PyMC 5
        return model
    with suppress(NotImplementedError), quiet():  # as for symbolic initial values
        frozen = optimization.freeze_model(model)
        # Options such as a metric follow the order of the variables.
        if _names(frozen) == _names(model):
            return frozen
    return model


def new_step(method: Any, case: Case, model: pm.Model, **options: Any) -> Any:
    if not all(_takes(method, model.values_to_rvs[value]) for value in model.discrete_value_vars):
        require_continuous(case)
    with model, quiet():
        return method(model.value_vars, **options)


class Predictor:
    """New observations from `pm.sample_posterior_predictive`, one for each draw."""

    def __init__(self, case: Case) -> None:
        model, self.name = case.predictive_model()
        self.model = reusable(model)
        self.given = [rv.name for rv in case.model().free_RVs]

    def __call__(self, posterior: Any, seed: int) -> Array:
        with quiet():
            found = pm.sample_posterior_predictive(
                self._dataset(posterior),
                self.model,
                var_names=[self.name],
                random_seed=seed,
                progressbar=False,
                return_inferencedata=False,
            )[self.name]
        return found.reshape(*found.shape[:2], -1)

    def _dataset(self, posterior: Any) -> xr.Dataset:
        """Without the model's dims and coordinates, PyMC 5 would draw from the prior."""
        dims = self.model.named_vars_to_dims
        held = {
            name: (("chain", "draw", *dims.get(name, ())), np.asarray(posterior[name]))
            for name in self.given
        }
        coords = {dim: list(at) for dim, at in self.model.coords.items() if at is not None}
        dataset = xr.Dataset(held, coords)
        return dataset.assign_coords({dim: range(dataset.sizes[dim]) for dim in ("chain", "draw")})


def _names(model: pm.Model) -> list[str]:
    return [value.name for value in model.value_vars]


def _takes(method: Any, discrete: Any) -> bool:
    """PyMC lets a step's `competence` leave out its second argument, `has_grad`."""
    asks_for_gradient = len(inspect.signature(method.competence).parameters) > 1
    arguments = (discrete, False) if asks_for_gradient else (discrete,)
    return bool(method.competence(*arguments) != Competence.INCOMPATIBLE)
