"""The base estimators behind one interface: train on some rows, then give scores."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats
from gia_dist.errors import missing_extra
from gia_dist.ratio.calibration import Labels, expit
from gia_dist.ratio.trees.forest import ForestParameters, grow_forest
from gia_dist.settings import Settings

FORESTS = ("extra-trees", "sklearn-extra-trees")


class Scorer(Protocol):
    def predict(self, inputs: NDArray[Any], /) -> Floats:
        """One score a row, higher where class 1 is likelier."""


def require_estimator(settings: Settings) -> None:
    """Refuse, before any work, an estimator that is not installed."""
    if settings.estimator == "lstm" and find_spec("torch") is None:
        raise missing_extra("--estimator lstm", "lstm")


def train(
    inputs: NDArray[Any],
    rows: NDArray[np.int64],
    labels: Labels,
    settings: Settings,
    seed: int,
    max_samples: int | None = None,
) -> Scorer:
    """Train the settings' estimator on `inputs[rows]`, which for our forest are binned.

    Each tree of our forest sees at most `max_samples` of the rows.
    """
    if not _has_both(labels):
        return ConstantScorer()
    if settings.estimator == "extra-trees":
        return grow_forest(
            inputs, rows, labels, _get_forest_parameters(settings), seed, max_samples
        )
    return train_clone(make_estimator(settings), inputs[rows], labels, settings.calibration, seed)


def train_clone(
    estimator: Any, inputs: NDArray[Any], labels: Labels, calibration: str, seed: int
) -> Scorer:
    """Train a copy of a scikit-learn estimator, seeding whatever it leaves unseeded."""
    from sklearn.base import clone

    if not _has_both(labels):
        return ConstantScorer()
    copy = clone(estimator)
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    copy.set_params(**dict.fromkeys(unseeded, seed))
    copy.fit(inputs, labels.astype(np.int64))
    return FittedEstimator(copy, as_probability=calibration == "none")


def make_estimator(settings: Settings) -> Any:
    """The settings' estimator, unfitted, with scikit-learn's interface."""
    match settings.estimator:
        case "extra-trees":
            from gia_dist.ratio.trees.classifier import FastExtraTreesClassifier

            return FastExtraTreesClassifier(**vars(_get_forest_parameters(settings)))
        case "sklearn-extra-trees":
            from sklearn.ensemble import ExtraTreesClassifier

            return ExtraTreesClassifier(**vars(_get_forest_parameters(settings)))
        case "svm":
            from gia_dist.ratio.svm import LinearSVM

            return LinearSVM(settings.svm_c, settings.svm_loss)
        case "lstm":
            from gia_dist.ratio.lstm import LSTMClassifier

            return LSTMClassifier(layers=settings.lstm_layers, units=settings.lstm_units)
    return settings.estimator


@dataclass(frozen=True)
class FittedEstimator:
    estimator: Any
    as_probability: bool

    def predict(self, inputs: NDArray[Any]) -> Floats:
        has_margin = hasattr(self.estimator, "decision_function")
        # A margin is the better input to a calibrator: it is not squeezed near 0 and 1.
        if hasattr(self.estimator, "predict_proba") and (self.as_probability or not has_margin):
            scores = self.estimator.predict_proba(inputs)[:, 1]
        elif has_margin:
            scores = self.estimator.decision_function(inputs)
            scores = expit(scores) if self.as_probability else scores
        else:
            scores = self.estimator.predict(inputs)
        scores = np.asarray(scores, dtype=np.float64)
        if not np.isfinite(scores).all():
            raise ValueError(f"{type(self.estimator).__name__} gave scores that are not finite.")
        return scores


class ConstantScorer:
    """What is left when the training rows lack a class."""

    def predict(self, inputs: NDArray[Any]) -> Floats:
        return np.full(len(inputs), 0.5)


def _has_both(labels: Labels) -> bool:
    return bool(labels.any() and not labels.all())


def _get_forest_parameters(settings: Settings) -> ForestParameters:
    return ForestParameters(
        n_estimators=settings.trees,
        max_features=settings.max_features,
        max_depth=settings.max_depth,
        min_samples_split=settings.min_split,
        min_samples_leaf=settings.min_leaf,
        bootstrap=settings.bootstrap,
    )
