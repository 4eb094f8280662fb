"""The named scoring functions of minimum-volume sets. Each expects standardised columns."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.svm import OneClassSVM

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.cells import Cells
from gia_dist.extremes.distances import log_sum_gaussians


class CubeHistogram(BaseEstimator):
    """Counts in the cubes of Scott's rule."""

    def fit(self, rows: Floats, y: Any = None) -> Self:
        self.width_ = 3.5 * len(rows) ** (-1 / (rows.shape[1] + 2))
        self.cells_ = Cells.from_places(self._locate_cells(rows))
        return self

    def score_samples(self, rows: Floats) -> Floats:
        return self.cells_.count(self._locate_cells(rows)).astype(np.float64)

    def _locate_cells(self, rows: Floats) -> Integers:
        return np.clip(np.rint(rows / self.width_), -1e15, 1e15).astype(np.int64)


class GaussianDensity(BaseEstimator):
    """The scores of scikit-learn's `KernelDensity(bandwidth="scott")`."""

    def fit(self, rows: Floats, y: Any = None) -> Self:
        size, columns = rows.shape
        variance = size ** (-2 / (columns + 4))
        weight = (2 * math.pi * variance) ** (-columns / 2) / size
        self.gaussians_ = _Gaussians(rows, np.full(size, weight), 1 / (2 * variance))
        return self

    def score_samples(self, rows: Floats) -> Floats:
        return self.gaussians_.log_sum(rows)


class SupportVectors(BaseEstimator):
    """The scores of scikit-learn's `OneClassSVM`."""

    def fit(self, rows: Floats, y: Any = None) -> Self:
        decay = 1 / (rows.shape[1] * rows.var()) if rows.var() else 1.0
        machine = OneClassSVM(gamma=decay).fit(rows)
        self.gaussians_ = _Gaussians(machine.support_vectors_, machine.dual_coef_[0], decay)
        return self

    def score_samples(self, rows: Floats) -> Floats:
        return np.exp(self.gaussians_.log_sum(rows))


@dataclass(frozen=True)
class _Gaussians:
    """A weighted sum of exp(-decay * squared distance), which scikit-learn adds pair by pair."""

    centres: Floats
    weights: Floats
    decay: float

    def log_sum(self, rows: Floats) -> Floats:
        scale = math.sqrt(self.decay)
        return log_sum_gaussians(rows * scale, self.centres * scale, self.weights)
