"""A case as files, for sampling it in another language."""

import inspect
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from ... import analytic
from ...analytic import arguments
from ..catalogue import ENTRIES
from ..checks.conclude import chosen_seed
from ..checks.reference import Reference
from ..result import plain
from ..stats.evidence import LEVELS
from ..zoo import Case, as_case
from .output import write

COUNTS = ("flips", "counts", "n_new")  # Stan reads these as integers
MAX_VALUES = 100_000_000


def export(
    case: Case | str, folder: str | os.PathLike[str], *, draws: int = 4000, seed: int = 0
) -> list[Path]:
    """Write data.json, model.md, exact.json and exact_draws.csv. Nothing else is overwritten."""
    case, folder = as_case(case), Path(folder)
    reference, draws = (
        Reference.of(case, case.predictive is not None),
        arguments.count("draws", draws),
    )
    if draws * len(reference.labels) > MAX_VALUES:
        raise ValueError(
            f"draws is {draws:,}, and the limit is {MAX_VALUES // len(reference.labels):,}"
        )
    data = _stan_data(case)
    files = {
        folder / "data.json": json.dumps(data) + "\n",
        folder / "model.md": _description(case, data),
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


def _stan_data(case: Case) -> dict[str, Any]:
    """Every argument, defaults included, with the sizes that Stan must declare first."""
    call = inspect.signature(getattr(analytic, case.family)).bind(**case.arguments)
    call.apply_defaults()
    given = {
        k: np.asarray(v, float) for k, v in (call.arguments | case.new).items() if v is not None
    }
    given.pop("centred", None)
    first = next(iter(given.values()))
    sizes = dict(zip("ND", first.shape, strict=False))
    if "D" in sizes and case.family != "ordered_means":  # one form for every prior
        for key, unit in (
            ("prior_mean", np.ones(sizes["D"])),
            ("prior_cov", np.eye(sizes["D"])),
            ("prior_scale", np.eye(sizes["D"])),
        ):
            if key in given and given[key].ndim < unit.ndim:
                given[key] = given[key] * unit
    if "prior_weights" in given:
        sizes["K"] = len(given["prior_weights"])
    if case.predictive:
        sizes["N_new"] = getattr(case.predictive, "flips", len(case.predictive.mean))
    return sizes | {k: (v.astype(int) if k in COUNTS else v).tolist() for k, v in given.items()}


def _summaries(case: Case) -> Any:
    exact, new = case.exact, case.predictive
    quantiles = exact.quantile(LEVELS)
    variables = {
        k: {"mean": exact.mean[k], "sd": exact.sd[k], "quantiles": quantiles[k]} for k in quantiles
    }
    if new:
        variables["y_new"] = {"mean": new.mean, "sd": new.sd, "quantiles": new.quantile(LEVELS)}
    return plain(
        {
            "case": case.name,
            "log_evidence": exact.log_evidence,
            "levels": LEVELS,
            "variables": variables,
        }
    )


def _draws(case: Case, draws: int, seed: int) -> str:
    """With Stan's column names, which count from 1."""
    values = Reference.of(case, False).columns(case.exact.sample(draws, seed))
    header = [
        ".".join([name, *(str(i + 1) for i in index)])
        for name, shape in case.exact.shapes.items()
        for index in np.ndindex(shape)
    ]
    return (
        "\n".join([",".join(header), *(",".join(map(repr, row)) for row in values.tolist())]) + "\n"
    )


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
    sections = [
        f"# {case.name}",
        f"{words} {ENTRIES[case.name].why if case.name in ENTRIES else ''}".strip(),
        "## Model\n\nNormal takes a standard deviation, as in Stan.",
        f"```\n{model}\n```",
        *rest,
        "## Variables\n\n" + "\n".join(variables),
        *(
            [f"The predictive is checked too if the draws have `y_new`. {predictive}"]
            if case.predictive
            else []
        ),
        "## data.json\n\n" + "\n".join(entries),
        "## Check your draws",
        f"```\nexactzoo check {case.name} --draws chain-1.csv chain-2.csv\n```",
    ]
    return "\n\n".join(sections) + "\n"
