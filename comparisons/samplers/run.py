"""What passes between a check and a sampler."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class NotApplicable(Exception):
    """Raised by a sampler that cannot take a case, such as one with a discrete variable."""


class Run(NamedTuple):
    """Draws with their cost. A sampler may return this, or just the draws."""

    draws: Any
    predictive: Any = None
    #: What really ran.
    library: str | None = None
    divergences: int | None = None
    #: Gradient evaluations after warm-up.
    gradients: int | None = None
    compile_seconds: float | None = None
    warmup_seconds: float | None = None
    sampling_seconds: float | None = None
    #: The number of draws, which the check fills in.
    size: int = 0


@dataclass(frozen=True)
class Sampler:
    name: str
    function: Callable[..., Any]
    options: dict[str, Any] = field(default_factory=dict)
    packages: tuple[str, ...] = ()
    #: The default number of chains for a case.
    chains: Callable[[Any], int] = lambda case: 4


def require_continuous(case: Any) -> None:
    if case.discrete:
        raise NotApplicable(
            f"{case.discrete[0]} is discrete, and this sampler needs continuous variables."
        )


def split_time(idata: Any, tune: int, seconds: float) -> Run:
    """Share a run's time between warm-up and sampling: by gradients, or else by iterations."""
    before, after, gradients = tune, idata["posterior"].sizes["draw"], None
    if "sample_stats" in idata and "n_steps" in idata["sample_stats"]:
        after = gradients = int(idata["sample_stats"]["n_steps"].values.sum())
        before = int(idata["warmup_sample_stats"]["n_steps"].values.sum()) if tune else 0
    share = before / (before + after)
    return Run(
        idata,
        gradients=gradients,
        warmup_seconds=seconds * share,
        sampling_seconds=seconds * (1 - share),
    )
