"""Cases by name."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from ..common.names import unknown
from .case import Case
from .catalogue import ENTRIES
from .families import FAMILIES
from .model_files import load_model, model_file

if TYPE_CHECKING:
    from pymc import Model

#: Whatever a check takes for a case.
CaseLike: TypeAlias = "Case | str | Model"


def case(name: "str | Model", /, **arguments: Any) -> Case:
    """An embedded case by name, a family on the caller's data, or a `pm.Model`, solved exactly.

    With data, nothing is taken from the embedded case. Without data, the arguments replace the
    embedded ones: `case("coin", alpha=0.5, beta=0.5)`. A model that cannot be solved raises
    `Unsolvable`, which is a `ValueError`.
    """
    if hasattr(name, "free_RVs") or model_file(name):
        from .solving.solve import solve

        if arguments:
            raise ValueError(f"a pm.Model takes no arguments, but got {', '.join(arguments)}")
        return solve(load_model(name), name) if isinstance(name, str) else solve(name)
    if not isinstance(name, str) or name not in ENTRIES:
        raise unknown("case", name, ENTRIES)
    if not arguments:
        return _embedded(name)
    family = FAMILIES[ENTRIES[name].family]
    own_data = any(key in arguments for key in family.data)
    return family.case(name, arguments if own_data else ENTRIES[name].arguments() | arguments)


def as_case(value: CaseLike) -> Case:
    return value if isinstance(value, Case) else case(value)


def read_draws(
    case: CaseLike, paths: Any, *, rename: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The case's variables from one file or several, whose chains are put side by side.

    `rename` maps names in the files to names in the case. The result goes to `check_draws`.
    It has the variables under "posterior", any `diverging` and `log_weights` under
    "sample_stats", and the names of any other columns under "unused".
    """
    from ..draws.from_files import read_files  # pandas is slow to load

    return read_files(as_case(case).expected, paths, rename or {}).as_groups()


@cache
def _embedded(name: str) -> Case:
    return FAMILIES[ENTRIES[name].family].case(name, ENTRIES[name].arguments())
