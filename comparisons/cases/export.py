"""A case as files, for sampling it in another language."""

import inspect
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from ...analytic.core import arguments
from ..common.output import write
from ..common.plain import plain
from ..common.seeds import chosen_seed
from ..stats.evidence import LEVELS
from .case import Case
from .catalogue import ENTRIES
from .families import FAMILIES
from .family import Family
from .reference import Reference
from .zoo import CaseLike, as_case

MAX_VALUES = 100_000_000


def export(
    case: CaseLike, folder: str | os.PathLike[str], *, draws: int = 4000, seed: int = 0
) -> list[Path]:
    """Write data.json, model.md, exact.json and exact_draws.csv. Nothing else is overwritten.

    A case that has no family, such as a solved model, gets the last two.
    """
    case, folder = as_case(case), Path(folder)
    reference = Reference.of(case, case.predictive is not None)
    draws = arguments.count("draws", draws)
    if draws * len(reference.labels) > MAX_VALUES:
        raise ValueError(
            f"draws is {draws:,}, and the limit is {MAX_VALUES // len(reference.labels):,}"
        )
    files = {}
    if case.family:
        data = _stan_data(case, FAMILIES[case.family])
        files[folder / "data.json"] = json.dumps(data) + "\n"
        files[folder / "model.md"] = _description(case, data)
    files |= {
        folder / "exact.json": json.dumps(_summaries(case), indent=1) + "\n",
        folder / "exact_draws.csv": _draws(case, draws, chosen_seed(seed)),
    }
    for path, text in files.items():
        if path.exists() and path.read_bytes().replace(b"\r\n", b"\n") != text.encode():
            raise ValueError(
                f"{path} already exists with other content; remove it, or choose another folder"
            )
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        write(path, text)
    return list(files)


def _stan_data(case: Case, family: Family) -> dict[str, Any]:
    """Every argument, defaults included, with the sizes that Stan must declare first."""
    call = inspect.signature(family.solve).bind(**case.arguments)
    call.apply_defaults()
    given = {
        key: np.asarray(value, int if key in family.integers else float)
        for key, value in (call.arguments | case.new).items()
        if value is not None and key not in family.cosmetic
    }
    sizes = {size: given[key].shape[axis] for size, (key, axis) in family.sizes.items()}
    for key, ndim in family.in_full.items():
        if key in given and given[key].ndim < ndim:
            given[key] = given[key] * (np.ones(sizes["D"]) if ndim == 1 else np.eye(sizes["D"]))
    if case.predictive:
        sizes["N_new"] = family.new_size(case.predictive)
    return sizes | {key: value.tolist() for key, value in given.items()}


def _summaries(case: Case) -> Any:
    exact, new = case.exact, case.predictive
    quantiles = exact.quantile(LEVELS)
    variables = {
        k: {"mean": exact.mean[k], "sd": exact.sd[k], "quantiles": quantiles[k]} for k in quantiles
    }
    if new:
        variables["y_new"] = {"mean": new.mean, "sd": new.sd, "quantiles": new.quantile(LEVELS)}
    head = {"case": case.name, "log_evidence": exact.log_evidence, "levels": LEVELS}
    return plain(head | {"variables": variables})


def _draws(case: Case, draws: int, seed: int) -> str:
    """With Stan's column names, which count from 1."""
    values = Reference.of(case, False).columns(case.exact.sample(draws, seed))
    header = [
        ".".join([name, *(str(i + 1) for i in index)])
        for name, shape in case.exact.shapes.items()
        for index in np.ndindex(shape)
    ]
    rows = [header, *(map(repr, row) for row in values.tolist())]
    return "".join(",".join(row) + "\n" for row in rows)


def _description(case: Case, data: dict[str, Any]) -> str:
    words, model, *rest = case.description.split("\n\n")
    variables = [
        f"- `{name}`, of shape {shape}: {case.exact.support(name).description}"
        for name, shape in case.exact.shapes.items()
    ]
    entries = [
        f"- `{k}`: " + (f"shape {np.shape(v)}" if np.ndim(v) else str(v)) for k, v in data.items()
    ]
    predictive = inspect.getdoc(case.exact.predictive)  # type: ignore[attr-defined]
    checked = f"The predictive is checked too if the draws have `y_new`. {predictive}"
    sections = [
        f"# {case.name}",
        f"{words} {ENTRIES[case.name].why if case.name in ENTRIES else ''}".strip(),
        "## Model\n\nNormal takes a standard deviation, as in Stan.",
        f"```\n{model}\n```",
        *rest,
        "## Variables\n\n" + "\n".join(variables),
        *([checked] if case.predictive else []),
        "## data.json\n\n" + "\n".join(entries),
        "## Check your draws",
        f"```\nexactzoo check {case.name} --draws chain-1.csv chain-2.csv\n```",
    ]
    return "\n\n".join(sections) + "\n"
