"""Draws that the posterior cannot produce."""

import numpy as np
from scipy import special

from ...analytic.core.posterior import element_names
from ..cases.reference import Reference
from ..common.types import Values
from ..results.record import Conclusion, Finding, Settled, Verdict


class Impossible(Settled):
    """A draw that the posterior cannot produce. The argument is its `Finding`."""

    verdict = Verdict.FAIL

    def conclusion(self) -> Conclusion:
        found = list(self.args)
        return Conclusion(verdict=self.verdict, message=f"{found[0].text}.", findings=found)


def require_possible(reference: Reference, draws: Values) -> None:
    for name, x in draws.items():
        support = reference.supports[name]
        with np.errstate(all="ignore"):
            good, kind, rule = np.isfinite(x), "not finite", "finite"
            if good.all():
                good, kind, rule = support.contains(x), "support", support.description
        if good.all():
            continue
        bad = ~np.broadcast_to(good, x.shape).reshape(*x.shape[:2], -1)
        chain, draw, column = np.unravel_index(bad.argmax(), bad.shape)
        label = element_names(name, x.shape[2:])[column]
        count, n = int(bad[..., column].sum()), x.shape[0] * x.shape[1]
        low = special.betaincinv(count, n - count + 1, 0.025)
        high = special.betaincinv(count + 1, n - count, 0.975) if count < n else 1.0
        text = (
            f"{label} must be {rule}, and is not in {count:,} of {n:,} draws "
            f"(first in chain {chain}, draw {draw}: {x[chain, draw].flat[column]:g})"
        )
        raise Impossible(Finding(label, kind, count / n, float(low), float(high), text))
