"""CmdStan's comments say how many rows there should be, and which of them are not draws."""

import re
from dataclasses import replace

from ..tables.cells import Table

TRUE = ("1", "true")


def only_draws(table: Table) -> Table:
    """Any other table is left as it is."""
    text = "\n".join(table.comments.values())
    settings = dict(reversed(re.findall(r"^#\s*(\w+) ?= ?(\S+)", text, re.MULTILINE)))
    rows = ROWS.get(settings.get("method", "sample"))
    if "stan_version_major" not in settings or rows is None:
        return table
    try:
        skipped, promised = rows(settings)
    except (KeyError, ValueError):
        raise ValueError("the Stan header does not give the numbers of draws") from None
    unclosed = rows is _sampled and "Elapsed Time" not in text
    if len(table.cells) - skipped not in promised or unclosed:
        raise ValueError(
            f"{table.path} is cut short or altered: it has {len(table.cells)} rows, but its header "
            f"promises {skipped + promised[-1]}{', and no closing lines' if unclosed else ''}"
        )
    return replace(table, cells=table.cells.iloc[skipped:])


# Each method gives the number of rows before the draws, and the numbers of draws that may follow.
def _sampled(settings: dict[str, str]) -> tuple[int, list[int]]:
    thin, warm_up = int(settings["thin"]), int(settings.get("num_warmup") or settings["warmup"])
    samples = int(settings.get("num_samples") or int(settings["iter"]) - warm_up)
    saved = settings.get("save_warmup") in TRUE and settings.get("algorithm") != "fixed_param"
    return -(-warm_up // thin) if saved else 0, [-(-samples // thin)]


def _variational(settings: dict[str, str]) -> tuple[int, list[int]]:
    return 1, [int(settings["output_samples"])]  # the first row is the mean


def _laplace(settings: dict[str, str]) -> tuple[int, list[int]]:
    return 0, [int(settings["draws"])]


def _pathfinder(settings: dict[str, str]) -> tuple[int, list[int]]:
    paths, each = int(settings["num_paths"]), int(settings["num_draws"])
    resampled = all(settings.get(key, "1") in TRUE for key in ("psis_resample", "calculate_lp"))
    if paths > 1 and resampled:
        return 0, [int(settings["num_psis_draws"])]
    return 0, [each * finished for finished in range(1, paths + 1)]  # a path may have failed


ROWS = {
    "sample": _sampled,
    "variational": _variational,
    "laplace": _laplace,
    "pathfinder": _pathfinder,
}
