"""Searching the estimator's settings with dask-ml, on folds that nothing else uses."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gia_dist.errors import SettingError
from gia_dist.ratio.cross_validation import ModelInputs
from gia_dist.ratio.estimators import FittedEstimator, make_estimator
from gia_dist.ratio.folds import CANDIDATE, CONTROL, FoldAssignment
from gia_dist.ratio.metrics import compute_auc
from gia_dist.settings import Settings

if TYPE_CHECKING:
    from gia_dist.engine import Engine

_TREES: dict[str, list[Any]] = {"min_leaf": [1, 5, 25], "max_features": ["sqrt", 0.1, 0.3]}
GRIDS: dict[str, dict[str, list[Any]]] = {
    "extra-trees": _TREES,
    "sklearn-extra-trees": _TREES,
    "svm": {"svm_c": [1.0, 0.1, 0.01, 0.001, 0.0001]},
    "lstm": {"lstm_layers": [1, 2], "lstm_units": [32, 100]},
}
# The estimators' own names for those settings.
PARAMETERS = {
    "min_leaf": "min_samples_leaf",
    "max_features": "max_features",
    "svm_c": "C",
    "lstm_layers": "layers",
    "lstm_units": "units",
}


def require_grid(settings: Settings) -> None:
    if settings.tune and not isinstance(settings.estimator, str):
        raise SettingError(
            "tune knows only the named estimators. Wrap your own in GridSearchCV and pass that."
        )


def tune(engine: "Engine", data: ModelInputs, settings: Settings) -> dict[str, Any]:
    """The values with the best AUC on the tuning folds; none if those hold too few series."""
    name, values = next(iter(GRIDS[settings.estimator].items()))
    # Each worker searches one slice of the grid.
    slices = [{**GRIDS[settings.estimator], name: [value]} for value in values]
    found = engine.fan_out(_search, slices, data.trainable, data.remote_assignment, settings)
    return max(found, key=lambda best: best[0])[1]


def _search(
    grid: dict[str, list[Any]], inputs: NDArray[Any], assignment: FoldAssignment, settings: Settings
) -> tuple[float, dict[str, Any]]:
    from dask_ml.model_selection import GridSearchCV

    rows = np.flatnonzero(
        ((assignment.fold >= assignment.folds) & (assignment.run != CONTROL))[: len(inputs)]
    )
    labels, folds = (assignment.run[rows] == CANDIDATE).astype(np.int64), assignment.fold[rows]
    usable = [fold for fold in np.unique(folds) if len(np.unique(labels[folds == fold])) == 2]
    if len(usable) < 2:
        return 0.0, {}
    estimator = make_estimator(settings)
    search = GridSearchCV(
        estimator.set_params(random_state=settings.seed % 2**31),
        {PARAMETERS[name]: values for name, values in grid.items()},
        scoring=_score_auc,
        cv=[(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in usable],
        refit=False,
        scheduler="sync",
    ).fit(inputs[rows], labels)
    best = int(np.argmax(search.cv_results_["mean_test_score"]))
    chosen = search.cv_results_["params"][best]
    score = float(search.cv_results_["mean_test_score"][best])
    return score, {name: chosen[PARAMETERS[name]] for name in grid}


def _score_auc(estimator: Any, inputs: NDArray[Any], labels: NDArray[np.int64]) -> float:
    return compute_auc(
        FittedEstimator(estimator, as_probability=False).predict(inputs), labels == 1
    )
