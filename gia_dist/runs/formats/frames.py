"""Pieces of a pandas or Dask frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from gia_dist.errors import InputError
from gia_dist.runs.faults import RowFault
from gia_dist.runs.formats.piece import SourcePiece
from gia_dist.runs.schema.columns import Header
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns


@dataclass(frozen=True, kw_only=True)
class FramePiece(SourcePiece):
    first_row: int = 0
    partition: int | None = None  # Of a Dask frame, whose rows cannot be counted beforehand.

    def fetch(self, data: Any) -> tuple[SourcePiece, Callable[[], RawColumns]]:
        return self, lambda: convert_frame(data, self.layout.fields)

    def locate(self, fault: RowFault) -> str:
        within = "" if self.partition is None else f" of partition {self.partition}"
        return f"position {self.first_row + fault.rows[0]}{within}"


class FrameReader:
    def __init__(self, frame: Any) -> None:
        if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
            raise InputError(
                f"A run is a path, a URL, or a pandas or Dask frame; got a {type(frame).__name__}."
            )
        self.is_lazy = hasattr(frame, "to_delayed")
        levels = [frame.index.name] if self.is_lazy else frame.index.names
        if any(level is not None and level not in frame.columns for level in levels):
            frame = frame.reset_index()
        self._frame = frame
        name = "a Dask frame" if self.is_lazy else "a pandas frame"
        self.header = Header(name, tuple(map(str, frame.columns)))

    def select(self, names: list[str], rows: int | None = None) -> Any:
        return self._frame.iloc[:rows, [self.header.names.index(name) for name in names]]

    def plan(self, layout: Layout, block_rows: int) -> tuple[list[SourcePiece], list[Any]]:
        """The pieces, and the data of each: a pandas frame, or a Delayed that gives one."""
        frame, name = self.select(layout.fields), self.header.source
        shared: dict[str, Any] = {"name": name, "format": name[2:], "layout": layout}
        if self.is_lazy:
            data = frame.to_delayed()
            return [
                FramePiece(**shared, rows=block_rows, partition=i) for i in range(len(data))
            ], data
        starts = range(0, max(len(frame), 1), block_rows)
        return (
            [
                FramePiece(**shared, rows=min(block_rows, len(frame) - i), first_row=i)
                for i in starts
            ],
            # Copies, so that the run is not changed by what the caller then does to the frame.
            [frame.iloc[start : start + block_rows].copy() for start in starts],
        )


def convert_frame(frame: Any, names: list[str], rows: int | None = None) -> RawColumns:
    """Of a pandas frame that has just these columns."""
    columns = {name: _convert(frame.iloc[:rows, index]) for index, name in enumerate(names)}
    return RawColumns(pa.table(columns))


def _convert(series: Any) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        # A column of mixed objects is read as a file's would be.
        return pa.array(series.astype("string"), from_pandas=True)
