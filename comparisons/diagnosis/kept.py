"""The latest runs' own draws, on which a failure's suspects are tried."""

from dataclasses import replace

import numpy as np

from ..draws.record import NEW, Draws

MAX_VALUES = 1 << 21
RUNS = 8  # a run is thinned until this many would fit


class Kept:
    def __init__(self) -> None:
        self._runs: list[Draws] = []

    def __bool__(self) -> bool:
        return bool(self._runs)

    def add(self, run: Draws) -> None:
        values = sum(x.size for x in run.named.values())
        step = -(-values * RUNS // MAX_VALUES)
        thin = np.s_[::step] if run.particles else np.s_[:, ::step]
        run = replace(
            run,
            parameters={name: x[thin].copy() for name, x in run.parameters.items()},
            predictions=None if run.predictions is None else run.predictions[thin].copy(),
            diverging=None,
        )
        alike = [earlier for earlier in self._runs if earlier.shape[1] == run.shape[1]]
        self._runs = [*alike, run][-max(MAX_VALUES * step // values, 1) :]

    @property
    def draws(self) -> Draws:
        """Side by side."""
        last = self._runs[-1]
        joined = {k: np.concatenate([run.named[k] for run in self._runs]) for k in last.named}
        return replace(last, predictions=joined.pop(NEW, None), parameters=joined)
