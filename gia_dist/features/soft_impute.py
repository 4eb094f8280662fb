"""SoftImpute as a scikit-learn transformer."""

from collections.abc import Iterator
from hashlib import sha256
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from gia_dist.features.low_rank import group_by_gaps, solve_gaps
from gia_dist.features.soft_impute_rounds import complete_matrix


class SoftImpute(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill NaN from a low-rank model, by repeated shrinking of the singular values.

    The parameters, their defaults and the results are those of fancyimpute's SoftImpute. Gaps start
    at zero and columns are not centred, so standardise them first.

    Parameters
    ----------
    shrinkage_value : float, optional
        What is taken off each singular value. By default, a fiftieth of the largest.
    convergence_threshold : float, default=0.001
        Stop when a round moves the filled values by less than this share.
    max_iters : int, default=100
        The most rounds.

    Attributes
    ----------
    shrinkage_value_ : float
        The shrinkage that was used.
    n_iter_ : int
        The number of rounds that were run.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.outer(np.linspace(-1, 1, 21), [1, 2, 3])
    >>> rows[-1, 1] = np.nan
    >>> SoftImpute().fit_transform(rows)[-1].round(1)
    array([1. , 1.9, 3. ])
    """

    def __init__(
        self,
        shrinkage_value: float | None = None,
        convergence_threshold: float = 0.001,
        max_iters: int = 100,
    ) -> None:
        self.shrinkage_value = shrinkage_value
        self.convergence_threshold = convergence_threshold
        self.max_iters = max_iters

    def fit(self, X: ArrayLike, y: Any = None) -> "SoftImpute":
        """Fit the low-rank model to `X`, in which NaN marks a gap. `y` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Fit the model, and return a copy of `X` with its gaps filled. `y` is ignored."""
        if self.shrinkage_value is not None:
            check_scalar(
                self.shrinkage_value,
                "shrinkage_value",
                Real,
                min_val=0,
                include_boundaries="neither",
            )
        check_scalar(self.convergence_threshold, "convergence_threshold", Real, min_val=0)
        check_scalar(self.max_iters, "max_iters", Integral, min_val=1)
        matrix, gaps, dtype = self._validate(X, reset=True)
        fingerprints = list(_hash_rows(matrix, gaps))
        self._basis, self.shrinkage_value_, self.n_iter_ = complete_matrix(
            matrix, gaps, self.shrinkage_value, self.convergence_threshold, self.max_iters
        )
        # The rounds stop short of their limit, so the model alone would not give these back.
        self._fillings = {key: matrix[row, gaps[row]] for row, key in fingerprints}
        return matrix.astype(dtype, copy=False)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Fill each row from the fitted model; a row that `fit` saw is filled as it was then."""
        check_is_fitted(self)
        matrix, gaps, dtype = self._validate(X, reset=False)
        for row, key in _hash_rows(matrix, gaps):
            if key in self._fillings:
                matrix[row, gaps[row]] = self._fillings[key]
                gaps[row] = False
        for rows, columns in group_by_gaps(gaps):
            weights = self._basis[columns] @ self._basis.T
            matrix[np.ix_(rows, columns)] = solve_gaps(matrix[rows], columns, weights)
        return matrix.astype(dtype, copy=False)

    def _validate(self, X: ArrayLike, reset: bool) -> tuple[np.ndarray, np.ndarray, np.dtype]:
        given = validate_data(
            self, X, reset=reset, dtype=[np.float64, np.float32], ensure_all_finite="allow-nan"
        )
        matrix = np.array(given, dtype=np.float64, order="C")
        gaps = np.isnan(matrix)
        matrix[gaps] = 0.0
        return matrix, gaps, given.dtype

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _hash_rows(matrix: np.ndarray, gaps: np.ndarray) -> Iterator[tuple[int, bytes]]:
    for row in np.flatnonzero(gaps.any(axis=1)).tolist():
        yield row, sha256(matrix[row].tobytes() + gaps[row].tobytes()).digest()
