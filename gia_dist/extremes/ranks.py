"""Rank standardisation, which frees every column of its units."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from gia_dist.arrays import Floats
from gia_dist.extremes.margins import Margins


class RankStandardiser(TransformerMixin, BaseEstimator):
    """Map each column to the standard Pareto scale, on which P(V > v) = 1 / v.

    `tails` is "upper", "lower" or "both". With both, the d upper columns are followed by the d
    lower ones.
    """

    def __init__(self, tails: str = "upper") -> None:
        self.tails = tails

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        self.margins_ = Margins.of(upward(validate_data(self, X, dtype=np.float64), self.tails))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return self.margins_.ranks(upward(rows, self.tails))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        return tail_names(self, self.tails, input_features)


def upward(rows: Floats, tails: str) -> Floats:
    """Columns whose upper tails are the tails asked for."""
    if tails == "both":
        return np.hstack([rows, -rows])
    if tails not in ("upper", "lower"):
        raise ValueError(f"tails must be 'upper', 'lower' or 'both'; got {tails!r}.")
    return rows if tails == "upper" else -rows


def tail_names(
    fitted: BaseEstimator, tails: str, input_features: ArrayLike | None = None
) -> NDArray[np.object_]:
    """The names of the columns that `upward` gives."""
    names = OneToOneFeatureMixin.get_feature_names_out(fitted, input_features)
    return np.concatenate(["high " + names, "low " + names]) if tails == "both" else names
