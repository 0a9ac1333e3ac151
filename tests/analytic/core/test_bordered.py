import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from exactzoo.analytic.core.bordered import Factors, Layout, arrange


def precision(layout, rng):
    i, j = np.indices((layout.size,) * 2)
    kept = (abs(i - j) <= layout.width) | (np.maximum(i, j) >= layout.banded)
    matrix = rng.normal(size=kept.shape) * kept
    return matrix + matrix.T + 3 * layout.size * np.eye(layout.size)


@pytest.mark.parametrize(
    "shape", [(6, 0, 0), (6, 6, 0), (9, 7, 0), (9, 9, 2), (12, 9, 3), (3, 2, 1)]
)
def test_factors_match_a_dense_solve_and_a_bad_matrix_spoils_no_other(shape):
    layout, rng = Layout(*shape), np.random.default_rng(1)
    matrices = np.array([precision(layout, rng) for _ in range(5)])
    matrices[1, 0, 1] = matrices[1, 1, 0] = matrices[1, 0, -1] = matrices[1, -1, 0] = 1e3
    matrices[1, -1, -1], matrices[3] = -1, np.nan
    factors, good = Factors(layout, np.array([layout.pack(a) for a in matrices])), [0, 2, 4]
    assert factors.lost.tolist() == [False, True, False, True, False]

    a, x = matrices[good], rng.normal(size=(5, layout.size, 2))
    assert_allclose(factors.solve(x)[good], np.linalg.solve(a, x[good]))
    assert_allclose(factors.whiten(x)[good], np.linalg.cholesky(a).mT @ x[good])
    assert_allclose(factors.whiten(factors.colour(x))[good], x[good])
    assert_allclose(2 * factors.log_determinant[good], np.linalg.slogdet(a)[1])
    own, spread = factors.covariance()
    variances = np.pad(own, [(0, 0), (0, layout.border)]) + (spread**2).sum(-1)
    assert_allclose(variances[good], np.diagonal(np.linalg.inv(a), axis1=1, axis2=2))


def test_a_shuffled_band_and_its_border_are_found():
    rng = np.random.default_rng(2)
    order = rng.permutation(200)
    pattern = sparse.csr_array(precision(Layout(200, 198, 1), rng)[order][:, order])
    assert arrange(pattern, np.zeros(200, bool))[1] == Layout(200, 198, 1)
