"""A PyMC step method as a kernel for `check_kernel`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymc.step_methods.arraystep import PopulationArrayStepShared

from ...cases.case import Case
from ...common.quiet import quiet
from ...common.types import Array
from ..contract import NotApplicable
from .with_pymc import new_step

TUNE = 1000


def frozen(step: Any, case: Case, rng: np.random.Generator) -> Callable[..., Array]:
    """Tune a step class or instance on one chain, and then stop its tuning for good."""
    target = case.target
    step = new_step(step, case, target.model) if isinstance(step, type) else step
    methods = getattr(step, "methods", [step])
    if any(isinstance(method, PopulationArrayStepShared) for method in methods):
        raise NotApplicable("This step moves a whole population; check it with check_sampler.")
    if hasattr(step, "setup_chain"):  # PyMC 6
        step.setup_chain(rng.spawn(1)[0], TUNE, 0)
    else:
        step.set_rng(rng.spawn(1)[0])
    (point,) = target.split(target.unconstrain(case.exact.sample(1, rng)))
    with quiet():
        for _ in range(TUNE if any(getattr(method, "tune", True) for method in methods) else 0):
            point, _ = step.step(point)
    step.stop_tuning()

    def kernel(x: Array, *_: Any) -> Array:
        with quiet():
            return target.join([step.step(point)[0] for point in target.split(x)])

    return kernel
