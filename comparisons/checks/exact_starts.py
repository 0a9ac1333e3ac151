"""Batches of independent chains that start at exact draws."""

from dataclasses import replace

import numpy as np

from ..cases.case import Case
from ..cases.reference import Reference
from ..common.seeds import tie_breaker
from ..common.types import Array
from ..diagnosis.kept import Kept
from ..diagnosis.observation import Observation, observe
from ..diagnosis.possible import require_possible
from ..draws.record import Draws
from ..stats import directions
from ..stats.evidence import Past
from ..stats.tally import MAX_GROUPS
from ..targets.protocol import Kernel
from .clock import Broken, Clock

MAX_STEPS = 1024
TIES = 32  # a discrete variable that stays put then correlates with its start by over 0.9
MOVED = 0.5  # a kernel that remembers more of its start than this shows too little of a fault


class Chains:
    """With `predictive`, each end point gets an exact prediction, to match a sampler's draws."""

    def __init__(
        self, case: Case, step: Kernel, seed: int, clock: Clock, predictive: bool = False
    ) -> None:
        self.case, self.step, self.clock = case, step, clock
        self.reference, self.kept = Reference.of(case, predictive), Kept()
        #: How many chains were run to their end.
        self.count = 0
        # These streams are not those of a sampler with the same seed.
        self._starts = np.random.default_rng([seed, 3])
        self._moves = np.random.default_rng([seed, 4])
        self._ties = tie_breaker(seed + 1)

    @property
    def least(self) -> int:
        """Enough chains to find the slowest direction, in up to 400 dimensions."""
        return 10 * min(self.case.target.dim, 400)

    def start(self, n: int) -> Array:
        """At least n chains: as many as fall into equal groups."""
        draws = self.case.exact.sample(n + -n % MAX_GROUPS, self._starts)
        return self.clock.prepare(lambda: self.case.target.unconstrain(draws))

    def advance(self, x: Array, steps: int) -> Array:
        def advance() -> Array:
            moved = x
            for _ in range(steps):
                output = self.step(moved.copy(), self.case.target, self._moves)
                if isinstance(output, tuple | dict):
                    raise Broken(f"The kernel returned a {type(output).__name__}, and not x alone.")
                moved = np.array(output, float)
                if moved.shape != x.shape:
                    raise Broken(f"The kernel returned shape {moved.shape} for x of {x.shape}.")
            return moved

        return self.clock.run(advance)

    def observe(self, x: Array, past: Past) -> Observation:
        self.count += len(x)
        draws = self._draws(x)
        if predictive := self.reference.predictive:
            draws = replace(
                draws, predictions=predictive.given(draws.parameters).sample(self._ties)
            )
        self.kept.add(draws)
        return observe(self.reference, draws, self._ties, past)

    def whiten(self, x: Array) -> Array:
        """With the ties of discrete variables averaged out, so that only their moves show."""
        values = self._draws(x).parameters
        repeats = range(TIES if self.case.discrete else 1)
        z = np.mean([self.case.exact.whiten(values, self._ties) for _ in repeats], axis=0)
        return np.clip(z[:, 0], -1e6, 1e6)

    def _draws(self, x: Array) -> Draws:
        values = self.case.target.constrain(x[:, None])
        # A target would cut a fraction off, and so hide a step that leaves the whole numbers.
        for name in self.case.discrete:
            values[name] = x[:, self.case.target.columns([name])].reshape(values[name].shape)
        require_possible(self.reference, values)
        return Draws(values, particles=True)


def memory(first: Array, last: Array) -> float:
    """The largest correlation between start and end: in a coordinate, in the direction that moved
    least, in the square of either, or in the radius."""
    both = np.stack([first, last], axis=1).astype(np.float32)
    group = directions.groups(both.shape[-1])[0]
    along = both[..., group] @ directions.slowest(both[..., group])
    linear = np.dstack([both, along]).astype(float)
    features = np.dstack([linear, linear**2, (linear[..., :-1] ** 2).sum(-1)])
    features = (features - features.mean(0)) / np.maximum(features.std(0), 1e-30)
    return float(max((features[:, 0] * features[:, 1]).mean(0).max(), 0))
