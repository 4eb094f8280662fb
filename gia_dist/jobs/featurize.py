"""Everything before the classifier: series, folds and features. It sees the runs pooled."""

import math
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
from gia_dist.features.series import BalanceSeries, count_series, make_series, pad_curves
from gia_dist.jobs.precompile import wait_for_kernels
from gia_dist.ratio.folds import FEWEST_SERIES, POSITIVE, TUNING_FOLDS, FoldAssignment, count_folds
from gia_dist.runs.block import Block
from gia_dist.settings import Settings

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Future

    from gia_dist.engine import Engine

# Series a task. It is fixed, so that sums over blocks do not depend on the cluster.
BLOCK_SERIES = {"kernels": 2000, "tsfresh": 100}

AssignedSeries = tuple[BalanceSeries, FoldAssignment]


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
    series = engine.submit(_make_assigned_series, step_spins, drop_control(settings), *samples)
    remote_assignment = engine.submit(_get_assignment, series)
    assignment, order = engine.gather([remote_assignment, engine.submit(_sort_by_length, series)])
    if assignment is None or not assignment.has_enough(POSITIVE):
        return None

    wait_for_kernels()
    size = BLOCK_SERIES[settings.features]
    extract: Callable[[AssignedSeries, Any], Any]
    names: list[str] = []
    if settings.estimator == "lstm":
        extract, transform = _take_curves, engine.submit(_fit_padding, series)
        curves = engine.submit(extract, series, range(assignment.trainable))
        matrix = engine.submit(call, transform, curves)
    else:
        extract = partial(_extract_features, settings.features)
        parts = np.array_split(order, math.ceil(len(order) / size))
        blocks = [engine.submit(extract, series, rows) for rows in parts]
        blocks, names, transform = preprocess(engine, blocks, settings.imputer)
        if not names:
            return None
        matrix = engine.submit(_stack_blocks, parts, *blocks)
    scoring_only = [
        (rows, dask.delayed(call)(transform, dask.delayed(extract)(series, rows)))
        for rows in _split_ranges(assignment.find_scoring_bounds(), size)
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


def _make_assigned_series(
    step_spins: int, settings: Settings, *samples: Block
) -> AssignedSeries | None:
    shape = step_spins, settings.series, settings.length
    expected = min(count_series(block, *shape) for block in samples[:2])
    if expected < FEWEST_SERIES:
        return None
    folds = count_folds(settings, expected)
    series = make_series(samples, *shape, folds + TUNING_FOLDS * settings.tune, settings.seed)
    columns = series.run, series.fold, series.first, series.last
    return series, FoldAssignment.from_series(*columns, folds, settings.train_series)


def _get_assignment(assigned: AssignedSeries | None) -> FoldAssignment | None:
    return None if assigned is None else assigned[1]


def _sort_by_length(assigned: AssignedSeries | None) -> Integers | None:
    """The trainable series, longest first. Series of one length mostly lack the same features."""
    if assigned is None:
        return None
    series, assignment = assigned
    lengths = np.diff(series.offsets)[assignment.source[: assignment.trainable]]
    return np.argsort(-lengths, kind="stable")


def _split_ranges(bounds: Sequence[int], size: int) -> list[range]:
    return [
        range(start, min(start + size, high))
        for low, high in pairwise(bounds)
        for start in range(low, high, size)
    ]


def _take_curves(assigned: AssignedSeries, rows: Integers | range) -> tuple[Floats, Integers]:
    series, assignment = assigned
    return series.take_curves(assignment.source[np.asarray(rows)])


def _extract_features(method: str, assigned: AssignedSeries, rows: Integers | range) -> Floats:
    return feature_matrix(*_take_curves(assigned, rows), method)


def _stack_blocks(parts: list[Integers], *blocks: NDArray[np.float32]) -> NDArray[np.float32]:
    matrix = np.empty((sum(map(len, parts)), blocks[0].shape[1]), np.float32)
    for rows, block in zip(parts, blocks, strict=True):
        matrix[rows] = block
    return matrix


def _fit_padding(assigned: AssignedSeries) -> Callable[..., NDArray[np.float32]]:
    # The longest few curves lose their ends, or one of them would set the size of all.
    return partial(pad_curves, int(np.quantile(np.diff(assigned[0].offsets), 0.99)))
