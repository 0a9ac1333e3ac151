"""Cases by name."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ..common.names import unknown
from .case import Case
from .catalogue import ENTRIES
from .families import FAMILIES


def case(name: str, /, **arguments: Any) -> Case:
    """An embedded case by name, or a model on the caller's data.

    With data, nothing is taken from the embedded case. Without data, the arguments replace the
    embedded ones: `case("coin", alpha=0.5, beta=0.5)`.
    """
    if not isinstance(name, str) or name not in ENTRIES:
        raise unknown("case", name, ENTRIES)
    if not arguments:
        return _embedded(name)
    family = FAMILIES[ENTRIES[name].family]
    own_data = any(key in arguments for key in family.data)
    return family.case(name, arguments if own_data else ENTRIES[name].arguments() | arguments)


def as_case(value: Case | str) -> Case:
    return value if isinstance(value, Case) else case(value)


def read_draws(
    case: Case | str, paths: Any, *, rename: Mapping[str, str] | None = None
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
