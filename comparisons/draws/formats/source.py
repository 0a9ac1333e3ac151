"""Named columns, read only when they are wanted, and the `Draws` that they hold."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...common.types import Array
from .. import weights
from ..from_memory import DIVERGING, as_draws
from ..record import NEW, Draws, Expected

#: Each gives a `(chain, draw, ...)` array.
Columns = dict[str, Callable[[], Array]]

#: w[1], w[a, b], w(1), w.1, w.1. and w_1. The last form, w1, is used only if no other is.
_ELEMENT = re.compile(r"(.+?)(?:\[(.+)\]|\(([\d, ]+)\)|((?:[._]+\d+)+)\.?)|(.*[^\d._])(\d+)")
MAX_FILLING = 16  # times the draws. Chains that need more to be of one length are no real chains
SHOWN = 8  # names in a message


@dataclass(frozen=True)
class Source:
    columns: Columns
    #: Of each chain, by its label, where they are not all the same. The rest is filled out.
    lengths: Mapping[str, int] = field(default_factory=dict)

    def draws(self, expected: Expected, rename: Mapping[str, str]) -> Draws:
        theirs = {ours: name for name, ours in rename.items()}
        found = {name: self._find(theirs.get(name, name)) for name in expected.shapes}
        new = theirs.get(NEW, NEW)
        if expected.read_predictions and (NEW in theirs or self._matches(new)):
            found[NEW] = self._find(new)
        used = {header for name in found.values() for header in self._variables[name]}
        renamed = {self._find(name): ours for name, ours in rename.items()}
        others = {renamed.get(h, h): h for h in self.columns if h not in used}
        for name, ours in renamed.items():
            if ours not in found and others.get(ours) != name:
                raise ValueError(f"{name} cannot be renamed to {ours}: it must be one column")
        stats = [name for name in others if name in DIVERGING]
        stats += filter(None, [weights.name_among(others)])

        draws = as_draws(
            expected,
            {
                "posterior": {
                    ours: self._read(name, expected.coords.get(ours, ()))
                    for ours, name in found.items()
                },
                "sample_stats": {name: self._filled(name, others[name]) for name in stats},
            },
        )
        if self.lengths and draws.log_weights is None:
            raise unequal(self.lengths)
        used |= {others[name] for name in stats}
        return replace(draws, unused=(*self._names_but(used), *draws.unused))

    @cached_property
    def _variables(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """For each name that could be asked for: its columns, and the index of each."""
        marked: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        numbered: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for header in self.columns:
            marked[header][header] = ()
            if not (match := _ELEMENT.fullmatch(header)):
                continue
            name, *index = filter(None, match.groups())
            labels = re.findall(r"\d+", index[0]) if match[4] else index[0].split(",")
            (numbered if match[5] else marked)[name.strip()][header] = tuple(map(str.strip, labels))
        return numbered | marked

    def _matches(self, name: str) -> list[str]:
        alike = [k for k in self._variables if k.casefold() == name.casefold()]
        return [name] if name in alike else alike

    def _find(self, name: str) -> str:
        if len(found := self._matches(name)) != 1:
            held = [k for k in self._names_but(set()) if not k.endswith("__")]
            raise ValueError(
                f"there is no variable {name!r}; it has {', '.join(held[:20]) or 'none'}. "
                "If it goes by another name, use --rename THEIRS=OURS"
            )
        return found[0]

    def _names_but(self, used: set[str]) -> list[str]:
        """The elements of a variable go by its name."""
        whole = {
            header: name
            for name, headers in self._variables.items()
            if (len(headers) > 1 or name == NEW) and used.isdisjoint(headers)
            for header in headers
        }
        return list(dict.fromkeys(whole.get(h, h) for h in self.columns if h not in used))

    def _read(self, name: str, coords: Sequence[Sequence[str]]) -> Array:
        headers, labels = zip(*self._variables[name].items(), strict=True)
        listed = ", ".join(headers[:SHOWN])
        if labels == ((),):
            return self.columns[name]()
        if len(set(labels)) < len(labels) or len(set(map(len, labels))) > 1:
            raise ValueError(f"the columns of {name} repeat or clash: {listed}")
        places = _places(labels, coords)
        shape = tuple(places.max(0) + 1)
        if np.prod(shape, dtype=float) != len(headers):
            raise ValueError(f"some columns of {name} are missing; it has {listed}")
        values = np.empty(0)
        for header, place in zip(headers, places, strict=True):
            column = self.columns[header]()
            values = values if values.size else np.empty((*column.shape, *shape))
            if column.shape != values.shape[: column.ndim]:
                raise ValueError(f"the elements of {name} differ in their numbers of draws")
            values[(..., *place)] = column
        return values

    def _filled(self, name: str, header: str) -> Array:
        """What fills out a shorter chain has no weight, and has not diverged."""
        values = self.columns[header]()
        if not self.lengths:
            return values
        filling = np.arange(values.shape[1]) >= np.c_[list(self.lengths.values())]
        return np.where(filling, -np.inf if weights.are_logs(name) else 0, values)


def unequal(lengths: Mapping[str, int]) -> ValueError:
    found = ", ".join(f"{label}: {n}" for label, n in list(lengths.items())[:SHOWN])
    remedy = "If none is cut short, as with nested runs, add a column `weight` of ones"
    return ValueError(f"the chains have unequal numbers of draws ({found}). {remedy}")


def _places(labels: tuple[tuple[str, ...], ...], coords: Sequence[Sequence[str]]) -> Array:
    """`(element, axis)`. The model's own labels go in its order. Otherwise numbers count from 0 if
    any is 0, and words go in their own order."""
    axes: Sequence[Sequence[str]] = list(zip(*labels, strict=True))
    if list(map(set, axes)) == list(map(set, coords)):
        axes = coords
    elif all(label.isdecimal() and len(label) < 10 for index in labels for label in index):
        numbers = np.array(labels, int)
        return numbers - min(numbers.min(), 1)
    orders = [{word: place for place, word in enumerate(dict.fromkeys(axis))} for axis in axes]
    return np.array([list(map(dict.__getitem__, orders, index)) for index in labels])
