"""What passes between a check and a sampler."""

from typing import Any, NamedTuple, Protocol

from ..cases.case import Case
from ..results.record import Settled, Verdict
from ..targets.protocol import Kernel


class NotApplicable(Settled):
    """Raised by a sampler that cannot take a case, such as one with a discrete variable."""

    verdict = Verdict.NOT_APPLICABLE


class Run(NamedTuple):
    """Draws with their cost. A sampler may return this, or just the draws.

    `library` is what really ran, and `gradients` counts evaluations after warm-up. `kernel` is the
    sampler's tuned, frozen transition, in the form that `check_kernel` takes: with it, a failure
    gets a `cause`. `coupled` says that the chains of this run are not independent of each other,
    as with an ensemble's walkers or the draws of one variational fit.

    `log_weights` is `(chain, draw)`, on one scale for all the chains. `log_evidence`, and the
    standard error that it claims, have one entry for each independent run that the call made.
    """

    draws: Any
    predictive: Any = None
    library: str | None = None
    divergences: int | None = None
    gradients: int | None = None
    compile_seconds: float | None = None
    warmup_seconds: float | None = None
    sampling_seconds: float | None = None
    kernel: Kernel | None = None
    coupled: bool = False
    log_weights: Any = None
    log_evidence: Any = None
    log_evidence_error: Any = None


class Adapter(Protocol):
    """A sampler as a check drives it. Each check has an instance of its own.

    One with `set_data(data)` takes new values for the model's `pm.Data` with no new `prepare`.
    """

    def prepare(self, case: Case, *args: Any, **options: Any) -> None:
        """Compile, once. The keywords are the sampler's options."""

    def run(self, *, chains: int, draws: int, seed: int) -> Run:
        """One run, which owes nothing to earlier ones."""


def require_continuous(case: Case) -> None:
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
