"""Marks the exercise of the lesson `gaussian`."""

import numpy as np

from ...engine.marking import (
    Answer,
    Wrong,
    call,
    close,
    expect,
    numbers,
)
from ..data import COV, MEAN, X

FUNCTION = "transform"


def judge(transform: Answer) -> str:
    # Any square root of Σ is right, so the map is read off from where it sends 0 and the axes.
    z = np.vstack([np.zeros(3), np.eye(3), X])
    x = numbers("The result", call(transform, z, MEAN, COV), z.shape)
    expect("The mean", x[0], MEAN, {"Add `mean` after the product.": 0 * MEAN})
    root, B = x[1:4] - MEAN, np.linalg.cholesky(COV)
    slips = {
        "The draws are still uncorrelated: multiply by B.": np.eye(3),
        "Multiply by a square root of Σ, and not by Σ.": COV @ COV,
        "That is BᵀB. Each draw is a row of z, so the product is `z @ B.T`.": B.T @ B,
        "`np.sqrt` works entry by entry; use `np.linalg.cholesky`.": np.sqrt(COV) @ np.sqrt(COV),
        "Scaling each coordinate alone loses the correlations.": np.diag(np.diag(COV)),
    }
    expect("The covariance", root.T @ root, COV, slips)
    if not close(x, MEAN + z @ root):
        raise Wrong("The result must be linear in z, or the draws are not Gaussian.")
    return "Your draws have exactly the mean and the covariance that were asked for."
