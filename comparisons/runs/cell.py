"""One sampler on one case."""

import hashlib
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ..cases.model_files import load_model, model_file
from ..cases.solving.refusal import Unsolvable
from ..common.limits import MAX_SECONDS
from ..common.names import flag
from ..common.plain import plain
from ..results.record import Verdict
from ..results.result import Result


@dataclass(frozen=True)
class Cell:
    case: str
    sampler: str
    options: dict[str, Any]
    #: The run's seed.
    seed: int
    #: Keywords for `check_sampler`.
    limits: dict[str, Any]
    #: A case on the user's data, and the command-line words that made it.
    own_case: Any = None
    words: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return ",".join([self.sampler, *(f"{k}={v}" for k, v in sorted(self.options.items()))])

    @property
    def key(self) -> tuple[str, str]:
        return self.case, self.label

    @property
    def own_seed(self) -> int:
        """From the run's seed and the names alone, so that order and workers do not matter."""
        digest = hashlib.sha256(f"{self.seed}/{self.case}/{self.sampler}".encode()).digest()
        return int.from_bytes(digest[:6])

    @property
    def patience(self) -> float:
        """Seconds after which a worker that stays silent is taken for dead."""
        return 1.1 * self.limits.get("max_seconds", MAX_SECONDS) + 15

    def run(self) -> Result:
        from ..checks.sampler import check_sampler

        if model_file(self.case):
            return self._labelled(self._of_own_model())
        return self._labelled(self._check(check_sampler, self.own_case or self.case))

    def _check(self, check: Callable[..., Result], subject: Any) -> Result:
        return check(subject, self.sampler, seed=self.own_seed, **self.limits, **self.options)

    def _of_own_model(self) -> Result:
        """Against its exact posterior, or else by calibration."""
        from ..cases.solving.solve import solve
        from ..checks.calibration import check_calibration
        from ..checks.sampler import check_sampler

        model = load_model(self.case)
        try:
            return self._check(check_sampler, solve(model, self.case))
        except Unsolvable as refusal:
            why = f"{self.case} cannot be solved exactly: {refusal.reason}"
        if "replicates" in self.limits:
            raise ValueError(f"{why}. So it is checked by calibration, which takes no --replicates")
        try:
            result = self._check(check_calibration, model)
        except ValueError as error:
            raise ValueError(f"{why}. And {error}") from None
        message = f"{result.message} This was a check of calibration, since {why}."
        return replace(result, case=self.case, message=message)

    def lost(self, why: str) -> Result:
        result = Result(case=self.case, sampler=self.sampler, verdict=Verdict.ERROR, message=why)
        return self._labelled(replace(result, options=plain(self.options)))

    def _labelled(self, result: Result) -> Result:
        words = ["exactzoo", "check", self.case, "--sampler", self.label, "--seed", str(self.seed)]
        for key, value in self.limits.items():
            words += [flag(key), str(value)]
        settings = result.settings | {"cell_seed": self.own_seed}
        command = shlex.join(words + self.words)
        return replace(
            result, sampler=self.label, seed=self.seed, settings=settings, command=command
        )
