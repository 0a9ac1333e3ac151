"""PyMC's samplers, through `pm.sample`, `pm.sample_smc` and `pm.fit`."""

import time
from typing import Any

import numpy as np
import pymc as pm
from pymc.backends.ndarray import NDArray
from pymc.step_methods.compound import Competence
from pymc.step_methods.hmc.quadpotential import QuadPotentialFull

from ...cases.case import Case
from ...common.quiet import quiet
from ...targets.with_pymc import has_drawable_prior
from ..contract import NotApplicable, Run, require_continuous, split_time


class _Chains:
    """Through `pm.sample`."""

    def settle(self, case: Case, tune: int, predictive: bool, **options: Any) -> None:
        self.case, self.tune, self.predictive, self.options = case, tune, predictive, options
        step = options.get("step")
        self.untuned = None if step is None else step.sampling_state

    def run(self, *, chains: int, draws: int, seed: int, **more: Any) -> Run:
        start, model, step = time.perf_counter(), _model(self.case), self.options.get("step")
        if step is not None:
            step.sampling_state = self.untuned
        plain = {"cores": 1, "progressbar": False, "compute_convergence_checks": False}
        with quiet():
            idata = pm.sample(
                draws,
                tune=self.tune,
                chains=chains,
                random_seed=seed,
                model=model,
                trace=self.case.once("pymc trace", lambda: _Trace(model=model)),
                discard_tuned_samples=False,
                **plain | self.options | more,
            )
        running = idata["posterior"].attrs["sampling_time"]
        run = split_time(idata, self.tune, running)
        run = run._replace(compile_seconds=time.perf_counter() - start - running)
        name = "NUTS" if step is None else type(getattr(step, "methods", [step])[0]).__name__
        return _finish(self.case, run, idata["posterior"], seed, self.predictive, name)


class Nuts(_Chains):
    def prepare(
        self, case: Case, *, tune: int = 1000, predictive: bool = True, **options: Any
    ) -> None:
        """Other options go to `pm.sample`. PyMC 6 would choose nutpie if it were not told."""
        require_continuous(case)
        self.settle(case, tune, predictive, nuts_sampler="pymc", **options)


class Step(_Chains):
    def __init__(self, method: Any) -> None:
        """`method` is a step class, or its name in PyMC."""
        self.method = getattr(pm, method) if isinstance(method, str) else method

    def prepare(
        self, case: Case, *, tune: int = 1000, predictive: bool = True, **options: Any
    ) -> None:
        """Other options go to the step class."""
        step = new_step(self.method, case, _model(case), **options)
        self.settle(case, tune, predictive, step=step)


class PreconditionedNuts(_Chains):
    """NUTS that starts inside the posterior with its covariance as the metric, so that the data's
    units and correlations cannot slow it down."""

    def prepare(
        self, case: Case, *, tune: int = 300, predictive: bool = True, **options: Any
    ) -> None:
        """Other options go to `pm.NUTS`."""
        require_continuous(case)
        cloud = case.target.unconstrain(case.exact.sample(max(1000, 20 * case.target.dim), 0))
        metric = QuadPotentialFull(np.atleast_2d(np.cov(cloud.T)))
        step = new_step(pm.NUTS, case, _model(case), potential=metric, **options)
        self.settle(case, tune, predictive, step=step, nuts_sampler="pymc")

    def run(self, *, chains: int, draws: int, seed: int, **more: Any) -> Run:
        target = self.case.target
        starts = target.split(target.unconstrain(self.case.exact.sample(chains, seed)))
        return super().run(chains=chains, draws=draws, seed=seed, initvals=starts)


class Smc:
    """Each chain is an independent population of `draws` particles."""

    def prepare(self, case: Case, *, predictive: bool = True, **options: Any) -> None:
        if not has_drawable_prior(_model(case)):
            raise NotApplicable(
                "SMC starts from prior draws, and PyMC cannot draw from this prior."
            )
        self.case, self.predictive = case, predictive
        self.options = {
            "cores": 1,
            "compute_convergence_checks": False,
            "progressbar": False,
        } | options

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        model, start = _model(self.case), time.perf_counter()
        with quiet():
            idata = pm.sample_smc(
                draws, chains=chains, random_seed=seed, model=model, **self.options
            )
        run = Run(idata, sampling_seconds=time.perf_counter() - start)
        return _finish(self.case, run, idata["posterior"], seed, self.predictive, "SMC")


class Advi:
    """A run is one fit of `n` steps. Its draws are independent, and are only cut into chains."""

    def __init__(self, method: str) -> None:
        self.method = method

    def prepare(
        self, case: Case, *, n: int = 30_000, predictive: bool = True, **options: Any
    ) -> None:
        require_continuous(case)
        self.case, self.n, self.predictive, self.options = case, n, predictive, options

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        start = time.perf_counter()
        with _model(self.case), quiet():
            fit = pm.fit(self.n, self.method, random_seed=seed, progressbar=False, **self.options)
            fitted = time.perf_counter()
            posterior = fit.sample(chains * draws, random_seed=seed + 1)["posterior"]
        values = {
            name: posterior[name].values.reshape(chains, draws, *posterior[name].shape[2:])
            for name in posterior.data_vars
        }
        run = Run(
            values, warmup_seconds=fitted - start, sampling_seconds=time.perf_counter() - fitted
        )
        return _finish(self.case, run, values, seed, self.predictive, self.method)


def new_step(method: Any, case: Case, model: pm.Model, **options: Any) -> Any:
    for value in model.discrete_value_vars:
        if (
            method._competence([value], [False])[0] == Competence.INCOMPATIBLE
            or "DE" in method.__name__
        ):
            require_continuous(case)
    with model, quiet():
        return method(model.value_vars, **options)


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


class _Trace(NDArray):  # type: ignore[misc]
    """PyMC copies this for each chain. The copies are empty, and share one compiled function."""

    def __copy__(self) -> NDArray:
        known = {"fn": self.fn, "var_shapes": self.var_shapes, "var_dtypes": self.var_dtypes}
        return NDArray(model=self.model, vars=self.vars, **known)


def _finish(case: Case, run: Run, posterior: Any, seed: int, predictive: bool, method: str) -> Run:
    ran = getattr(posterior, "attrs", {}).get("inference_library", "pymc")
    # The predictive's noise must not replay the sampler's own stream.
    fresh = int(np.random.default_rng([seed, 2]).integers(2**31))
    new = predict(case, posterior, fresh) if predictive and case.predictive else None
    return run._replace(predictive=new, library=f"{ran} {pm.__version__} {method}")
