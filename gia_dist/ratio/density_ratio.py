"""The density-ratio classifier: a base estimator, a calibrator and the ratio."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gia_dist.arrays import Floats
from gia_dist.ratio import calibration
from gia_dist.ratio.calibration import Calibrator, Labels
from gia_dist.ratio.estimators import Scorer, train_clone
from gia_dist.ratio.trees.classifier import FastExtraTreesClassifier

# A single calibration fold is one of this many.
HOLD_OUT = 5


class DensityRatioClassifier(ClassifierMixin, BaseEstimator):
    """Estimate the ratio of two samples' densities by learning to tell them apart.

    Probabilities are those of two equally common classes, whatever the samples' sizes.

    Parameters
    ----------
    estimator : scikit-learn estimator, optional
        What scores the rows. By default, `FastExtraTreesClassifier`.
    calibration : str, default="sigmoid"
        How scores become probabilities: "none", "histogram", "kde", "isotonic", "interpolated" or
        "sigmoid".
    calibration_folds : int, default=1
        With one, a fifth of the rows is held out for the calibrator. With more, each fold is held
        out in turn and the probabilities are averaged.
    n_jobs : int, optional
        joblib's number of jobs for those fits. Its dask backend spreads them over a cluster.
    random_state : int, numpy.random.RandomState or None, default=None
        Seeds the folds, and the estimator unless it has a seed of its own.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The two labels. `log_ratio` puts the first one's density over the second's.

    Examples
    --------
    The log ratio of N(0, 1) to N(1, 1) at x is 0.5 - x.

    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> labels = np.arange(50_000) % 2
    >>> rows = np.random.default_rng(0).normal(labels)[:, None]
    >>> ratio = DensityRatioClassifier(LogisticRegression(), calibration_folds=5, random_state=0)
    >>> ratio.fit(rows, labels).log_ratio([[0], [1]]).round(1)
    array([ 0.5, -0.5])
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        calibration: str = "sigmoid",
        calibration_folds: int = 1,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.calibration = calibration
        self.calibration_folds = calibration_folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on both samples' rows, with `y` saying which sample each is from."""
        if self.calibration not in (methods := ("none", *calibration.METHODS)):
            raise ValueError(f"calibration must be one of {methods}; got {self.calibration!r}.")
        check_scalar(self.calibration_folds, "calibration_folds", Integral, min_val=1)
        matrix, targets = validate_data(self, X, y)
        check_classification_targets(targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) != 2:
            found = "1 class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise ValueError(f"Only binary classification is supported. y has {found}.")

        random = check_random_state(self.random_state)
        order = _shuffle_rows(matrix, labels, random)
        matrix, labels = matrix[order], labels[order] == 1
        estimator = FastExtraTreesClassifier() if self.estimator is None else self.estimator
        self.folds_ = Parallel(self.n_jobs, prefer="threads")(
            delayed(_fit_fold)(
                estimator, matrix, labels, held, self.calibration, random.randint(2**31 - 1)
            )
            for held in self._hold_out_rows(len(labels))
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The calibrated probability of each class."""
        check_is_fitted(self)
        matrix = validate_data(self, X, reset=False)
        folds = [calibrate(scorer.predict(matrix)) for scorer, calibrate in self.folds_]
        probability = np.mean(folds, axis=0)
        return np.column_stack([1 - probability, probability])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class whose density is the higher at each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def log_ratio(self, X: ArrayLike) -> Floats:
        """The log of the first class's density over the second's. Always finite."""
        return calibration.log_ratio(self.predict_proba(X)[:, 1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _hold_out_rows(self, rows: int) -> list[Labels]:
        if self.calibration == "none":
            return [np.zeros(rows, dtype=bool)]
        # The rows lie class by class, so dealing them out stratifies the folds.
        folds = np.arange(rows) % (
            HOLD_OUT if self.calibration_folds == 1 else self.calibration_folds
        )
        return [folds == fold for fold in range(min(self.calibration_folds, rows))]


def _shuffle_rows(matrix: NDArray[Any], labels: NDArray[Any], random: Any) -> NDArray[np.intp]:
    """The rows class by class, in a random order that does not depend on the one they came in."""
    rows = np.ascontiguousarray(np.column_stack([matrix, labels.astype(np.uint8)]))
    order = np.argsort(rows.view(f"V{rows[0].nbytes}").ravel())[random.permutation(len(rows))]
    return order[np.argsort(labels[order], kind="stable")]


def _fit_fold(
    estimator: Any, matrix: NDArray[Any], labels: Labels, held: Labels, method: str, seed: int
) -> tuple[Scorer, Calibrator]:
    scorer = train_clone(estimator, matrix[~held], labels[~held], method, seed)
    if method == "none":
        return scorer, calibration.fit_prior_correction(labels)
    return scorer, calibration.fit_calibrator(method, scorer.predict(matrix[held]), labels[held])
