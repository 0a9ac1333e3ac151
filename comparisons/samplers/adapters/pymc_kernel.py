"""PyMC's step methods as kernels."""

import copy
import inspect
from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods.arraystep import PopulationArrayStepShared
from pymc.step_methods.compound import CompoundStep

from ...cases.case import Case
from ...common.quiet import quiet
from ...common.types import Array
from ...targets.protocol import Kernel, Target
from ..contract import NotApplicable
from ..state import Snapshot
from ..transitions import ensembles
from .pymc_model import new_step

TUNE = 1000  # as in `pm.sample`
Point = dict[str, Array]


def frozen(step: Any, case: Case, rng: np.random.Generator) -> Kernel:
    """Tune a step class or instance on one chain, and freeze it. An instance is left as it was."""
    step = new_step(step, case, case.model()) if isinstance(step, type) else step
    if moves_a_population(step):
        raise NotApplicable("This step moves a whole population; check it with check_sampler.")
    starts = case.target.split(case.target.unconstrain(case.exact.sample(1, rng)))
    still_tunes = any(getattr(method, "tune", True) for method in _methods(step))
    as_given = Snapshot(step)
    try:
        as_given.reseed(rng)
        _warm_up([step], starts, rng.spawn(1), TUNE if still_tunes else 0)
        tuned = of_steps([step], case)
    finally:
        as_given.restore()

    def kernel(x: Array, target: Target, rng: np.random.Generator) -> Array:
        try:
            return tuned(x, target, rng)
        finally:
            as_given.restore()

    return kernel


def of_steps(steps: list[Any], case: Case) -> Kernel:
    """One tuned step, or one for each chain of a population. Every move finds them as they are."""
    population = _link(steps)
    tuned = Snapshot(steps)

    def kernel(x: Array, target: Target, rng: np.random.Generator) -> Array:
        points = case.target.split(np.asarray(x))
        moved = np.array(x, float)
        tuned.reseed(rng)
        with quiet():
            for rows in ensembles(len(points), len(steps)):
                tuned.restore()
                population[:] = points[rows]
                moved[rows] = case.target.join(_sweep(steps, population))
        return moved

    return kernel


def of_population(
    step: Any, case: Case, model: pm.Model, *, chains: int, tune: int, seed: int
) -> Kernel:
    """`pm.sample` tunes copies of a population's step, and drops them. This repeats its warm-up."""
    rngs, seeds = _streams(seed, chains)
    steps = [CompoundStep([copy.copy(method) for method in _methods(step)]) for _ in rngs]
    steps = steps if hasattr(step, "methods") else [each.methods[0] for each in steps]
    _warm_up(steps, [model.initial_point(each) for each in seeds], rngs, tune)
    return of_steps(steps, case)


def of_default_nuts(
    options: dict[str, Any], case: Case, model: pm.Model, *, chains: int, tune: int, seed: int
) -> Kernel:
    """`pm.sample` makes its own NUTS, and drops it. This repeats the first chain's warm-up."""
    rngs, seeds = _streams(seed, chains)
    with quiet():
        starts, step = pm.init_nuts(
            model=model, chains=chains, tune=tune, random_seed=seeds, **_for_init_nuts(options)
        )
    _warm_up([step], starts[:1], rngs[:1], tune)
    return of_steps([step], case)


def moves_a_population(step: Any) -> bool:
    return any(isinstance(method, PopulationArrayStepShared) for method in _methods(step))


def _methods(step: Any) -> list[Any]:
    if not hasattr(step, "methods"):
        return [step]
    return [method for part in step.methods for method in _methods(part)]


def _link(steps: list[Any]) -> list[Point]:
    """The list in which the steps look up each other's points."""
    population: list[Point] = [{} for _ in steps]
    for chain, step in enumerate(steps):
        for method in filter(moves_a_population, _methods(step)):
            method.link_population(population, chain)
    return population


def _sweep(steps: list[Any], population: list[Point]) -> list[Point]:
    """As in `pm.sample`, each chain sees the others where they were before any of them moved."""
    return [step.step(point)[0] for step, point in zip(steps, population, strict=True)]


def _warm_up(
    steps: list[Any], starts: list[Point], rngs: list[np.random.Generator], tune: int
) -> None:
    for step, rng in zip(steps, rngs, strict=True):
        if hasattr(step, "setup_chain"):  # PyMC 6
            step.setup_chain(rng, tune, 0)
        else:
            step.set_rng(rng)
    population = _link(steps)
    population[:] = starts
    with quiet():
        for _ in range(tune):
            population[:] = _sweep(steps, population)
    for step in steps:
        step.stop_tuning()


def _streams(seed: int, chains: int) -> tuple[list[np.random.Generator], list[int]]:
    """Each chain's generator and the seed of its start, as `pm.sample` derives them."""
    rngs = np.random.default_rng(seed).spawn(chains)
    return rngs, [int(rng.integers(2**30)) for rng in rngs]


def _for_init_nuts(options: dict[str, Any]) -> dict[str, Any]:
    """What `pm.sample` would pass on: some of its own parameters, and all that it does not know."""
    own = inspect.signature(pm.sample).parameters
    shared = ("init", "n_init", "jitter_max_retries", "initvals", "compile_kwargs")
    passed = {name: options.get(name, own[name].default) for name in shared}
    passed |= {name: value for name, value in options.items() if name not in own}
    if options.get("backend"):  # PyMC 6
        resolve = pm.pytensorf.resolve_backend_compile_kwargs
        passed["compile_kwargs"] = resolve(options["backend"], passed["compile_kwargs"])
    for_nuts = passed.pop("nuts", {})
    return for_nuts | passed | {"progressbar": False}
