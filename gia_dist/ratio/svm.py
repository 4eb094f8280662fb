"""The thesis's linear SVM: scikit-learn's regressor on 0/1 labels, clipped to [0, 1]."""

import threading
import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ridge_regression
from sklearn.svm import LinearSVR

# liblinear's dual solver draws on one generator a process, so two fits at once would not repeat.
_DUAL_SOLVER = threading.Lock()


class LinearSVM(RegressorMixin, BaseEstimator):
    """`loss` is "squared" or "epsilon", and `C` is the penalty on it."""

    def __init__(
        self,
        C: float = 1.0,
        loss: str = "squared",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.C = C
        self.loss = loss
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        # As in liblinear, the intercept is one more penalised weight.
        rows = np.column_stack([X, np.ones(np.shape(X)[0])])
        if self.loss == "squared":
            # With no insensitive band this loss is a ridge's, whose exact solution takes a
            # fiftieth of the time that liblinear needs to come near it.
            self.weights_ = ridge_regression(rows, y, 1 / (2 * self.C), solver="cholesky")
            return self
        machine = LinearSVR(
            C=self.C, fit_intercept=False, dual=True, random_state=self.random_state
        )
        with _DUAL_SOLVER, warnings.catch_warnings():
            # On hundreds of correlated features it always stops at its limit of rounds.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.weights_ = machine.fit(rows, y).coef_
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        return np.clip(np.asarray(X) @ self.weights_[:-1] + self.weights_[-1], 0, 1)
