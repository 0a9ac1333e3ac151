"""What a check returns."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from typing import Any


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    ERROR = "error"
    NOT_APPLICABLE = "not applicable"

    def __repr__(self) -> str:
        return repr(self.value)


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


@dataclass(frozen=True, repr=False)
class Result:
    """A verdict, and what it rests on. It is true only for a pass.

    The fields are those of the results file, which docs/results.md describes.
    """

    case: str
    sampler: str
    verdict: Verdict
    message: str
    findings: list[Finding] = field(default_factory=list)
    bound: float | None = None
    draws: int = 0
    draws_needed: int | None = None
    divergences: int | None = None
    variables: list[dict[str, Any]] = field(default_factory=list)
    efficiency: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    library: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    command: str | None = None
    seconds: float = field(default=0.0, compare=False)
    #: Makes `pictures`, which cost more than a verdict does and are often not wanted.
    sketch: Callable[[], dict[str, Any]] = field(default=dict, compare=False)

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
        return plain(record)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Result":
        known = {f.name: record[f.name] for f in fields(cls) if f.name in record}
        known["verdict"] = Verdict(record["verdict"])
        known["findings"] = [Finding(**finding) for finding in record.get("findings", [])]
        known["sketch"] = dict(record.get("pictures", {})).copy
        return cls(**known)

    def to_dataframe(self) -> Any:
        """One row for each scalar variable."""
        import pandas as pd

        rows = {row["variable"]: row for row in self.variables}
        table = pd.DataFrame.from_dict(rows, orient="index").drop(
            columns="variable", errors="ignore"
        )
        return table.rename_axis("variable").astype(float)

    def plot(self) -> Any:
        """The report's plots for this result, as one Matplotlib figure."""
        from .report.plots import figure

        return figure(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Result.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        from .report.text import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from .report.page import notebook

        return notebook(self)


def assert_passes(result: Result) -> None:
    """For pytest: fail with the readable result, unless the verdict is `pass`."""
    __tracebackhide__ = True
    if not result:
        raise AssertionError(f"expected a pass, but got\n{result}")


def plain(value: Any) -> Any:
    """`value` in types that strict JSON has. Other objects become their names."""
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str):
        return str(value)
    if value is None or isinstance(value, int):
        return value
    return getattr(value, "__name__", type(value).__name__)
