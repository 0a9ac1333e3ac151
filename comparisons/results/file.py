"""The results file, which docs/results.md describes."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..common.output import write
from .result import Result

FORMAT = 1
MAX_BYTES = 1 << 30


@dataclass
class Results:
    """A run's results, with what is needed to resume it."""

    results: list[Result] = field(default_factory=list)
    #: What all the cells share. A run resumes only under the same settings.
    settings: dict[str, Any] = field(default_factory=dict)
    complete: bool = True

    def save(self, path: str | os.PathLike[str]) -> None:
        """Atomically, with one result a line."""
        head = {"format": FORMAT, "complete": self.complete, "settings": self.settings}
        lines = ",\n".join(result.to_json() for result in self.results)
        write(Path(path), f'{json.dumps(head, allow_nan=False)[:-1]}, "results": [\n{lines}\n]}}\n')


def load_results(path: str | os.PathLike[str]) -> Results:
    """Read a results file. Its `results` are a list, and it is `complete` if its run ended."""
    path = Path(path)
    if not path.is_file():
        raise ValueError(f"{path}: no such file")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES >> 30} GB")
    try:
        held = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not JSON: {error}") from None
    version = held.get("format") if isinstance(held, dict) else None
    if (
        type(version) is not int
        or version < 1
        or (version == FORMAT and not isinstance(held.get("results"), list))
    ):
        raise ValueError(
            f'{path} is not a results file: it needs a "format" number and a "results" list'
        )
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version}, from a newer exactzoo; "
            f"this one reads up to {FORMAT}. Upgrade it."
        )
    results = []
    for number, record in enumerate(held["results"], 1):
        try:
            results.append(Result.from_dict(record))
            str(results[-1])  # this touches every field
        except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"{path} is damaged at result {number}: {type(error).__name__}: {error}"
            ) from None
    settings = held.get("settings")
    return Results(
        results, settings if isinstance(settings, dict) else {}, bool(held.get("complete", True))
    )
