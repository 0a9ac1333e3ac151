"""Samplers by name. An adapter's module, and its library, load only when it is asked for."""

import importlib.util
import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..common.names import load, unknown
from .gallery import FAULTS

if TYPE_CHECKING:
    from .contract import Adapter

CHAINS = 4


class Named(NamedTuple):
    #: "module:Class" of its adapter in this package. The class is made with `bound`.
    home: str
    summary: str
    bound: tuple[Any, ...] = ()
    #: The optional dependency, which is also the name of its extra.
    extra: str | None = None
    #: The default number of chains, from the number of dimensions.
    chains: Callable[[int], int] = lambda dim: CHAINS

    @property
    def package(self) -> str | None:
        """The extra's name on PyPI."""
        return "nautilus-sampler" if self.extra == "nautilus" else self.extra


class Sampler(NamedTuple):
    """Whatever the user called a sampler, ready for one check."""

    name: str
    adapter: "Adapter"
    options: dict[str, Any]
    packages: tuple[str, ...] = ()
    chains: Callable[[int], int] = lambda dim: CHAINS


def _population(dim: int) -> int:
    return max(16, 4 * dim)


def _whole_runs(home: str, summary: str, extra: str) -> Named:
    return Named(f"adapters.{home}", summary, extra=extra, chains=lambda dim: 1)


def _step(name: str, summary: str, **more: Any) -> Named:
    return Named("adapters.with_pymc:Step", summary, (name,), **more)


NAMED = {
    "pymc-nuts": Named("adapters.with_pymc:Nuts", "PyMC's own NUTS"),
    "pymc-nuts-preconditioned": Named(
        "adapters.with_pymc:PreconditionedNuts",
        "The same, given the exact covariance; for data in any units",
    ),
    "pymc-hmc": _step("HamiltonianMC", "PyMC's HamiltonianMC"),
    "pymc-metropolis": _step("Metropolis", "PyMC's Metropolis; takes discrete variables"),
    "pymc-slice": _step("Slice", "PyMC's Slice"),
    "pymc-demetropolis": _step("DEMetropolis", "PyMC's DEMetropolis", chains=_population),
    "pymc-demetropolisz": _step("DEMetropolisZ", "PyMC's DEMetropolisZ"),
    "pymc-smc": Named("adapters.with_pymc:Smc", "PyMC's sequential Monte Carlo"),
    "pymc-advi": Named("adapters.with_pymc:Advi", "PyMC's mean-field ADVI", ("advi",)),
    "pymc-fullrank-advi": Named(
        "adapters.with_pymc:Advi", "PyMC's full-rank ADVI", ("fullrank_advi",)
    ),
    "nutpie": Named("adapters.with_nutpie:Nuts", "nutpie's NUTS", extra="nutpie"),
    "numpyro-nuts": Named("adapters.with_numpyro:Nuts", "NumPyro's NUTS", extra="numpyro"),
    "blackjax-nuts": Named("adapters.with_blackjax:Nuts", "BlackJAX's NUTS", extra="blackjax"),
    "blackjax-mclmc": Named(
        "adapters.with_blackjax:Mclmc", "BlackJAX's unadjusted MCLMC", extra="blackjax"
    ),
    "emcee": Named(
        "adapters.with_emcee:Ensemble",
        "emcee; `moves` picks the move",
        extra="emcee",
        chains=_population,
    ),
    "blackjax-smc": _whole_runs("with_blackjax_smc:Smc", "BlackJAX's tempered SMC", "blackjax"),
    "dynesty": _whole_runs("nested:Dynesty", "dynesty's static nested sampler", "dynesty"),
    "ultranest": _whole_runs("nested:UltraNest", "UltraNest's nested sampler", "ultranest"),
    "nautilus": _whole_runs("nested:Nautilus", "nautilus's importance nested sampler", "nautilus"),
    "exact": Named("adapters.exact:Exact", "Independent exact draws: the control"),
}
GALLERY = {
    f"{prefix}-{name}": Named(fault.driver, summary, (name, size), chains=lambda dim: 16)
    for name, fault in FAULTS.items()
    for prefix, size, summary in (
        ("faulty", fault.size, fault.summary),
        ("correct", 0.0, f"The same algorithm as faulty-{name}, without the fault"),
    )
}


def sampler_names(*, installed: bool = False, gallery: bool = False) -> list[str]:
    """The named samplers: optionally only those that can run here, or with the faulty ones."""
    adapters = NAMED | (GALLERY if gallery else {})
    return [name for name, adapter in adapters.items() if not (installed and _missing(adapter))]


def lookup(name: str) -> Named:
    """Raises for a name that is mistyped or not installed. It imports nothing."""
    adapter = (NAMED | GALLERY).get(name)
    if adapter is None:
        raise unknown("sampler", name, NAMED | GALLERY)
    if _missing(adapter):
        raise ValueError(
            f"{name} needs the {adapter.extra} package. "
            f"Install it with `pip install {adapter.package}`, "
            f'or with `pip install ".[{adapter.extra}]"` in a clone of exactzoo.'
        )
    return adapter


def resolve(sampler: Any, options: dict[str, Any]) -> Sampler:
    """From a name, a "module:function", a PyMC step class or a callable."""
    if isinstance(sampler, str) and ":" not in sampler:
        named = lookup(sampler)
        adapter = _adapter(named.home, *named.bound)
        options = _defaults(sampler, adapter.prepare, options) | options
        packages = (named.package,) if named.package else ()
        return Sampler(sampler, adapter, options, packages, named.chains)
    name = sampler if isinstance(sampler, str) else name_of(sampler)
    function = load(sampler) if isinstance(sampler, str) else sampler
    if isinstance(function, type) and hasattr(function, "stats_dtypes_shapes"):
        adapter = _adapter("adapters.with_pymc:Step", function)
        return Sampler(name, adapter, _defaults(name, adapter.prepare, options) | options)
    if not callable(function):
        raise ValueError(
            f"sampler must be a name, a PyMC step class or a callable, but it is {name}"
        )
    _defaults(name, function, {"chains": 0, "draws": 0, "seed": 0} | options)
    return Sampler(name, _adapter("adapters.function:Function", function), options)


def name_of(function: Any) -> str:
    function = function.func if isinstance(function, partial) else function
    return getattr(function, "__name__", type(function).__name__)


def _missing(adapter: Named) -> bool:
    return adapter.extra is not None and importlib.util.find_spec(adapter.extra) is None


def _adapter(home: str, *bound: Any) -> "Adapter":
    return load(f"{__package__}.{home}")(*bound)


def _defaults(name: str, function: Callable[..., Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """The function's own defaults. Raises if it cannot take a case and these keywords."""
    signature = inspect.signature(function)
    try:
        signature.bind(None, **keywords)
    except TypeError as error:
        form = ", ".join(["case", "*", *keywords])
        raise ValueError(f"{name} cannot be called as ({form}): {error}") from None
    defaults = {
        p.name: p.default for p in signature.parameters.values() if p.default is not p.empty
    }
    return {key: value for key, value in defaults.items() if value is not None}
