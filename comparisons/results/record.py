"""The fields of a result."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from ..common.plain import plain


class Verdict(StrEnum):
    """How a check ended. Each is equal to its string, such as "pass"."""

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    ERROR = "error"
    NOT_APPLICABLE = "not applicable"

    def __repr__(self) -> str:
        return repr(self.value)


#: Each verdict has a shape as well as a word, so that nothing rests on colour.
MARKS = {
    Verdict.PASS: "✓",
    Verdict.FAIL: "✗",
    Verdict.INCONCLUSIVE: "?",
    Verdict.ERROR: "!",
    Verdict.NOT_APPLICABLE: "–",
}


@dataclass(frozen=True)
class Finding:
    """One error. `size` lies between `low` and `high` with 95% confidence.

    It is in exact sds for a mean, and a fraction for an sd: −0.08 is 8% too narrow.
    """

    variable: str
    kind: str
    size: float
    low: float
    high: float
    text: str
    #: For a wrong dependence, the variable that it is on.
    other: str | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class Conclusion:
    """The part of a result that the draws determine."""

    verdict: Verdict
    message: str
    #: Of a failure: "bias", "convergence", or None where that was not shown.
    cause: str | None = None
    #: The name of a mistake that was tried, and explains the draws.
    slip: str | None = None
    findings: list[Finding] = field(default_factory=list)
    bound: float | None = None
    draws_needed: int | None = None
    variables: list[dict[str, Any]] = field(default_factory=list)
    efficiency: dict[str, Any] = field(default_factory=dict)
    #: Of weighted or resampled draws: a run's `particles`, and their `effective` size.
    weights: dict[str, Any] = field(default_factory=dict)
    #: Of a sampler's estimates of the log evidence.
    evidence: dict[str, Any] = field(default_factory=dict)
    #: Of a model: the pairs that could not be compared, each with the reason.
    unchecked: list[str] = field(default_factory=list)
    #: Makes `pictures`, which cost more than a verdict does and are often not wanted.
    sketch: Callable[[], dict[str, Any]] = field(default=dict, compare=False)


class Settled(Exception):
    """Ends a check at once, with the `verdict` of its class."""

    verdict: Verdict

    def conclusion(self) -> Conclusion:
        return Conclusion(verdict=self.verdict, message=str(self))


@dataclass(frozen=True, repr=False, kw_only=True)
class Record(Conclusion):
    """The fields of the results file, which docs/results.md describes."""

    case: str
    sampler: str
    draws: int = 0
    divergences: int | None = None
    #: The variables or columns that came with the draws, and had no part in the verdict.
    unused: list[str] = field(default_factory=list)
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    library: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    command: str | None = None
    seconds: float = field(default=0.0, compare=False)

    def __bool__(self) -> bool:
        return self.verdict == Verdict.PASS

    @cached_property
    def pictures(self) -> dict[str, Any]:
        """The numbers behind the plots."""
        return self.sketch()

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values: a number that is missing or infinite is None."""
        record = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "sketch"}
        record |= {"findings": [asdict(f) for f in self.findings], "pictures": self.pictures}
        return plain({"case": self.case, "sampler": self.sampler} | record)

    def to_json(self) -> str:
        """`to_dict()` as text."""
        return self._json

    @cached_property
    def _json(self) -> str:  # a run saves every result again after each cell
        return json.dumps(self.to_dict(), allow_nan=False)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        known = {f.name: record[f.name] for f in fields(cls) if f.name in record}
        known["verdict"] = Verdict(record["verdict"])
        known["findings"] = [Finding(**finding) for finding in record.get("findings", [])]
        known["sketch"] = dict(record.get("pictures", {})).copy
        return cls(**known)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)
