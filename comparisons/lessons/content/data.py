"""The inputs that answers are tried on."""

import numpy as np

from ...cases import datasets

X = datasets.inputs(70, 9, 3, shared=0.5)
Y = X @ [1, -2, 0.5] + 0.6 * datasets.normal(72, 9)
MEAN = np.array([1.0, -2.0, 0.5])
COV = np.array([[4.0, 1.2, 0.5], [1.2, 2.0, 0.3], [0.5, 0.3, 0.7]])
SIGMA = 0.6
