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

    Parameters
    ----------
    tails : {"upper", "lower", "both"}, default="upper"
        Which tail gets the large ranks. With both, the d upper columns come before the d lower.

    Examples
    --------
    >>> RankStandardiser().fit_transform([[10], [30], [20]]).ravel().round(2)
    array([1.  , 2.  , 1.33])
    """

    def __init__(self, tails: str = "upper") -> None:
        self.tails = tails

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Store each column's values. `y` is ignored."""
        self.margins_ = Margins.fit(
            orient_tails(validate_data(self, X, dtype=np.float64), self.tails)
        )
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Each value's rank, from 1 to one more than the number of training rows."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return self.margins_.ranks(orient_tails(rows, self.tails))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        return name_tails(self, self.tails, input_features)


def orient_tails(rows: Floats, tails: str) -> Floats:
    """Columns whose upper tails are the tails asked for."""
    if tails == "both":
        return np.hstack([rows, -rows])
    if tails not in ("upper", "lower"):
        raise ValueError(f"tails must be 'upper', 'lower' or 'both'; got {tails!r}.")
    return rows if tails == "upper" else -rows


def name_tails(
    fitted: BaseEstimator, tails: str, input_features: ArrayLike | None = None
) -> NDArray[np.object_]:
    """The names of the columns that `orient_tails` gives."""
    names = OneToOneFeatureMixin.get_feature_names_out(fitted, input_features)
    return np.concatenate(["high " + names, "low " + names]) if tails == "both" else names
