"""What a check returns."""

from typing import Any

from .record import Record
from .text import describe


class Result(Record):
    """A verdict, and what it rests on. It is true only for a pass."""

    def to_dataframe(self) -> Any:
        """One row for each scalar variable."""
        import pandas as pd

        rows = {row["variable"]: row for row in self.variables}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("variable")
        return table.drop(columns="variable", errors="ignore").astype(float)

    def plot(self) -> Any:
        """The report's plots for this result, as one Matplotlib figure."""
        from .plots import figure

        return figure(self)

    def __repr__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        from .html import templates

        return templates().get_template("result.html").render(result=self)


def assert_passes(result: Result) -> None:
    """For pytest: fail with the readable result, unless the verdict is `pass`."""
    __tracebackhide__ = True
    if not result:
        raise AssertionError(f"expected a pass, but got\n{result}")
