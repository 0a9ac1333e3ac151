"""Slips that show in time, or between chains, and not in the draws' distribution."""

import numpy as np

from .records import Slip
from .scene import Means, Scene
from .trial import CLEAR

MIN_LENGTH = 16  # halves of shorter chains have no usable Monte Carlo error
RARITY = 18  # a stretch of a stationary chain strays so far with a chance under e⁻¹⁸


def shared_randomness(scene: Scene) -> Slip | None:
    """The chains' steps correlate, and nothing else is wrong."""
    chains, length, _ = scene.z.shape
    if scene.particles or chains < 2 or length < MIN_LENGTH:
        return None
    # Chains also move together while they warm up, so only their second halves count.
    steps = np.diff(scene.z[:, length // 2 :], axis=1)
    own = (steps**2).sum((0, 2))
    between = ((steps.sum(0) ** 2).sum(1) - own) / (chains - 1)
    correlation = between / own.mean()
    if not Means.of(correlation[None, :, None] / correlation.std()).scores[0] > CLEAR:
        return None
    # Averaged over chains, the features form one chain, however those are coupled.
    together = Means.of(scene.observed.mean(0, keepdims=True))
    variance = np.maximum(together.variance, 1 / chains)
    if not scene.agrees(together.value / np.sqrt(variance / together.ess)):
        return None
    return Slip(
        "shared-randomness",
        f"The steps of different chains correlate by {correlation.mean():.2f}, and no other error "
        "shows once that is allowed for. One seed or one random draw for several chains does this.",
    )


def warm_up(scene: Scene) -> Slip | None:
    """The start of the chains differs from their second halves, and the rest is right."""
    chains, length, _ = scene.z.shape
    if scene.particles or length < MIN_LENGTH:
        return None
    moments = np.isin(scene.block, ("mean", "scale"))
    features = scene.observed[..., moments]
    late = Means.of(features[:, length // 2 :])
    tau = chains * (length - length // 2) / late.ess
    stop = length // 2
    while stop:  # stretches that halve, back towards the start
        start = stop // 2
        ess = chains * np.maximum((stop - start) / tau, 1)
        # Bernstein's bound, since a mean of a few squares is far from normal.
        rate = RARITY * np.maximum(late.variance, 1) * (1 / ess + 1 / late.ess)
        limit = np.sqrt(2 * rate) + 2**0.5 * RARITY / ess
        if np.any(np.abs(features[:, start:stop].mean((0, 1)) - late.value) > limit):
            break
        stop = start
    cut = min(2 * stop, length // 2)  # what is left of a transient outlasts what is clear of it
    if not cut or not scene.agrees(Means.of(scene.observed[:, cut:]).scores):
        return None
    return Slip(
        "warm-up",
        f"The error is confined to the start: without the first {np.ceil(100 * cut / length):.0f}% "
        "of each chain, none shows. Warm-up was left in, or was too short.",
    )
