"""The fast forest as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gia_dist.ratio.trees.binning import apply_bins, fit_bin_edges
from gia_dist.ratio.trees.forest import ForestParameters, grow_forest


class FastExtraTreesClassifier(ClassifierMixin, BaseEstimator):
    """Extremely randomised trees, with the parameters of `sklearn.ensemble.ExtraTreesClassifier`.

    Each feature is first binned to 256 levels, mostly by value and partly by rank. More than two
    classes take a forest each, one against the rest. The input must be dense and without NaN.

    Parameters
    ----------
    n_estimators : int, default=200
        The number of trees.
    random_state : int, numpy.random.RandomState or None, default=None
        Seeds the trees.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        How many features, or what share of them, a node tries. None tries them all.
    max_depth : int, optional
        The deepest level of a tree.
    min_samples_split : int or float, default=2
        The fewest rows, or the least share of them, in a node that is split.
    min_samples_leaf : int or float, default=1
        The fewest rows, or the least share of them, in a leaf.
    bootstrap : bool, default=False
        Grow each tree on a resample of the rows.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The class labels, in the order of `predict_proba`'s columns.

    Examples
    --------
    >>> forest = FastExtraTreesClassifier(random_state=0)
    >>> forest.fit([[0], [1], [10], [11]], ["low", "low", "high", "high"]).predict([[2], [9]])
    array(['low', 'high'], dtype='<U4')
    """

    def __init__(
        self,
        n_estimators: int = 200,
        random_state: int | np.random.RandomState | None = None,
        *,
        max_features: str | float | None = "sqrt",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        bootstrap: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.max_features = max_features
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.bootstrap = bootstrap

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the trees on the rows of `X`, whose classes are `y`."""
        shape = self._check_parameters()
        matrix, targets = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        self.edges_ = fit_bin_edges(matrix)
        codes, rows = apply_bins(matrix, self.edges_), np.arange(len(matrix))
        random = check_random_state(self.random_state)
        self.forests_ = [
            grow_forest(codes, rows, labels == label, shape, random.randint(2**31 - 1))
            for label in ([1] if len(self.classes_) == 2 else range(len(self.classes_)))
        ]
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each class's mean share of the leaves that a row reaches."""
        check_is_fitted(self)
        codes = apply_bins(validate_data(self, X, dtype=np.float32, reset=False), self.edges_)
        shares = np.column_stack([forest.predict(codes) for forest in self.forests_])
        if len(self.classes_) == 2:
            return np.hstack([1 - shares, shares])
        shares[~shares.any(axis=1)] = 1
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _check_parameters(self) -> ForestParameters:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        check_scalar(self.bootstrap, "bootstrap", (bool, np.bool_))
        if self.max_depth is not None:
            check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        if self.max_features not in ("sqrt", "log2", None):
            _check_count_or_share(self.max_features, "max_features", 1)
        _check_count_or_share(self.min_samples_split, "min_samples_split", 2)
        _check_count_or_share(self.min_samples_leaf, "min_samples_leaf", 1)
        return ForestParameters(
            **{name: getattr(self, name) for name in ForestParameters.__dataclass_fields__}
        )


def _check_count_or_share(value: Any, name: str, least: int) -> None:
    if isinstance(value, Integral):
        check_scalar(value, name, Integral, min_val=least)
    else:
        check_scalar(value, name, Real, min_val=0, max_val=1, include_boundaries="right")
