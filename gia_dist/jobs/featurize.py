"""Everything before the classifier: series, folds and features. It sees the runs pooled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import call
from typing import TYPE_CHECKING, Any

import dask
import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.features import feature_matrix
from gia_dist.features.preprocessing import preprocess
from gia_dist.features.series import Series, count_series, make_series, pad_curves
from gia_dist.ratio.folds import FEWEST_SERIES, POSITIVE, TUNING_FOLDS, FoldAssignment, count_folds
from gia_dist.runs.block import Block
from gia_dist.settings import Settings

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Future

    from gia_dist.engine import Engine

# Series a task. It is fixed, so that sums over blocks do not depend on the cluster.
BLOCK_SERIES = {"kernels": 2000, "tsfresh": 100}

Made = tuple[Series, FoldAssignment]


@dataclass(frozen=True)
class FeatureSet:
    """A row for each series: its features or, for the LSTM, its curve."""

    assignment: FoldAssignment
    remote_assignment: "Future"
    matrix: "Future"  # The rows of the series that models may train on.
    scoring_only: list[tuple[range, "Delayed"]]  # The other rows, made only when they are scored.
    names: list[str]


def featurize(
    engine: "Engine", samples: Sequence["Future"], step_spins: int, settings: Settings
) -> FeatureSet | None:
    """From a block of each run. None if they make too few series, or series that are all alike."""
    made = engine.submit(_series, step_spins, drop_control(settings), *samples)
    remote_assignment = engine.submit(_get_assignment, made)
    [assignment] = engine.gather([remote_assignment])
    if assignment is None or not assignment.has_enough(POSITIVE):
        return None

    size = BLOCK_SERIES[settings.features]
    extract: Callable[[Made, range], Any]
    names: list[str] = []
    if settings.estimator == "lstm":
        extract, transform = _curves, engine.submit(_padding, made)
        curves = engine.submit(extract, made, range(assignment.trainable))
        matrix = engine.submit(call, transform, curves)
    else:
        extract = partial(_features, settings.features)
        spans = _spans([0, assignment.trainable], size)
        blocks = [engine.submit(extract, made, rows) for rows in spans]
        matrix, names, transform = preprocess(engine, blocks, settings.imputer)
        if not names:
            return None
    scoring_only = [
        (rows, dask.delayed(call)(transform, dask.delayed(extract)(made, rows)))
        for rows in _spans(assignment.find_scoring_bounds(), size)
    ]
    return FeatureSet(assignment, remote_assignment, matrix, scoring_only, names)


def get_feature_settings(settings: Settings) -> tuple[Any, ...]:
    """All that `featurize` reads of the settings: where this is equal, so is its result."""
    series = settings.seed, settings.series, settings.length
    folds = settings.folds, settings.train_series, settings.tune
    return *series, *folds, settings.estimator == "lstm", settings.features, settings.imputer


def drop_control(settings: Settings) -> Settings:
    # A control may be a data frame, which must not travel with every task.
    return replace(settings, control=None)


def _series(step_spins: int, settings: Settings, *samples: Block) -> Made | None:
    shape = step_spins, settings.series, settings.length
    expected = min(count_series(block, *shape) for block in samples[:2])
    if expected < FEWEST_SERIES:
        return None
    folds = count_folds(settings, expected)
    series = make_series(samples, *shape, folds + TUNING_FOLDS * settings.tune, settings.seed)
    columns = series.run, series.fold, series.first, series.last
    return series, FoldAssignment.from_series(*columns, folds, settings.train_series)


def _get_assignment(made: Made | None) -> FoldAssignment | None:
    return None if made is None else made[1]


def _spans(bounds: Sequence[int], size: int) -> list[range]:
    return [
        range(start, min(start + size, high))
        for low, high in pairwise(bounds)
        for start in range(low, high, size)
    ]


def _curves(made: Made, rows: range) -> tuple[Floats, Integers]:
    series, assignment = made
    return series.curves(assignment.source[rows.start : rows.stop])


def _features(method: str, made: Made, rows: range) -> NDArray[np.float64]:
    return feature_matrix(*_curves(made, rows), method)


def _padding(made: Made) -> Callable[..., NDArray[np.float32]]:
    # The longest few curves lose their ends, or one of them would set the size of all.
    return partial(pad_curves, int(np.quantile(np.diff(made[0].offsets), 0.99)))
