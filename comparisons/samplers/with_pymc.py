"""PyMC's samplers, through `pm.sample`, `pm.sample_smc` and `pm.fit`."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pymc as pm
from pymc.backends.ndarray import NDArray
from pymc.step_methods.compound import Competence
from pymc.step_methods.hmc.quadpotential import QuadPotentialFull

from ..zoo import Case
from .run import NotApplicable, Run, require_continuous, split_time


def nuts(
    case: Case,
    *,
    chains: int,
    draws: int,
    seed: int,
    tune: int = 1000,
    predictive: bool = True,
    **options: Any,
) -> Run:
    """Other options go to `pm.sample`. PyMC 6 would choose nutpie if it were not told otherwise."""
    require_continuous(case)
    return _sample(case, chains, draws, seed, tune, predictive, nuts_sampler="pymc", **options)


def step_method(
    method: Any,
    case: Case,
    *,
    chains: int,
    draws: int,
    seed: int,
    tune: int = 1000,
    predictive: bool = True,
    **options: Any,
) -> Run:
    """`method` is a step class, or its name in PyMC. Other options go to that class."""
    method = getattr(pm, method) if isinstance(method, str) else method
    start = time.perf_counter()
    step = _untuned(
        case, (method, repr(options)), lambda: new_step(method, case, _model(case), **options)
    )
    return _sample(case, chains, draws, seed, tune, predictive, start, step=step)


def preconditioned_nuts(
    case: Case,
    *,
    chains: int,
    draws: int,
    seed: int,
    tune: int = 300,
    predictive: bool = True,
    **options: Any,
) -> Run:
    """NUTS that starts inside the posterior with its covariance as the metric, so that the data's
    units and correlations cannot slow it down. Other options go to `pm.NUTS`."""
    require_continuous(case)
    start, target = time.perf_counter(), case.target

    def build() -> Any:
        cloud = target.unconstrain(case.exact.sample(max(1000, 20 * target.dim), 0))
        metric = QuadPotentialFull(np.atleast_2d(np.cov(cloud.T)))
        return new_step(pm.NUTS, case, _model(case), potential=metric, **options)

    step = _untuned(case, (preconditioned_nuts, repr(options)), build)
    starts = target.split(target.unconstrain(case.exact.sample(chains, seed)))
    how = {"step": step, "initvals": starts, "nuts_sampler": "pymc"}
    return _sample(case, chains, draws, seed, tune, predictive, start, **how)


def new_step(method: Any, case: Case, model: pm.Model, **options: Any) -> Any:
    for value in model.discrete_value_vars:
        if (
            method._competence([value], [False])[0] == Competence.INCOMPATIBLE
            or "DE" in method.__name__
        ):
            require_continuous(case)
    with model, quiet():
        return method(model.value_vars, **options)


def smc(
    case: Case, *, chains: int, draws: int, seed: int, predictive: bool = True, **options: Any
) -> Run:
    """Each chain is an independent population of `draws` particles."""
    model, start = _model(case), time.perf_counter()
    if model.potentials or any(isinstance(rv.owner.op, pm.Flat) for rv in model.free_RVs):
        raise NotApplicable("SMC starts from prior draws, and PyMC cannot draw from this prior.")
    with quiet():
        options = {"cores": 1, "compute_convergence_checks": False, "progressbar": False} | options
        idata = pm.sample_smc(draws, chains=chains, random_seed=seed, model=model, **options)
    run = Run(idata, sampling_seconds=time.perf_counter() - start)
    return _finish(case, run, idata["posterior"], seed, predictive, "SMC")


def advi(
    method: str,
    case: Case,
    *,
    chains: int,
    draws: int,
    seed: int,
    n: int = 30_000,
    predictive: bool = True,
    **options: Any,
) -> Run:
    """One fit of `n` steps. Its draws are independent, and are only cut into chains."""
    require_continuous(case)
    model, start = _model(case), time.perf_counter()
    with model, quiet():
        fit = pm.fit(n, method=method, random_seed=seed, progressbar=False, **options)
        fitted = time.perf_counter()
        posterior = fit.sample(chains * draws, random_seed=seed + 1)["posterior"]
    values = {
        name: posterior[name].values.reshape(chains, draws, *posterior[name].shape[2:])
        for name in posterior.data_vars
    }
    run = Run(values, warmup_seconds=fitted - start, sampling_seconds=time.perf_counter() - fitted)
    return _finish(case, run, values, seed, predictive, method)


def predict(case: Case, posterior: Any, seed: int) -> Any:
    """New observations from `pm.sample_posterior_predictive`, one for each draw."""
    import xarray as xr

    model, name = case.once("pymc predictive", case.predictive_model)
    # Without the model's own dims and coordinates, PyMC 5 would redraw a variable from its prior.
    held = {
        rv.name: (
            ("chain", "draw", *model.named_vars_to_dims.get(rv.name, ())),
            np.asarray(posterior[rv.name]),
        )
        for rv in _model(case).free_RVs
    }
    coords = {dim: list(labels) for dim, labels in model.coords.items() if labels is not None}
    dataset = xr.Dataset(held, coords)
    dataset = dataset.assign_coords({dim: range(dataset.sizes[dim]) for dim in ("chain", "draw")})
    with quiet():
        found = pm.sample_posterior_predictive(
            dataset,
            model,
            var_names=[name],
            random_seed=seed,
            progressbar=False,
            return_inferencedata=False,
        )[name]
    return found.reshape(*found.shape[:2], -1)


@contextmanager
def quiet() -> Iterator[None]:
    """The result reports divergences and diagnostics, so PyMC's notices would repeat them."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(level)


def _model(case: Case) -> pm.Model:
    def build() -> pm.Model:
        # `pm.sample` asks for this function on every call. Answer with the one already compiled.
        model = case.model()
        compile_logp = model.logp_dlogp_function
        model.logp_dlogp_function = lambda *args, **kwargs: case.once(
            (
                "pymc logp",
                repr(args),
                repr({k: v for k, v in kwargs.items() if k != "initial_point"}),
            ),
            lambda: compile_logp(*args, **kwargs),
        )
        return model

    return case.once("pymc model", build)


def _untuned(case: Case, key: object, build: Callable[[], Any]) -> Any:
    """A step that is compiled once, and put back in its first state for every run."""
    step = case.once(key, build)
    step.sampling_state = case.once((key, "state"), lambda: step.sampling_state)
    return step


class _Trace(NDArray):  # type: ignore[misc]
    """PyMC copies this for each chain. The copies are empty, and share one compiled function."""

    def __copy__(self) -> NDArray:
        known = {"fn": self.fn, "var_shapes": self.var_shapes, "var_dtypes": self.var_dtypes}
        return NDArray(model=self.model, vars=self.vars, **known)


def _sample(
    case: Case,
    chains: int,
    draws: int,
    seed: int,
    tune: int,
    predictive: bool,
    start: float | None = None,
    **options: Any,
) -> Run:
    start, model = start or time.perf_counter(), _model(case)
    with quiet():
        idata = pm.sample(
            draws,
            tune=tune,
            chains=chains,
            random_seed=seed,
            model=model,
            trace=case.once("pymc trace", lambda: _Trace(model=model)),
            discard_tuned_samples=False,
            **{"cores": 1, "progressbar": False, "compute_convergence_checks": False} | options,
        )
    running = idata["posterior"].attrs["sampling_time"]
    run = split_time(idata, tune, running)._replace(
        compile_seconds=time.perf_counter() - start - running
    )
    step = options.get("step")
    name = "NUTS" if step is None else type(getattr(step, "methods", [step])[0]).__name__
    return _finish(case, run, idata["posterior"], seed, predictive, name)


def _finish(case: Case, run: Run, posterior: Any, seed: int, predictive: bool, method: str) -> Run:
    ran = getattr(posterior, "attrs", {}).get("inference_library", "pymc")
    # The predictive's noise must not replay the sampler's own stream.
    fresh = int(np.random.default_rng([seed, 2]).integers(2**31))
    new = predict(case, posterior, fresh) if predictive and case.predictive else None
    return run._replace(predictive=new, library=f"{ran} {pm.__version__} {method}")
