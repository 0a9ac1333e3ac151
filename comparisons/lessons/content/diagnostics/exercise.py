"""Marks the exercise of the lesson `diagnostics`."""

from ....checks.kernel import check_kernel
from ...engine.marking import Answer, expect_pass

FUNCTION = "step"


def judge(step: Answer) -> str:
    hint = (
        "Accept each row with probability min(1, exp(log_ratio)), and otherwise keep the old row."
    )
    result = check_kernel("coin", step, seed=1, max_seconds=60)
    expect_pass(result, hint)
    return f"Your step leaves the exact posterior as it is. {result.message}"
