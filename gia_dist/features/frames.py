"""tsfresh's `extract_features`, for pandas and Dask frames."""

import cProfile
import os
import pstats
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from dask.system import CPU_COUNT

from gia_dist.errors import InputError
from gia_dist.features.frame_layouts import FrameRoles, KindSeries, split_kinds
from gia_dist.features.kernels import select_families
from gia_dist.features.matrix import compute_by_kernels, split_batches
from gia_dist.features.names import COMPREHENSIVE, FEATURE_NAMES, TIMEWISE, list_names
from gia_dist.features.tsfresh_backend import run_tsfresh

Calculators = Mapping[Any, Any]

KERNEL_COLUMNS = {name: column for column, name in enumerate(FEATURE_NAMES)}


def extract_features(
    timeseries_container: Any,
    default_fc_parameters: Calculators | None = None,
    kind_to_fc_parameters: Mapping[Any, Calculators] | None = None,
    column_id: Hashable | None = None,
    column_sort: Hashable | None = None,
    column_kind: Hashable | None = None,
    column_value: Hashable | None = None,
    chunksize: int | None = None,
    n_jobs: int | None = None,
    show_warnings: bool = False,
    disable_progressbar: bool = True,
    impute_function: Callable[[pd.DataFrame], Any] | None = None,
    profile: bool = False,
    profiling_filename: str | os.PathLike[str] = "profile.txt",
    profiling_sorting: str = "cumulative",
    distributor: Any = None,
    pivot: bool = True,
) -> Any:
    """Compute tsfresh's table of features. The arguments are tsfresh's, in its order.

    Parameters
    ----------
    timeseries_container : pandas.DataFrame, dict of them by kind, or dask.dataframe.DataFrame
        The series, in wide or long form.
    default_fc_parameters : mapping, optional
        The calculators and their parameters. By default, the comprehensive set.
    kind_to_fc_parameters : mapping, optional
        Other calculators for the kinds that it names.
    column_id : hashable
        The column that tells the series apart.
    column_sort : hashable, optional
        The column that orders a series's points. By default, they are in the order of the rows.
    column_kind, column_value : hashable, optional
        For a long frame. Without them, every other column is a kind.
    chunksize : int, optional
        Has no effect: series are batched to fit the processor's cache.
    n_jobs : int, optional
        The number of threads; by default one a core. No process is started.
    show_warnings : bool, default=False
        Show the warnings of the calculators that tsfresh itself runs. The kernels give none.
    disable_progressbar : bool, default=True
        Has no effect: there is no progress bar.
    impute_function : callable, optional
        Called on the finished table, to change it in place.
    profile : bool, default=False
        Work in one thread under `cProfile`, and write its statistics to a file.
    profiling_filename : path, default="profile.txt"
        That file.
    profiling_sorting : str, default="cumulative"
        The order of the statistics, as in `pstats`.
    distributor : tsfresh distributor, optional
        It is given no work, and is closed, as tsfresh would leave it. To use a cluster, pass a
        Dask frame.
    pivot : bool, default=True
        If false, give a list of (id, feature, value), or for a Dask frame those three columns.

    Returns
    -------
    pandas.DataFrame or dask.dataframe.DataFrame or list
        A row for each id, and a column for each kind and feature. A Dask frame gives a lazy one.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"player": ["a", "a", "b"], "balance": [1, 3, 5]})
    >>> extract_features(frame, {"mean": None}, column_id="player")
       balance__mean
    a            2.0
    b            5.0
    """
    if default_fc_parameters is None:
        default_fc_parameters = COMPREHENSIVE if kind_to_fc_parameters is None else {}
    is_lazy = hasattr(timeseries_container, "map_partitions")
    if impute_function is not None and is_lazy:
        raise InputError("impute_function needs the whole table: apply it after compute().")
    if impute_function is not None and not pivot:
        raise InputError("impute_function needs a table, which pivot=False does not give.")
    if distributor is not None:
        distributor.close()

    roles = FrameRoles(column_id, column_sort, column_kind, column_value)
    by_kind = kind_to_fc_parameters or {}
    extraction = _Extraction(roles, default_fc_parameters, by_kind, show_warnings)
    threads = 1 if profile else CPU_COUNT if n_jobs is None or n_jobs < 0 else max(n_jobs, 1)
    with _record_profile(profiling_filename, profiling_sorting) if profile else nullcontext():
        if is_lazy:
            return extraction.build_lazily(timeseries_container, pivot)
        if not pivot:
            return extraction.list_values(timeseries_container, threads)
        table = extraction.build_table(timeseries_container, threads)
        if impute_function is not None:
            impute_function(table)
        return table


@contextmanager
def _record_profile(path: str | os.PathLike[str], sorting: str) -> Iterator[None]:
    with cProfile.Profile() as profiler:
        yield
    with open(path, "w", encoding="utf-8") as stream:
        pstats.Stats(profiler, stream=stream).sort_stats(sorting).print_stats()


@dataclass(frozen=True)
class _Extraction:
    roles: FrameRoles
    default: Calculators
    by_kind: Mapping[Any, Calculators]
    show_warnings: bool

    def build_table(self, container: Any, threads: int = 1) -> pd.DataFrame:
        tables = [self._extract(kind, threads) for kind in split_kinds(container, self.roles)]
        if len(tables) == 1:
            return tables[0]
        return pd.concat(tables, axis=1, sort=False).sort_index() if tables else pd.DataFrame()

    def list_values(self, container: Any, threads: int = 1) -> list[tuple[Any, str, float]]:
        values: list[tuple[Any, str, float]] = []
        for kind in split_kinds(container, self.roles):
            table = self._extract(kind, threads)
            for label, row in zip(table.index, table.to_numpy().tolist(), strict=True):
                values += zip(repeat(label), table.columns, row)
        return values

    def build_lazily(self, frame: Any, pivot: bool) -> Any:
        if self.roles.sort is None:
            raise InputError("A Dask frame needs column_sort: its shuffle keeps no order of rows.")
        # One point of each kind is enough to learn the table's columns.
        if self.roles.kind is None:
            sample = frame.partitions[0].head(1)
            sample = sample if len(sample) else frame.head(1, npartitions=-1)
        else:
            sample = frame.drop_duplicates(self.roles.kind).compute()
        names = list(self.build_table(sample)) if pivot else None
        meta = self._build_partition(sample, names).iloc[:0]
        gathered = frame.shuffle(self.roles.id)
        return gathered.map_partitions(self._build_partition, names, meta=meta).clear_divisions()

    def _build_partition(self, frame: pd.DataFrame, names: list[str] | None) -> pd.DataFrame:
        if names is not None:
            return self.build_table(frame).reindex(columns=names)
        types = {self.roles.id: frame[self.roles.id].dtype, "variable": str, "value": float}
        return pd.DataFrame(self.list_values(frame), columns=list(types)).astype(types)

    def _extract(self, kind: KindSeries, threads: int) -> pd.DataFrame:
        names: list[str] = []
        foreign = []
        for calculator, grid in self.by_kind.get(kind.name, self.default).items():
            ours = list_names(calculator, grid)
            if all(name in KERNEL_COLUMNS for name in ours):
                names += ours
            elif calculator != TIMEWISE or isinstance(kind.points.index, pd.DatetimeIndex):
                lengths = np.diff(kind.offsets)
                found = run_tsfresh(kind.points, lengths, {calculator: grid}, self.show_warnings)
                foreign.append(pd.DataFrame(found, kind.ids))
                names += list(foreign[-1])

        names = list(dict.fromkeys(names))
        theirs = {name for part in foreign for name in part}
        table = _run_kernels(kind, [name for name in names if name not in theirs], threads)
        if foreign:
            table = pd.concat([table, *foreign], axis=1)[names]
        return table.set_axis([f"{kind.name}__{name}" for name in names], axis=1)


def _run_kernels(kind: KindSeries, names: list[str], threads: int) -> pd.DataFrame:
    values, families = kind.points.to_numpy(), select_families(names)
    everything = tuple(names) == FEATURE_NAMES
    chosen = slice(None) if everything else [KERNEL_COLUMNS[name] for name in names]
    matrix = np.empty((len(kind.ids), len(names)))

    def fill(rows: np.ndarray) -> None:
        matrix[rows] = compute_by_kernels(values, kind.offsets, rows, families)[:, chosen]

    with ThreadPoolExecutor(threads) as pool:
        list(
            (pool.map if threads > 1 else map)(
                fill, split_batches(kind.offsets, threads) if names else []
            )
        )
    return pd.DataFrame(matrix, kind.ids, names, copy=False)
