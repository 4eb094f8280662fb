"""What the detectors share: a score, and the level below which a row is an outlier."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from gia_dist.arrays import Floats, Integers

# Rows are scored about this many values at a time, which bounds the temporary arrays.
_BATCH_VALUES = 2**19

Seed = int | np.random.RandomState | None


class LevelSet(OutlierMixin, BaseEstimator, ABC):
    mass: float
    offset_: float

    def score_samples(self, X: ArrayLike) -> Floats:
        """Lower is more abnormal."""
        return self._apply(self._score, X)

    def decision_function(self, X: ArrayLike) -> Floats:
        """Negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Integers:
        """-1 for an outlier, and 1 for a normal row."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    @abstractmethod
    def _score(self, rows: Floats) -> Floats: ...

    def _check_training_rows(self, X: ArrayLike) -> Floats:
        check_scalar(self.mass, "mass", Real, min_val=0, max_val=1, include_boundaries="right")
        return validate_data(self, X, dtype=np.float64, ensure_min_samples=2)

    def _apply(self, function: Callable[[Floats], NDArray], X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        return apply_in_batches(function, validate_data(self, X, dtype=np.float64, reset=False))


def apply_in_batches(function: Callable[[Floats], NDArray], rows: Floats) -> NDArray:
    size = max(_BATCH_VALUES // max(rows.shape[1], 16), 1)
    return np.concatenate([function(rows[i : i + size]) for i in range(0, len(rows), size)])
