"""What a sampler's draws cost, and what they were worth."""

from typing import Any

import numpy as np
from scipy import special

from ..samplers.contract import Run
from .observation import Observation


def total(runs: list[Run], name: str) -> float | None:
    values = [getattr(run, name) for run in runs]
    return None if not values or None in values else sum(values)


def efficiency(sample: Observation, runs: list[Run], draws: int) -> dict[str, Any]:
    """Rates are for the slowest parameter, in its mean or its sd, and leave out warm-up."""
    reference, tallies, n = sample.reference, sample.evidence.tallies, sample.evidence.n
    d = len(reference.exact.coordinates)
    ess, dof = min(
        (float(tally.ess[at]), float(tally.dof[at]))
        for tally in (tallies["mean"], tallies["scale"])
        for at in [tally.ess[:d].argmin()]
    )
    effective = ess / n * draws
    gradients, seconds = total(runs, "gradients"), total(runs, "sampling_seconds")
    found = {
        "ess_per_draw": ess / n,
        "ess_relative_error": (2 / dof) ** 0.5,
        "ess_per_second": effective / seconds if seconds else None,
        "ess_per_gradient": effective / gradients if gradients else None,
        "runs": len(runs),
        "compile_seconds": total(runs, "compile_seconds"),
        "warmup_seconds": total(runs, "warmup_seconds"),
        "sampling_seconds": seconds,
    }
    judged = reference.marginals.light & ~reference.is_new & np.isfinite(sample.ess)
    if judged.any():
        # Each chain is a replicate, and its mean's true squared error is known. The interval
        # counts chains alone, as if the variables' errors were all the same.
        achieved = n * sample.chains / sample.chain_errors[judged].mean()
        low, high = special.chdtri(sample.chains, [0.975, 0.025]) / sample.chains * achieved
        claimed = 1 / np.mean(1 / sample.ess[judged])
        found |= {
            "ess_claimed": claimed,
            "ess_achieved": achieved,
            "ess_achieved_low": low,
            "ess_achieved_high": high,
        }
    return {
        key: value if value is None or key == "runs" else float(value)
        for key, value in found.items()
    }
