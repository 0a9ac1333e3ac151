import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from numpy.testing import assert_allclose

from exactzoo.comparisons.targets.degrees import degrees
from exactzoo.comparisons.targets.interpreted import interpret, vectorise

A = pt.matrix(shape=(3, 3))
SPD = A @ A.T + np.eye(3)


@pytest.mark.parametrize(
    "output",
    [
        pt.softplus(40 * A) + pt.log1mexp(-abs(A)) + A * A.T * A[0],
        pt.clip(A, A, 0.2) + pt.clip(A, 0.3, A[1]) + pt.tri_gamma(abs(A)) + (A > 0).astype(float),
        pt.alloc(A[0], 2, 3) + pt.alloc(A[1, 1], A.shape[0]),
        pt.linalg.cholesky(SPD, lower=False),
        pt.linalg.solve_triangular(SPD, A[0], lower=True),
        pt.linalg.solve_triangular(SPD, A, lower=False, unit_diagonal=True),
        pytest.param(pt.logsumexp(900 * A, axis=0) + pt.diag(A[1]), marks=pytest.mark.slow),
    ],
)
def test_batches_match_pytensors_own_values(output):
    batch, values = pt.tensor(shape=(None, 3, 3)), np.random.default_rng(1).normal(size=(4, 3, 3))
    one = pytensor.function([A], output, mode=pytensor.compile.mode.Mode("py", "stabilize"))
    (found,) = interpret([batch], vectorise([output], {A: batch}))(values)
    assert_allclose(found, [one(each) for each in values], rtol=1e-10)


B, S = pt.vector(), pt.scalar()


@pytest.mark.parametrize(
    ("graph", "degree"),
    [
        (pt.exp(S) * B.shape[0], 0),
        (pt.switch(S > 0, B[::-1].cumsum() / S, 2), 1),
        (((B - S) ** 2).sum() + B @ B, 2),
        (B * B**2, 3),
        (pt.switch(B > 0, B, 2 * B), np.inf),
        (S / B, np.inf),
        (B.astype("int64") * 2.0, np.inf),
        (B.cumprod(), np.inf),
        (B**S, np.inf),
    ],
)
def test_degrees(graph, degree):
    assert degrees([graph], {B: 1}) == [degree]
