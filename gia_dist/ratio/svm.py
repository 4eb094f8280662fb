"""The thesis's linear SVM: scikit-learn's regressor on 0/1 labels, clipped to [0, 1]."""

import threading
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVR

# liblinear's dual solver draws on one generator a process, so two fits at once would not repeat.
_DUAL_SOLVER = threading.Lock()


class ClippedSVR(LinearSVR):
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> Self:
        if not self.dual:
            return super().fit(X, y, sample_weight)
        with _DUAL_SOLVER, warnings.catch_warnings():
            # On hundreds of correlated features it always stops at its limit of rounds.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return super().fit(X, y, sample_weight)

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        return np.clip(super().predict(X), 0, 1)


def linear_svm(penalty: float, loss: str) -> ClippedSVR:
    if loss == "squared":
        return ClippedSVR(C=penalty, loss="squared_epsilon_insensitive", dual=False)
    return ClippedSVR(C=penalty, loss="epsilon_insensitive", dual=True)
