"""Why a model has no exact answer here."""

from collections.abc import Sequence


class Unsolvable(ValueError):
    """Raised by `case(model)`, with the variables that are in the way."""

    def __init__(self, reason: str, variables: Sequence[str] = ()) -> None:
        super().__init__(reason, variables)
        self.reason = f"{reason}. In the way: {', '.join(variables)}" if variables else reason

    def __str__(self) -> str:
        return (
            f"the model cannot be solved exactly: {self.reason}. "
            "check_calibration(model, sampler) needs no exact posterior"
        )
