"""Keep the state of other people's objects from passing between runs, or between chains."""

import copy
import sys
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

#: A longer list of plain values is taken for a history: it grows at its end, and its entries stay.
HISTORY = 64
#: Their objects are models and compiled code. They are large, and hold nothing of a chain's.
MACHINERY = ("exactzoo.", "pytensor.", "pymc.model.", "numba.", "jax.", "jaxlib.")
CONTAINERS = (list, tuple, dict, set, deque)


def fresh(options: dict[str, Any], seed: int) -> dict[str, Any]:
    """A copy for one run. Its generators are seeded anew, or each run would repeat their draws."""
    try:
        copied = copy.deepcopy(options)
    except Exception as error:
        raise ValueError(f"each run needs a copy of the options, which failed: {error}") from error
    Snapshot(copied).reseed(np.random.default_rng([seed, 3]))
    return copied


class Snapshot:
    """The attributes, containers and arrays that can be reached from `root`, as they are now.

    They are restored in place, so compiled functions and closures need no copies.
    """

    def __init__(self, root: Any) -> None:
        self._saved: list[tuple[Any, Any]] = []
        self._generators: list[np.random.Generator | np.random.RandomState] = []
        for part in _parts(root, set()):
            if isinstance(part, np.random.Generator | np.random.RandomState):
                self._generators.append(part)
            elif isinstance(part, list | dict | set | deque):
                self._saved.append((part, copy.copy(part)))
            elif isinstance(part, np.ndarray) and part.flags.writeable:
                self._saved.append((part, part.copy()))

    def restore(self) -> None:
        """Generators are not turned back."""
        for part, saved in self._saved:
            if isinstance(part, np.ndarray):
                part[...] = saved
            elif isinstance(part, dict | set):
                part.clear()
                part.update(saved)
            elif _is_longer_history(part, saved):
                del part[len(saved) :]
            else:
                part.clear()
                part.extend(saved)

    def reseed(self, rng: np.random.Generator) -> None:
        """Each generator, except NumPy's global one, which SciPy's distributions refer to."""
        numpys_own = getattr(np.random.random, "__self__", None)
        for generator in self._generators:
            seed = rng.integers(2**32, size=4)
            if isinstance(generator, np.random.Generator):
                bits = generator.bit_generator
                bits.state = type(bits)(seed).state
            elif generator is not numpys_own:
                generator.seed(seed)


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    if id(value) in seen:
        return
    seen.add(id(value))
    yield value
    if isinstance(value, dict):
        inside = list(value.values())
    elif isinstance(value, CONTAINERS):
        is_history = len(value) > HISTORY and not _has_state(next(iter(value)))
        inside = [] if is_history else list(value)
    else:
        inside = [vars(value)] if _has_state(value) else []
    for each in inside:
        yield from _parts(each, seen)


def _has_state(value: Any) -> bool:
    """Not classes, functions, modules, loggers or anything else of Python's own, nor machinery."""
    module = type(value).__module__
    pythons_own = module.partition(".")[0] in sys.stdlib_module_names and module != "types"
    foreign = isinstance(value, type) or pythons_own or module.startswith(MACHINERY)
    return hasattr(value, "__dict__") and not foreign


def _is_longer_history(now: Any, saved: Any) -> bool:
    grown = isinstance(now, list) and HISTORY < len(saved) <= len(now)
    return grown and now[len(saved) - 1] is saved[-1]
