"""An impossible draw is reported by the rule that it breaks."""

import numpy as np
import pytest

from exactzoo.comparisons import case
from exactzoo.comparisons.cases.reference import Reference
from exactzoo.comparisons.diagnosis.possible import Impossible, require_possible


def finding(name, **wrong):
    """For exact draws, which must be possible, with chain 2, draw 7 replaced."""
    reference = Reference.of(case(name), True)
    values = reference.sample((4, 10), np.random.default_rng(0))
    values = {name: x.astype(float) for name, x in values.items()}
    require_possible(reference, values)
    for variable, value in wrong.items():
        values[variable][2, 7] = value
    with pytest.raises(Impossible) as raised:
        require_possible(reference, values)
    return raised.value.conclusion().findings[0]


@pytest.mark.parametrize(
    ("name", "wrong", "variable", "demand", "fault"),
    [
        ("dice", {"p": 0.17}, "p", "add up to 1", "the sum is 1.02"),
        ("dice", {"p": [0.6, 0.5, -0.1, 0, 0, 0]}, "p[2]", "be between 0 and 1", "-0.1"),
        ("dice", {"y_new": 2}, "y_new", "add up to 10", "the sum is 12"),
        ("dice", {"y_new": [9, 0.5, 0.5, 0, 0, 0]}, "y_new[1]", "be a whole number", "0.5"),
        ("coin", {"theta": 1.0000001}, "theta", "be between 0 and 1", "1.0000001"),
        ("hierarchical_means", {"tau": 0}, "tau", "be positive", "0"),
        (
            "ordered_means",
            {"theta": [0.5, 0.25]},
            "theta",
            "be in increasing order",
            "entry 0 is above entry 1, by 0.25",
        ),
        (
            "multivariate_gaussian",
            {"cov": [[1, 0], [0.5, 1]]},
            "cov",
            "be symmetric",
            "entries [0,1] and [1,0] differ by 0.5",
        ),
        (
            "multivariate_gaussian",
            {"cov": [[1, 2], [2, 1]]},
            "cov",
            "be positive definite",
            "its eigenvalues run from -1 to 3",
        ),
    ],
)
def test_the_real_fault_is_named(name, wrong, variable, demand, fault):
    found = finding(name, **wrong)
    assert (found.variable, found.kind, found.size) == (variable, "support", 1 / 40)
    assert found.text.startswith(f"{variable} must {demand}")
    assert found.text.endswith(f"in 1 of 40 draws (first in chain 2, draw 7: {fault})")


def test_a_value_that_is_not_finite_comes_first():
    found = finding("hierarchical_means", tau=-1, theta=np.nan)
    assert (found.variable, found.kind) == ("theta[0]", "not finite")
    assert "must be finite" in found.text
