"""Check samplers, kernels, draws and models against exact posteriors.

Names load on first use, so that listing the cases does not wait for SciPy or PyMC.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .catalogue import cases as cases
    from .checks.draws import check_draws as check_draws
    from .checks.kernel import check_kernel as check_kernel
    from .checks.model import check_model as check_model
    from .checks.sampler import check_sampler as check_sampler
    from .files.draws import read_draws as read_draws
    from .files.export import export as export
    from .files.results import load_results as load_results
    from .result import Result as Result
    from .result import Verdict as Verdict
    from .result import assert_passes as assert_passes
    from .samplers import sampler_names as sampler_names
    from .samplers.run import NotApplicable as NotApplicable
    from .samplers.run import Run as Run
    from .zoo import Case as Case
    from .zoo import case as case

_HOMES = {
    "Case": "zoo",
    "NotApplicable": "samplers.run",
    "Result": "result",
    "Run": "samplers.run",
    "Verdict": "result",
    "assert_passes": "result",
    "case": "zoo",
    "cases": "catalogue",
    "check_draws": "checks.draws",
    "check_kernel": "checks.kernel",
    "check_model": "checks.model",
    "check_sampler": "checks.sampler",
    "export": "files.export",
    "load_results": "files.results",
    "read_draws": "files.draws",
    "sampler_names": "samplers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
