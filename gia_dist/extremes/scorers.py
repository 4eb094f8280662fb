"""The named scoring functions of minimum-volume sets. Each expects standardised columns."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.svm import OneClassSVM

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.cells import Cells
from gia_dist.extremes.distances import Landmarks


class Histogram(BaseEstimator):
    """Counts in the cubes of Scott's rule."""

    def fit(self, rows: Floats, y: Any = None) -> Self:
        self.width_ = 3.5 * len(rows) ** (-1 / (rows.shape[1] + 2))
        self.cells_ = Cells.of(self._places(rows))
        return self

    def score_samples(self, rows: Floats) -> Floats:
        return self.cells_.count(self._places(rows)).astype(np.float64)

    def _places(self, rows: Floats) -> Integers:
        return np.clip(np.rint(rows / self.width_), -1e15, 1e15).astype(np.int64)


class GaussianDensity(BaseEstimator):
    """The scores of scikit-learn's `KernelDensity(bandwidth="scott")`."""

    def fit(self, rows: Floats, y: Any = None) -> Self:
        size, columns = rows.shape
        variance = size ** (-2 / (columns + 4))
        weight = (2 * math.pi * variance) ** (-columns / 2) / size
        self.bumps_ = _Bumps(rows, np.full(size, weight), 1 / (2 * variance))
        return self

    def score_samples(self, rows: Floats) -> Floats:
        return self.bumps_.log_sum(rows)


class SupportVectors(BaseEstimator):
    """The scores of scikit-learn's `OneClassSVM`."""

    def fit(self, rows: Floats, y: Any = None) -> Self:
        decay = 1 / (rows.shape[1] * rows.var()) if rows.var() else 1.0
        machine = OneClassSVM(gamma=decay).fit(rows)
        self.bumps_ = _Bumps(machine.support_vectors_, machine.dual_coef_[0], decay)
        return self

    def score_samples(self, rows: Floats) -> Floats:
        return np.exp(self.bumps_.log_sum(rows))


class _Bumps:
    """A weighted sum of exp(-decay * squared distance), which scikit-learn adds pair by pair."""

    def __init__(self, centres: Floats, weights: Floats, decay: float) -> None:
        self._scale, self._weights = math.sqrt(decay), weights
        self._centres = Landmarks.of(centres * self._scale)

    def log_sum(self, rows: Floats) -> Floats:
        return self._centres.reduce(rows * self._scale, self._log_sum)

    def _log_sum(self, squares: Floats) -> Floats:
        # Relative to the nearest, or a far row's sum would be 0. Subnormal numbers are slow.
        nearest = squares.min(axis=1)
        exponents = np.subtract(nearest[:, None], squares, out=squares).clip(-80, 0, out=squares)
        # In single precision, exp is several times as fast.
        np.exp(exponents, out=exponents, dtype=np.float32)
        return np.log(exponents @ self._weights) - nearest
