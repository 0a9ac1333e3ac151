"""Which of a model's variables could stand for a case's, where the names or the shapes differ."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..common.types import Shape, Values
from .derived import flatten

MAX_PARTS = 4  # variables that may be joined into one
MAX_MATCHINGS = 48


@dataclass(frozen=True)
class Matching:
    #: For each of the case's variables, the model's that make it up, in order.
    parts: Mapping[str, tuple[str, ...]]
    #: The shapes of the case's variables, and of the model's.
    ours: Mapping[str, Shape]
    theirs: Mapping[str, Shape]

    @classmethod
    def same(cls, shapes: Mapping[str, Shape]) -> "Matching":
        return cls({name: (name,) for name in shapes}, shapes, shapes)

    @property
    def names(self) -> list[str]:
        """The model's."""
        return [name for parts in self.parts.values() for name in parts]

    @property
    def renames(self) -> bool:
        return any(parts != (name,) for name, parts in self.parts.items())

    def to_model(self, draws: Values) -> Values:
        found = {}
        for name, parts in self.parts.items():
            cuts = np.cumsum([_size(self.theirs[part]) for part in parts])[:-1]
            pieces = np.split(draws[name].reshape(len(draws[name]), -1), cuts, axis=1)
            for part, piece in zip(parts, pieces, strict=True):
                found[part] = piece.reshape(-1, *self.theirs[part])
        return found

    def to_case(self, draws: Values) -> Values:
        def joined(parts: tuple[str, ...]) -> np.ndarray:
            return flatten([draws[part] for part in parts])

        return {
            name: joined(parts).reshape(-1, *self.ours[name]) for name, parts in self.parts.items()
        }

    def __str__(self) -> str:
        """What is not as the case has it, such as "mu as theta". Empty if all is."""
        said = []
        for name, parts in self.parts.items():
            if parts != (name,):
                said.append(
                    f"{parts[0] if len(parts) == 1 else '[' + ', '.join(parts) + ']'} as {name}"
                )
            elif self.theirs[name] != self.ours[name]:
                said.append(f"{name}, of shape {self.theirs[name]}, as of shape {self.ours[name]}")
        return " and ".join(said)


def matchings(ours: Mapping[str, Shape], theirs: Mapping[str, Shape]) -> list[Matching]:
    """All that fit by size, in the model's order. A name that fits is taken to be meant."""
    meant = {
        name for name in ours if name in theirs and _squeezed(theirs[name]) == _squeezed(ours[name])
    }

    def assign(left: list[str], unused: list[str]) -> Iterator[dict[str, tuple[str, ...]]]:
        if not left:
            yield {}
            return
        name, *rest = left
        for parts in [(name,)] if name in meant else _ways(ours[name], unused, theirs):
            for others in assign(rest, [each for each in unused if each not in parts]):
                yield {name: parts} | others

    found = assign(list(ours), [name for name in theirs if name not in meant])
    return [Matching(parts, ours, theirs) for parts in itertools.islice(found, MAX_MATCHINGS)]


def _ways(
    shape: Shape, unused: list[str], theirs: Mapping[str, Shape]
) -> Iterator[tuple[str, ...]]:
    yield from ((name,) for name in unused if _squeezed(theirs[name]) == _squeezed(shape))
    smaller = [
        name
        for name in unused
        if len(_squeezed(theirs[name])) <= 1 and _size(theirs[name]) < _size(shape)
    ]
    for count in range(2, len(smaller) + 1) if len(shape) == 1 else []:
        # More parts than this are joined only all together, and in the model's own order.
        orders = (
            itertools.permutations(smaller, count)
            if count <= MAX_PARTS
            else [tuple(smaller)] * (count == len(smaller))
        )
        yield from (
            parts for parts in orders if sum(_size(theirs[name]) for name in parts) == shape[0]
        )


def _size(shape: Shape) -> int:
    return int(np.prod(shape))


def _squeezed(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)
