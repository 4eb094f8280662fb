"""tsfresh's `extract_features`, for pandas and Dask frames."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from dask.system import CPU_COUNT

from gia_dist.errors import InputError
from gia_dist.features.kernels import families_for
from gia_dist.features.matrix import batches, by_kernels
from gia_dist.features.names import COMPREHENSIVE, FEATURE_NAMES, TIMEWISE, list_names
from gia_dist.features.reference import tsfresh_features
from gia_dist.features.tables import Columns, Kind, kinds_of

Calculators = Mapping[Any, Any]

KERNEL_COLUMNS = {name: column for column, name in enumerate(FEATURE_NAMES)}


def extract_features(
    timeseries_container: Any,
    default_fc_parameters: Calculators | None = None,
    kind_to_fc_parameters: Mapping[Any, Calculators] | None = None,
    column_id: Any = None,
    column_sort: Any = None,
    column_kind: Any = None,
    column_value: Any = None,
    *,
    n_jobs: int | None = None,
    impute_function: Callable[[pd.DataFrame], Any] | None = None,
    disable_progressbar: bool = True,
) -> Any:
    """tsfresh's table of features, with one row an id; the arguments are tsfresh's.

    The series come in a wide or a long frame, or in a dict of frames by kind. A Dask frame gives a
    lazy Dask frame. `n_jobs` counts threads, by default one a core. There is no progress bar.
    """
    if default_fc_parameters is None:
        default_fc_parameters = COMPREHENSIVE if kind_to_fc_parameters is None else {}
    columns = Columns(column_id, column_sort, column_kind, column_value)
    extraction = _Extraction(columns, default_fc_parameters, kind_to_fc_parameters or {})
    if hasattr(timeseries_container, "map_partitions"):
        if impute_function is not None:
            raise InputError("impute_function needs the whole table: apply it after compute().")
        return extraction.lazy_table(timeseries_container)

    threads = CPU_COUNT if n_jobs is None or n_jobs < 0 else max(n_jobs, 1)
    table = extraction.table(timeseries_container, threads)
    if impute_function is not None:
        impute_function(table)
    return table


@dataclass(frozen=True)
class _Extraction:
    columns: Columns
    default: Calculators
    by_kind: Mapping[Any, Calculators]

    def table(self, container: Any, threads: int = 1) -> pd.DataFrame:
        tables = [
            _features(kind, self.by_kind.get(kind.name, self.default), threads)
            for kind in kinds_of(container, self.columns)
        ]
        if len(tables) == 1:
            return tables[0]
        return pd.concat(tables, axis=1, sort=False).sort_index() if tables else pd.DataFrame()

    def lazy_table(self, frame: Any) -> Any:
        if self.columns.sort is None:
            raise InputError("A Dask frame needs column_sort: its shuffle keeps no order of rows.")
        # One point of each kind is enough to learn the table's columns.
        if self.columns.kind is None:
            sample = frame.partitions[0].head(1)
            sample = sample if len(sample) else frame.head(1, npartitions=-1)
        else:
            sample = frame.drop_duplicates(self.columns.kind).compute()
        meta = self.table(sample).iloc[:0]
        gathered = frame.shuffle(self.columns.id)
        return gathered.map_partitions(self._partition, list(meta), meta=meta).clear_divisions()

    def _partition(self, frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        return self.table(frame).reindex(columns=names)


def _features(kind: Kind, calculators: Calculators, threads: int) -> pd.DataFrame:
    names: list[str] = []
    foreign = []
    for calculator, grid in calculators.items():
        ours = list_names(calculator, grid)
        if all(name in KERNEL_COLUMNS for name in ours):
            names += ours
        elif calculator != TIMEWISE or isinstance(kind.points.index, pd.DatetimeIndex):
            foreign.append(_from_tsfresh(kind, {calculator: grid}))
            names += list(foreign[-1])

    names = list(dict.fromkeys(names))
    theirs = {name for part in foreign for name in part}
    table = _from_kernels(kind, [name for name in names if name not in theirs], threads)
    if foreign:
        table = pd.concat([table, *foreign], axis=1)[names]
    return table.set_axis([f"{kind.name}__{name}" for name in names], axis=1)


def _from_kernels(kind: Kind, names: list[str], threads: int) -> pd.DataFrame:
    values, families = kind.points.to_numpy(), families_for(names)
    everything = tuple(names) == FEATURE_NAMES
    chosen = slice(None) if everything else [KERNEL_COLUMNS[name] for name in names]
    matrix = np.empty((len(kind.ids), len(names)))

    def fill(rows: np.ndarray) -> None:
        matrix[rows] = by_kernels(values, kind.offsets, rows, families)[:, chosen]

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, batches(kind.offsets, threads) if names else []))
    return pd.DataFrame(matrix, kind.ids, names, copy=False)


def _from_tsfresh(kind: Kind, calculators: Calculators) -> pd.DataFrame:
    series = (kind.points.iloc[start:end] for start, end in pairwise(kind.offsets))
    return pd.DataFrame([tsfresh_features(points, calculators) for points in series], kind.ids)
