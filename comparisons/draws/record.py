"""What a set of draws is. Every source becomes a `Draws` at the edge."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..common.types import Array, Shape, Values
from .precision import Precision, precision_of

#: The name of the predictive's draws.
NEW = "y_new"
#: Estimates are judged over many runs, so those that come among draws are only named.
EVIDENCE = ("log_evidence", "log_marginal_likelihood")


class Expected(NamedTuple):
    """What a reader is to look for."""

    shapes: Mapping[str, Shape]
    #: Checks the shape of new observations. None where there are no new inputs.
    read_predictions: Callable[[Array], Array] | None
    #: The names of a variable's axes and the labels along each, where the model gives them.
    dims: Mapping[str, tuple[str, ...]] = {}
    coords: Mapping[str, Sequence[Sequence[str]]] = {}


class Estimates(NamedTuple):
    """Of the log evidence: one entry for each independent run."""

    values: Array
    #: The standard errors that the sampler claims.
    errors: Array | None


@dataclass(frozen=True, eq=False)
class Draws:
    """Values by name, each `(chain, draw, ...)`, and what is known about them."""

    parameters: Values
    #: `(chain, draw, new input)`, each row made from the matching draw.
    predictions: Array | None = None
    #: `(chain, draw)`, on one scale for all the chains. −∞ fills out a chain that is shorter.
    log_weights: Array | None = None
    log_evidence: Estimates | None = None
    #: Independent particles, and not chains in time order.
    particles: bool = False
    #: The chains depend on each other, as an ensemble's walkers do.
    coupled: bool = False
    diverging: Array | None = None
    #: What made them.
    library: str | None = None
    #: The names of whatever else the source held.
    unused: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        sizes = {name: x.shape[:2] for name, x in self.named.items()}
        if len(set(sizes.values())) > 1:
            raise ValueError(f"the variables differ in their numbers of (chains, draws): {sizes}")
        if 0 in self.shape:
            raise ValueError(f"there are no draws: (chains, draws) are {sizes}")
        if self.log_weights is not None and self.log_weights.shape != self.shape:
            raise ValueError(
                f"the weights must have shape (chain, draw) = {self.shape}, "
                f"but have shape {self.log_weights.shape}"
            )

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

    def rows(self, which: Array) -> "Draws":
        """`which` is a `(chain, draw)` array of row numbers, counted chain by chain."""

        def taken(x: Array) -> Array:
            return x.reshape(self.size, *x.shape[2:])[which]

        return replace(
            self,
            parameters={name: taken(x) for name, x in self.parameters.items()},
            predictions=None if self.predictions is None else taken(self.predictions),
            log_weights=None if self.log_weights is None else taken(self.log_weights),
        )

    def precision(self, names: Iterable[str]) -> Precision | None:
        """The digits that these continuous variables were stored with, if they are few."""
        return precision_of({name: self.named[name] for name in names})

    def as_groups(self) -> dict[str, Any]:
        """Plain dicts, laid out as ArviZ's groups are, which a user is free to edit."""
        known = {"diverging": self.diverging, "log_weights": self.log_weights}
        stats = {name: x for name, x in known.items() if x is not None}
        groups = {"posterior": self.named, "sample_stats": stats}
        return groups | {"unused": list(self.unused)} if self.unused else groups
