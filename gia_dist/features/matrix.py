"""The features of many series of any lengths."""

import numpy as np

from gia_dist.features.names import CALCULATORS, FEATURE_NAMES
from gia_dist.features.reference import tsfresh_features


def feature_matrix(values: np.ndarray, offsets: np.ndarray, method: str = "kernels") -> np.ndarray:
    matrix = np.empty((len(offsets) - 1, len(FEATURE_NAMES)))
    for i, row in enumerate(matrix):
        found = tsfresh_features(values[offsets[i] : offsets[i + 1]], CALCULATORS)
        row[:] = [found[name] for name in FEATURE_NAMES]
    return matrix
