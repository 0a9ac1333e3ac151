"""What the three comparisons share: where to look, and what they found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pytensor.gradient import NullTypeGradError

from ...common.types import Array
from ...results.record import Finding
from ...targets.forward import prior_points
from ...targets.with_pymc import PyMCTarget

#: Of the points about the initial one. The small ones serve where the large ones overflow.
JITTERS = (1, 1, 2, 1, 0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4)
FROM_PRIOR = 8
REACH = 5  # on a log or a logit scale, a prior draw is kept this near to the initial point


class Undecided(Exception):
    """A pair exists, and could not be compared. The argument says why."""


class Absent(Exception):
    """There is no pair to compare. The argument says why."""


@dataclass
class Survey:
    findings: list[Finding] = field(default_factory=list)
    #: How many pairs of each kind were compared.
    compared: dict[str, int] = field(default_factory=dict)
    #: How many values each simulator was tested on.
    simulated: list[int] = field(default_factory=list)
    #: Each in words, with the reason.
    absent: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)

    @contextmanager
    def comparing(self, kind: str, name: str) -> Iterator[None]:
        """The model's own code may raise anything. That leaves this one pair open."""
        subject = f"the {kind} of {name}"
        try:
            yield
        except Absent as why:
            self.absent.append(f"{subject} ({why})")
        except (NotImplementedError, NullTypeGradError):
            self.absent.append(f"{subject} (one side of it is not implemented)")
        except Undecided as why:
            self.undecided.append(f"{subject} ({why})")
        except Exception as error:
            detail = str(error).strip().partition("\n")[0][:200]
            self.undecided.append(f"{subject} (it raised {type(error).__name__}: {detail})")
        else:
            self.compared[kind] = self.compared.get(kind, 0) + 1


def points(target: PyMCTarget, rng: np.random.Generator) -> Array:
    """About the initial point and from the prior, in turn."""
    start = target.initial
    noise = np.c_[list(JITTERS)] * rng.uniform(-1, 1, (len(JITTERS), target.dim))
    near = start + np.where(target.discrete, 0, noise)
    drawn = prior_points(target, target.model.free_RVs, FROM_PRIOR, rng)
    drawn = np.where(np.isnan(drawn), near[:FROM_PRIOR], drawn)
    drawn = np.where(target.transformed, drawn.clip(start - REACH, start + REACH), drawn)
    in_turn = np.stack([near[:FROM_PRIOR], drawn], axis=1).reshape(2 * FROM_PRIOR, target.dim)
    return np.vstack([in_turn, near[FROM_PRIOR:], start])


def exact_finding(name: str, kind: str, size: float, text: str, other: Any = None) -> Finding:
    return Finding(name, kind, size, size, size, text, other)
