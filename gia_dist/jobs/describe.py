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
from gia_dist.features import feature_matrix, prepare
from gia_dist.features.series import Series, expected_series, make_series, padded
from gia_dist.ratio.folds import FEWEST_SERIES, POSITIVE, TUNING_FOLDS, Roster, fold_count
from gia_dist.runs.block import Block
from gia_dist.settings import Settings

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Future

    from gia_dist.engine import Engine

# Series a task. It is fixed, so that sums over blocks do not depend on the cluster.
BLOCK_SERIES = {"kernels": 2000, "tsfresh": 100}

Made = tuple[Series, Roster]


@dataclass(frozen=True)
class Described:
    """A row for each series: its features or, for the LSTM, its curve."""

    roster: Roster
    remote_roster: "Future"
    matrix: "Future"  # The rows of the series that models may train on.
    spare: list[tuple[range, "Delayed"]]  # The other rows, made only when they are scored.
    names: list[str]


def describe(
    engine: "Engine", samples: Sequence["Future"], step_spins: int, settings: Settings
) -> Described | None:
    """From a block of each run. None if they make too few series, or series that are all alike."""
    made = engine.submit(_series, step_spins, for_workers(settings), *samples)
    remote_roster = engine.submit(_roster, made)
    [roster] = engine.gather([remote_roster])
    if roster is None or not roster.has_enough(POSITIVE):
        return None

    size = BLOCK_SERIES[settings.features]
    extract: Callable[[Made, range], Any]
    names: list[str] = []
    if settings.estimator == "lstm":
        extract, transform = _curves, engine.submit(_padding, made)
        curves = engine.submit(extract, made, range(roster.trainable))
        matrix = engine.submit(call, transform, curves)
    else:
        extract = partial(_features, settings.features)
        spans = _spans([0, roster.trainable], size)
        blocks = [engine.submit(extract, made, rows) for rows in spans]
        matrix, names, transform = prepare(engine, blocks, settings.imputer)
        if not names:
            return None
    spare = [
        (rows, dask.delayed(call)(transform, dask.delayed(extract)(made, rows)))
        for rows in _spans(roster.spare_bounds(), size)
    ]
    return Described(roster, remote_roster, matrix, spare, names)


def described_by(settings: Settings) -> tuple[Any, ...]:
    """All that `describe` reads of the settings: where this is equal, so is its result."""
    series = settings.seed, settings.series, settings.length
    folds = settings.folds, settings.train_series, settings.tune
    return *series, *folds, settings.estimator == "lstm", settings.features, settings.imputer


def for_workers(settings: Settings) -> Settings:
    # A control may be a data frame, which must not travel with every task.
    return replace(settings, control=None)


def _series(step_spins: int, settings: Settings, *samples: Block) -> Made | None:
    shape = step_spins, settings.series, settings.length
    expected = min(expected_series(block, *shape) for block in samples[:2])
    if expected < FEWEST_SERIES:
        return None
    folds = fold_count(settings, expected)
    series = make_series(samples, *shape, folds + TUNING_FOLDS * settings.tune, settings.seed)
    columns = series.run, series.fold, series.first, series.last
    return series, Roster.of(*columns, folds, settings.train_series)


def _roster(made: Made | None) -> Roster | None:
    return None if made is None else made[1]


def _spans(bounds: Sequence[int], size: int) -> list[range]:
    return [
        range(start, min(start + size, high))
        for low, high in pairwise(bounds)
        for start in range(low, high, size)
    ]


def _curves(made: Made, rows: range) -> tuple[Floats, Integers]:
    series, roster = made
    return series.curves(roster.source[rows.start : rows.stop])


def _features(method: str, made: Made, rows: range) -> NDArray[np.float64]:
    return feature_matrix(*_curves(made, rows), method)


def _padding(made: Made) -> Callable[..., NDArray[np.float32]]:
    # The longest few curves lose their ends, or one of them would set the size of all.
    return partial(padded, int(np.quantile(np.diff(made[0].offsets), 0.99)))
