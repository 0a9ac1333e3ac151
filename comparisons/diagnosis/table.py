"""The exact and the sampled summaries, side by side."""

from typing import Any

import numpy as np

from ..cases.reference import PERCENTILES
from ..stats.evidence import LEVELS
from . import explain
from .observation import Observation


def table(sample: Observation) -> list[dict[str, Any]]:
    reference, tallies = sample.reference, sample.evidence.tallies
    centre, scale, quantiles, continuous, _ = reference.marginals
    mean, log_sd = explain.mean_and_sd(tallies["x"], tallies["x2"], 1)
    sd, has_sd = scale * np.exp(log_sd.size), np.isfinite(reference.sd)
    columns = {
        "exact_mean": reference.mean,
        "mean": centre + scale * mean.size,
        "mean_mcse": np.where(has_sd, scale * mean.error, np.nan),
        "exact_sd": reference.sd,
        "sd": sd,
        "sd_mcse": np.where(has_sd, sd * log_sd.error, np.nan),
    }
    ess = tallies["quantile"].ess.reshape(len(LEVELS), -1)
    for row, level in enumerate(LEVELS):
        error = np.sqrt(level * (1 - level) / ess[row]) * reference.sparsity[row]
        name = f"q{100 * level:.0f}"
        columns[f"exact_{name}"] = quantiles[row]
        columns[name] = sample.percentiles[np.abs(PERCENTILES - level).argmin()]
        columns[f"{name}_mcse"] = np.where(continuous[row], error, np.nan)
    columns |= {"r_hat": sample.r_hat, "ess": sample.ess}
    values = np.column_stack(list(columns.values()))
    rows = np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
    return [
        {"variable": label} | dict(zip(columns, row, strict=True))
        for label, row in zip(reference.labels, rows, strict=True)
    ]
