"""What a set of draws is. Every source becomes a `Draws` at the edge."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..common.types import Array, Shape, Values
from .precision import Precision, precision_of

#: The name of the predictive's draws.
NEW = "y_new"


class Expected(NamedTuple):
    """What a reader is to look for."""

    shapes: Mapping[str, Shape]
    #: Checks the shape of new observations. None where there are no new inputs.
    read_predictions: Callable[[Array], Array] | None


@dataclass(frozen=True, eq=False)
class Draws(Mapping[str, Values]):
    """Values by name, each `(chain, draw, ...)`, and what is known about them.

    It can also be read as ArviZ's groups are: `draws["posterior"]["w"]`.
    """

    parameters: Values
    #: `(chain, draw, new input)`, each row made from the matching draw.
    predictions: Array | None = None
    #: Independent particles, and not chains in time order.
    particles: bool = False
    #: The chains depend on each other, as an ensemble's walkers do.
    coupled: bool = False
    diverging: Array | None = None
    #: What made them.
    library: str | None = None

    def __post_init__(self) -> None:
        sizes = {name: x.shape[:2] for name, x in self.named.items()}
        if len(set(sizes.values())) > 1:
            raise ValueError(f"the variables differ in their numbers of (chains, draws): {sizes}")
        if 0 in self.shape:
            raise ValueError(f"there are no draws: (chains, draws) are {sizes}")

    @property
    def named(self) -> Values:
        """The parameters, and then any predictions."""
        return self.parameters | ({} if self.predictions is None else {NEW: self.predictions})

    @property
    def shape(self) -> Shape:
        """The numbers of chains, and of draws in each."""
        return next(iter(self.parameters.values())).shape[:2]

    @property
    def size(self) -> int:
        """The number of draws in all chains."""
        return self.shape[0] * self.shape[1]

    @property
    def divergences(self) -> int | None:
        """How many transitions diverged, if the source says."""
        return None if self.diverging is None else int((self.diverging > 0).sum())

    def precision(self, names: Iterable[str]) -> Precision | None:
        """The digits that these continuous variables were stored with, if they are few."""
        return precision_of({name: self.named[name] for name in names})

    def __getitem__(self, group: str) -> Values:
        stats = {} if self.diverging is None else {"diverging": self.diverging}
        return {"posterior": self.named, "sample_stats": stats}[group]

    def __iter__(self) -> Iterator[str]:
        return iter(("posterior", "sample_stats"))

    def __len__(self) -> int:
        return 2
