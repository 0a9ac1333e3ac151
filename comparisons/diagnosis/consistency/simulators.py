"""Each variable's simulator against its density, at a few values of its parents."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...common.types import Array
from ...results.record import Finding
from ...stats import exchange
from ...stats.exchange import Mover, Signal
from ...targets.forward import is_flat
from ...targets.simulator import Simulator
from ...targets.with_pymc import PyMCTarget
from .survey import Absent, Survey, Undecided, exact_finding

SETTINGS = 4
VALUES = 160_000  # that a variable is tested on, over all its settings
#: Draws that a test can afford if each takes a call from Python, and if each takes a whole loop.
SINGLY, SCANNED = 24_000, 2000
PILOT_VALUES = 20_000
LEAST_UNITS = 300  # in a setting, and a third of that must move
MAX_PARENTS = 6  # whose effect on the density's integral is tested
MAX_RANKED = 600  # coordinates: the pilot needs more draws than that to find the space they span
RESOLVED = 1e-5  # a spread below this share of the values is too near their rounding
RECURS = 1e-3  # the level at which single draws must bear out what batches have shown
ON_BOUND = 1e-3  # if more draws are lost to their transform, the rest are not the density's
KINDS = 8  # of signal, which share the false alarm rate
WORDS = {
    "mean": ("its draws are too high", "its draws are too low"),
    "spread": ("its draws are too wide", "its draws are too narrow"),
    "atom": (
        "a value with a probability of its own is drawn too often",
        "a value with a probability of its own is drawn too rarely",
    ),
    "dependence": ("its elements have the wrong dependence",) * 2,
    "together": ("its elements are drawn together, and the density has them independent",) * 2,
    "height": ("its draws have the wrong shape",) * 2,
    "shape": ("its draws have the wrong shape",) * 2,
}


def compare(
    target: PyMCTarget,
    rvs: list[Any],
    points: Array,
    survey: Survey,
    rate: float,
    rng: np.random.Generator,
) -> None:
    broken = {finding.variable for finding in survey.findings if finding.kind == "transform"}
    for rv in rvs:
        with survey.comparing("simulator", rv.name):
            if is_flat(rv):
                raise Absent("it is flat, and has none")
            simulator = Simulator(target, rv, rng)
            if simulator.obstacle:
                raise Absent(simulator.obstacle)
            if simulator.unconstrained and rv.name in broken:
                raise Undecided("it is tested through its transform")
            trial = _Trial(simulator, points, rate / len(rvs), rng)
            survey.findings += trial.confirmed()
            survey.simulated.append(trial.values)
            if trial.cut:
                why = "its transform keeps only a part of what is drawn, which simulations ignore"
                survey.absent.append(f"the range of {rv.name} ({why})")


class _Trial:
    def __init__(
        self, simulator: Simulator, points: Array, rate: float, rng: np.random.Generator
    ) -> None:
        self.simulator, self.points, self.rate, self.rng = simulator, points, rate, rng
        self.name = simulator.rv.name
        self.cut = False
        #: How many were tested.
        self.values = 0
        self._singly = SINGLY

    def confirmed(self) -> list[Finding]:
        """Batches are quick, but a model draws one at a time, and a fault must show there."""
        found = self._finding()
        if not found or not self.simulator.batched:
            return [found] if found else []
        self.simulator.batched, self.rate = False, max(self.rate, RECURS)
        for count in (SINGLY // 8, SINGLY, VALUES):  # a gross fault needs few
            self._singly = count
            if self._finding():
                return [found]
        raise Undecided("it differs when drawn in batches, and that did not recur singly")

    def _finding(self) -> Finding | None:
        settings = list(self._settings())
        # A density for positive data is often written with no guard against negative ones.
        drawn_positive = all(mover.pilot.min() >= 0 for _, mover in settings)
        self.simulator.positive = drawn_positive and self.simulator.never_negative
        shares = KINDS * (len(settings) + MAX_PARENTS)
        signals, moved = list[Signal](), 0
        for x, mover in settings:
            values = self.simulator.draw(x, self._count(mover, len(settings)))
            if outside := self._outside(x, values):
                return outside
            arranged = self.simulator.arrange(x, values)
            if self.simulator.unconstrained and np.mean(~np.isfinite(arranged)) > ON_BOUND:
                raise Undecided("many of its draws round onto a bound")
            own, count = mover.signals(arranged, self.rng)
            signals, moved = signals + own, moved + count
            self.values += values.size
        if rejected := [each for each in signals if each.p() < self.rate / shares]:
            return self._worded(rejected)
        if moved < LEAST_UNITS / 3:
            raise Undecided("moves under its density are nearly all refused")
        for parent in self.simulator.parents[:MAX_PARENTS]:
            found = self._integral(*settings[0], parent)
            if found and found.p() < self.rate / shares:
                detail = (
                    f"the density's integral changes with {parent}, so a term is missing or extra"
                )
                return self._found(found, detail, parent)
        return None

    def _settings(self) -> Iterator[tuple[Array, Mover]]:
        """Points at which the parameters are legal, and floats can hold the draws."""
        wanted, errors, found = SETTINGS if self.simulator.varies else 1, [], 0
        for x in self.points:
            try:
                mover = self._mover(x)
            except NotImplementedError:
                raise
            except Exception as error:
                errors.append(error)
                continue
            if mover:
                found += 1
                yield x, mover
            if found == wanted:
                return
        if not found:
            raise errors[0] if errors else Undecided("no values of its parents gave usable draws")

    def _mover(self, x: Array) -> Mover | None:
        simulator = self.simulator
        shape = simulator.shape(x)
        count = int(np.clip(PILOT_VALUES // np.prod(shape).clip(1), 32, 1000))
        values = simulator.draw(x, count)
        legal = np.isfinite(simulator.logp(x, values)).any() or simulator.is_possible(x)
        if not legal:
            return None
        self.cut |= simulator.is_cut(x, values)
        pilot = simulator.arrange(x, values)
        if count < pilot.shape[2] + 16 <= MAX_RANKED:
            pilot = simulator.arrange(x, simulator.draw(x, pilot.shape[2] + 16))
        pilot = np.nan_to_num(pilot, nan=0, posinf=0, neginf=0)
        spread, size = np.ptp(pilot, axis=0), np.abs(pilot).min(0)
        if np.any((spread > 1e-12 * size) & (spread < RESOLVED * size)):
            return None
        return Mover(pilot, lambda y: simulator.density(x, y))

    def _count(self, mover: Mover, settings: int) -> int:
        _, units, size = mover.pilot.shape
        affordable = VALUES if self.simulator.batched else self._singly
        if loops := self.simulator.loops:
            affordable = min(affordable, SCANNED if "Scan" in loops else SINGLY)
        count = min(VALUES // (units * size), affordable) // settings
        return max(count, -(-LEAST_UNITS // units), 8)

    def _outside(self, x: Array, values: Array) -> Finding | None:
        """A draw may round onto 0, 1 or ∞, if others come very near."""
        flat = values.reshape(len(values), -1)
        distance = np.minimum(np.abs(flat), 1e-20 * np.abs(1 - flat) + (flat == 1))
        near = np.any((distance > 0) & (distance < 1e-32)) or np.any(
            np.abs(flat[np.isfinite(flat)]) > 1e100
        )
        rounded = near & np.any(
            (np.abs(flat) < 1e-150) | (flat == 1) | (np.abs(flat) > 1e100), axis=1
        )
        impossible = ~(self.simulator.logp(x, values).reshape(len(values), -1) > -np.inf).all(1)
        impossible &= ~rounded
        if not impossible.any():
            return None
        shown = np.array2string(values[impossible.argmax()], precision=4, threshold=6).replace(
            "\n", ""
        )
        text = (
            f"The simulator and the density of {self.name} disagree: {impossible.sum():,} of "
            f"{len(values):,} draws have no density, such as {shown}"
        )
        return exact_finding(self.name, "simulator", float(impossible.mean()), text)

    def _integral(self, x: Array, mover: Mover, parent: str) -> Signal | None:
        """Over the longest step in the parent that leaves the two densities overlapping."""
        target, simulator = self.simulator.target, self.simulator
        direction = np.zeros(target.dim)
        direction[target.columns([parent])] = self.rng.choice(
            [-1, 1], len(target.columns([parent]))
        )
        pilot = mover.pilot[:64]
        for step in 2.0 ** np.arange(0 if target.transformed[direction != 0].any() else 6, -20, -1):
            moved = x + step * direction
            ratios = simulator.density(moved, pilot) - mover.density(pilot)
            spread = np.abs(ratios - np.roll(ratios, 1, axis=0))
            if np.mean(spread < 1) > 0.6 and np.mean(np.abs(ratios) < 5) > 0.6:
                try:
                    other = self._mover(moved)
                except ValueError:  # the simulator's own refusal of these parameters
                    continue
                if (
                    other
                    and other.pilot.shape[1:] == pilot.shape[1:]
                    and other.whole == mover.whole
                ):
                    count = self._count(mover, SETTINGS)
                    one, two = (
                        simulator.arrange(at, simulator.draw(at, count)) for at in (x, moved)
                    )
                    return exchange.balance((mover, other), (one, two), self.rng)
        return None

    def _worded(self, rejected: list[Signal]) -> Finding:
        """A plain error is named before a clearer one that is only of shape."""
        clearest = max(abs(each.score) for each in rejected)
        plain = [
            each
            for each in rejected
            if each.kind not in ("shape", "height") and abs(each.score) > clearest / 2
        ]
        best = max(plain or rejected, key=lambda each: abs(each.score))
        return self._found(best, WORDS[best.kind][int(best.score > 0)])

    def _found(self, signal: Signal, detail: str, other: str | None = None) -> Finding:
        text = f"The simulator and the density of {self.name} disagree: {detail}"
        size, margin = float(signal.size), 1.96 * float(signal.error)
        return Finding(self.name, "simulator", size, size - margin, size + margin, text, other)
