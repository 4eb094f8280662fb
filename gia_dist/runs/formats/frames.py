"""Pieces of a pandas or Dask frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from gia_dist.errors import InputError
from gia_dist.runs.faults import RowFault
from gia_dist.runs.formats.piece import RawColumns, SourcePiece
from gia_dist.runs.schema.layouts import detect_layout
from gia_dist.settings import Settings


@dataclass(frozen=True, kw_only=True)
class FramePiece(SourcePiece):
    first_row: int = 0
    partition: int | None = None  # Of a Dask frame, whose rows cannot be counted beforehand.

    def fetch(self, data: Any) -> tuple[SourcePiece, Callable[[], RawColumns]]:
        return self, lambda: RawColumns(_table(data, self.columns))

    def locate(self, fault: RowFault) -> str:
        within = "" if self.partition is None else f" of partition {self.partition}"
        return f"position {self.first_row + fault.rows[0]}{within}"


def plan_frame(frame: Any, settings: Settings) -> tuple[list[SourcePiece], list[Any]]:
    """The pieces, and the data of each: a pandas frame, or a Delayed that gives one."""
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(
            f"A run is a path, a URL, or a pandas or Dask frame; got a {type(frame).__name__}."
        )
    is_lazy = hasattr(frame, "to_delayed")
    name = "a Dask frame" if is_lazy else "a pandas frame"
    levels = [frame.index.name] if is_lazy else frame.index.names
    if any(level is not None and level not in frame.columns for level in levels):
        frame = frame.reset_index()
    labels = {str(label): label for label in frame.columns}
    layout = detect_layout([str(label) for label in frame.columns], name, settings)
    frame = frame[[labels[column] for column in dict.fromkeys(layout.columns.values())]]
    shared: dict[str, Any] = {"name": name, "format": name[2:], "layout": layout}
    size = settings.block_spins
    if is_lazy:
        data = frame.to_delayed()
        return [FramePiece(**shared, rows=size, partition=i) for i in range(len(data))], data
    starts = range(0, max(len(frame), 1), size)
    return (
        [FramePiece(**shared, rows=min(size, len(frame) - i), first_row=i) for i in starts],
        # Copies, so that the run is not changed by what the caller does to the frame afterwards.
        [frame.iloc[start : start + size].copy() for start in starts],
    )


def _table(frame: Any, names: list[str]) -> pa.Table:
    return pa.table({name: _array(frame.iloc[:, index]) for index, name in enumerate(names)})


def _array(series: Any) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        # A column of mixed objects is read as a file's would be.
        return pa.array(series.astype("string"), from_pandas=True)
