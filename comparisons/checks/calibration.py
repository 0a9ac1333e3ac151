"""Check a sampler on any generative model, with no exact posterior."""

import itertools
import math
import time
from dataclasses import replace
from typing import Any

from ...analytic.core import arguments
from ..cases.case import Case
from ..cases.simulated import Experiment
from ..common.limits import MAX_SECONDS
from ..common.plain import plain
from ..common.seeds import chosen_seed
from ..diagnosis import calibration
from ..diagnosis.consistency import own_parts
from ..results.record import Conclusion
from ..results.result import Result
from ..samplers.registry import CHAINS, resolve
from ..stats.assessment import FALSE_PASS
from ..stats.ranks import Ranks
from ..stats.sequential import share
from . import frame
from .clock import Clock, OutOfTime
from .fits import Fits

FITS_AT_TOLERANCE_1 = 150  # three or four times what a pass usually takes
FIRST_LOOK, GROWTH = 8, 1.25  # in data sets
HOPEFUL = 16  # over tolerance²: with fewer data sets than this, no pass is looked for
ESS_AT_TOLERANCE_1 = 12  # in each fit, so that its own noise is a small part of the tolerance


def check_calibration(
    model: Any,
    sampler: Any = "pymc-nuts",
    *,
    seed: int | None = None,
    false_alarm_rate: float = 1e-5,
    tolerance: float = 0.25,
    chains: int | None = None,
    max_fits: int | None = None,
    max_draws: int | None = None,
    max_seconds: float = MAX_SECONDS,
    **options: Any,
) -> Result:
    """Fit data sets that are simulated from a `pm.Model`, and rank the parameters that made them.

    `sampler` and `options` are as for `check_sampler`. A callable gets a case for each data set,
    whose `model()`, `target` and `arguments` hold the simulated data. A fit has one chain by
    default, and `max_fits` is 150 / tolerance². A pass bounds the error on average over the prior.
    """
    start, seed = time.perf_counter(), chosen_seed(seed)
    settings: dict[str, Any] = frame.limits(false_alarm_rate, tolerance)
    fits_allowed = math.ceil(FITS_AT_TOLERANCE_1 / tolerance**2) if max_fits is None else max_fits
    settings["max_fits"] = arguments.count("max_fits", fits_allowed)
    settings["max_draws"] = None if max_draws is None else arguments.count("max_draws", max_draws)
    settings["max_seconds"] = arguments.positive("max_seconds", max_seconds)
    chosen = resolve(sampler, options)
    name = getattr(model, "name", "") or "your model"
    experiment = Experiment(model.model() if isinstance(model, Case) else model, name, seed)
    if chains is None:
        population = chosen.chains(experiment.own.dim)
        chains = population if population > CHAINS else 1
    settings["chains"] = arguments.count("chains", chains)
    wanted = ESS_AT_TOLERANCE_1 / tolerance
    fits = Fits(experiment, chosen, settings["chains"], wanted, seed, Clock("sampler", max_seconds))

    conclusion = frame.settle(lambda: _judge(fits, settings, seed))
    return frame.result(
        conclusion,
        start,
        chosen.packages,
        case=name,
        sampler=chosen.name,
        draws=fits.draws,
        divergences=fits.divergences,
        library=fits.library,
        seed=seed,
        settings=settings | {"fits": len(fits.scores)},
        options=plain(chosen.options),
    )


def _judge(fits: Fits, settings: dict[str, Any], seed: int) -> Conclusion:
    labels, tolerance, most = fits.experiment.labels, settings["tolerance"], settings["max_fits"]
    steps = math.ceil(math.log(max(most / FIRST_LOOK, 1), GROWTH))
    looks = [*(round(FIRST_LOOK * GROWTH**k) for k in range(steps)), most]
    tries = itertools.count(1)
    for count in looks:
        stopped = _fit_until(fits, count, settings["max_draws"] or math.inf)
        ranks = Ranks(fits.scores)
        if alarms := ranks.alarms(settings["false_alarm_rate"] / len(looks)):
            return _unless_the_model_is_at_fault(
                calibration.failed(ranks, labels, alarms), fits, seed
            )
        if stopped or count == most or count >= HOPEFUL / tolerance**2:
            bound = ranks.bound(FALSE_PASS * share(next(tries)))
            if bound < tolerance:
                return calibration.passed(ranks, labels, bound)
        if stopped:
            break
        fits.lengthen()
    return calibration.undecided(ranks, labels, bound, stopped or "max_fits is spent")


def _fit_until(fits: Fits, count: int, max_draws: float) -> str | None:
    """Why it stopped early, if it did."""
    while len(fits.scores) < count:
        if fits.draws >= max_draws:
            return "max_draws is spent"
        try:
            fits.add()
        except OutOfTime:
            if not fits.scores:
                raise
            return "max_seconds is spent"
    return None


def _unless_the_model_is_at_fault(failure: Conclusion, fits: Fits, seed: int) -> Conclusion:
    """The ranks are uniform only if the model's simulators match its densities."""
    faults = own_parts(fits.experiment.own, seed).findings
    if not faults:
        return failure
    message = (
        f"{failure.message} The model is at fault, whatever the sampler does. {faults[0].text}."
    )
    return replace(failure, message=message, findings=[*faults, *failure.findings])
