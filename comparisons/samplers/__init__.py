"""Samplers by name. An adapter's module, and its library, load only when it is asked for."""

import importlib.util
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..names import load, unknown
from .gallery import FAULTS
from .run import Sampler


class Adapter(NamedTuple):
    #: "module:function" in this package, and any first argument to bind.
    home: str
    summary: str
    bound: tuple[Any, ...] = ()
    #: The optional dependency, which is also the name of its extra.
    extra: str | None = None
    #: The default number of chains, from the number of dimensions.
    chains: Callable[[int], int] = lambda dim: 4


def _population(dim: int) -> int:
    return max(16, 4 * dim)


def _step(name: str, summary: str, **more: Any) -> Adapter:
    return Adapter("with_pymc:step_method", summary, (name,), **more)


ADAPTERS = {
    "pymc-nuts": Adapter("with_pymc:nuts", "PyMC's own NUTS"),
    "pymc-nuts-preconditioned": Adapter(
        "with_pymc:preconditioned_nuts",
        "The same, given the exact covariance; for data in any units",
    ),
    "pymc-hmc": _step("HamiltonianMC", "PyMC's HamiltonianMC"),
    "pymc-metropolis": _step("Metropolis", "PyMC's Metropolis; takes discrete variables"),
    "pymc-slice": _step("Slice", "PyMC's Slice"),
    "pymc-demetropolis": _step("DEMetropolis", "PyMC's DEMetropolis", chains=_population),
    "pymc-demetropolisz": _step("DEMetropolisZ", "PyMC's DEMetropolisZ"),
    "pymc-smc": Adapter("with_pymc:smc", "PyMC's sequential Monte Carlo"),
    "pymc-advi": Adapter("with_pymc:advi", "PyMC's mean-field ADVI", ("advi",)),
    "pymc-fullrank-advi": Adapter("with_pymc:advi", "PyMC's full-rank ADVI", ("fullrank_advi",)),
    "nutpie": Adapter("with_nutpie:nuts", "nutpie's NUTS", extra="nutpie"),
    "numpyro-nuts": Adapter("with_numpyro:nuts", "NumPyro's NUTS", extra="numpyro"),
    "blackjax-nuts": Adapter("with_blackjax:nuts", "BlackJAX's NUTS", extra="blackjax"),
    "blackjax-mclmc": Adapter(
        "with_blackjax:mclmc", "BlackJAX's unadjusted MCLMC", extra="blackjax"
    ),
    "emcee": Adapter(
        "with_emcee:ensemble", "emcee; `moves` picks the move", extra="emcee", chains=_population
    ),
    "exact": Adapter("exact:draws", "Independent exact draws: the control"),
}
GALLERY = {
    f"{prefix}-{name}": Adapter(
        "gallery.driver:sample", summary, (name, size), chains=lambda dim: 16
    )
    for name, fault in FAULTS.items()
    for prefix, size, summary in (
        ("faulty", fault.size, fault.summary),
        ("correct", 0.0, f"The same algorithm as faulty-{name}, without the fault"),
    )
}


def sampler_names(*, installed: bool = False, gallery: bool = False) -> list[str]:
    """The named samplers: optionally only those that can run here, or with the faulty ones."""
    adapters = ADAPTERS | (GALLERY if gallery else {})
    return [name for name, adapter in adapters.items() if not (installed and _missing(adapter))]


def lookup(name: str) -> Adapter:
    """Raises for a name that is mistyped or not installed. It imports nothing."""
    adapter = (ADAPTERS | GALLERY).get(name)
    if adapter is None:
        raise unknown("sampler", name, ADAPTERS | GALLERY)
    if _missing(adapter):
        raise ValueError(
            f"{name} needs the {adapter.extra} package. "
            f"Install it with `pip install {adapter.extra}`, "
            f'or with `pip install ".[{adapter.extra}]"` in a clone of exactzoo.'
        )
    return adapter


def resolve(sampler: Any, options: dict[str, Any]) -> Sampler:
    """From a name, a "module:function", a PyMC step class or a callable."""
    if isinstance(sampler, str) and ":" not in sampler:
        adapter = lookup(sampler)
        function = partial(load(f"{__name__}.{adapter.home}"), *adapter.bound)
        return Sampler(
            sampler,
            function,
            _with_defaults(sampler, function, options),
            (adapter.extra,) if adapter.extra else (),
            lambda case: adapter.chains(len(case.exact.coordinates)),
        )
    name = sampler if isinstance(sampler, str) else name_of(sampler)
    function = load(sampler) if isinstance(sampler, str) else sampler
    if isinstance(function, type) and hasattr(function, "stats_dtypes_shapes"):
        function = partial(load(f"{__name__}.with_pymc:step_method"), function)
        return Sampler(name, function, _with_defaults(name, function, options))
    if not callable(function):
        raise ValueError(
            f"sampler must be a name, a PyMC step class or a callable, but it is {name}"
        )
    _with_defaults(name, function, options)
    return Sampler(name, function, options)


def name_of(function: Any) -> str:
    function = function.func if isinstance(function, partial) else function
    return getattr(function, "__name__", type(function).__name__)


def _missing(adapter: Adapter) -> bool:
    return adapter.extra is not None and importlib.util.find_spec(adapter.extra) is None


def _with_defaults(
    name: str, function: Callable[..., Any], options: dict[str, Any]
) -> dict[str, Any]:
    """The options, and the defaults of those that were not given."""
    try:
        call = inspect.signature(function).bind(None, chains=0, draws=0, seed=0, **options)
    except TypeError as error:
        form = "(case, *, chains, draws, seed" + "".join(f", {key}" for key in options) + ")"
        raise ValueError(f"{name} cannot be called as {form}: {error}") from None
    parameters = call.signature.parameters.values()
    return {
        p.name: p.default for p in parameters if p.default is not p.empty and p.default is not None
    } | options
