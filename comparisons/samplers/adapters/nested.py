"""Nested samplers. Each chain is a whole run, which goes on until the library's own rule stops it.

Options go to the library's sampler or to its `run` method, whichever takes them.
"""

import importlib.metadata
import inspect
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...cases.case import Case
from ...common.quiet import quiet
from ...common.types import Array
from ..contract import NotApplicable, Run
from ..particles import Particles, as_run, require_prior_draws
from ..state import fresh

LOWEST = -1e300  # for a likelihood that has underflowed: these libraries refuse −∞ or NaN


class _Nested(ABC):
    package: str

    @abstractmethod
    def once(self, seed: int, options: dict[str, Any]) -> Particles: ...

    def prepare(self, case: Case, **options: Any) -> None:
        require_prior_draws(case)
        self.case, self.target, self.options = case, case.target, options

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        seeds = np.random.default_rng(seed).integers(2**31, size=chains).tolist()
        with quiet():
            runs = [self.once(each, fresh(self.options, each)) for each in seeds]
        library = f"{self.package} {importlib.metadata.version(self.package)}"
        return as_run(self.case, runs)._replace(library=library)

    def log_likelihood(self, x: Array) -> Array:
        return np.fmax(self.target.log_likelihood(x), LOWEST)


class Dynesty(_Nested):
    package = "dynesty"

    def once(self, seed: int, options: dict[str, Any]) -> Particles:
        from dynesty import NestedSampler

        for_run = _taken_by(NestedSampler.run_nested, options)
        sampler = NestedSampler(
            self.log_likelihood,
            self.target.from_unit_cube,
            self.target.dim,
            rstate=np.random.default_rng(seed),
            **options,
        )
        sampler.run_nested(**{"print_progress": False} | for_run)
        found = sampler.results
        return Particles(found.samples, found.logwt, found.logz[-1], found.logzerr[-1])


class UltraNest(_Nested):
    package = "ultranest"

    def once(self, seed: int, options: dict[str, Any]) -> Particles:
        from ultranest import ReactiveNestedSampler

        for_run = _taken_by(ReactiveNestedSampler.run, options)
        names = [f"x{i}" for i in range(self.target.dim)]
        with _global_seed(seed), _unlogged("ultranest"):
            sampler = ReactiveNestedSampler(
                names, self.log_likelihood, self.target.from_unit_cube, vectorized=True, **options
            )
            found = sampler.run(**{"show_status": False, "viz_callback": False} | for_run)
        weighted = found["weighted_samples"]
        log_weights = np.log(weighted["weights"])
        return Particles(weighted["points"], log_weights, found["logz"], found["logzerr"])


class Nautilus(_Nested):
    """It reports no error for its evidence."""

    package = "nautilus-sampler"

    def prepare(self, case: Case, **options: Any) -> None:
        if case.target.dim < 2:
            raise NotApplicable("nautilus needs at least two dimensions.")
        super().prepare(case, **options)

    def once(self, seed: int, options: dict[str, Any]) -> Particles:
        from nautilus import Sampler

        for_run = _taken_by(Sampler.run, options)
        sampler = Sampler(
            self.target.from_unit_cube,
            self.log_likelihood,
            n_dim=self.target.dim,
            vectorized=True,
            seed=seed,
            **options,
        )
        sampler.run(**for_run)
        x, log_weights, _ = sampler.posterior()
        return Particles(x, log_weights, sampler.log_z)


def _taken_by(method: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    """These are removed from `options`."""
    return {k: options.pop(k) for k in list(options) if k in inspect.signature(method).parameters}


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """UltraNest draws from NumPy's global generator, which is put back afterwards."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


@contextmanager
def _unlogged(name: str) -> Iterator[None]:
    """UltraNest gives its logger a handler that prints, unless it has one."""
    logger, handler = logging.getLogger(name), logging.NullHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
