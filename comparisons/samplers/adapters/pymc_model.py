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
from ..contract import NotApplicable, require_continuous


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
    """A method for discrete variables alone gets those that it takes. NUTS and Metropolis then
    move the rest."""
    discrete = model.discrete_value_vars
    taken = [value for value in discrete if _takes(method, model.values_to_rvs[value])]
    only_discrete = _takes(method, pm.Bernoulli.dist(0.5)) and not _takes(
        method, pm.Normal.dist(), True
    )
    if only_discrete and not taken:
        raise NotApplicable(f"{method.__name__} takes none of this case's variables.")
    if not only_discrete and len(taken) < len(discrete):
        require_continuous(case)
    own = taken if only_discrete else model.value_vars
    with model, quiet():
        step = method(own, **options)
        rest = [value for value in model.value_vars if value not in own]
        smooth = [value for value in rest if value not in discrete]
        whole = [value for value in rest if value in discrete]
        others = [kind(each) for kind, each in ((pm.NUTS, smooth), (pm.Metropolis, whole)) if each]
        return pm.CompoundStep([step, *others]) if others else step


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


def _takes(method: Any, rv: Any, has_grad: bool = False) -> bool:
    """PyMC lets a step's `competence` leave out its second argument."""
    asks_for_gradient = len(inspect.signature(method.competence).parameters) > 1
    arguments = (rv, has_grad) if asks_for_gradient else (rv,)
    return bool(method.competence(*arguments) != Competence.INCOMPATIBLE)
