"""What every format gives: a reader of one file's head, and pieces that one task can read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa

from gia_dist.runs.faults import RowFault
from gia_dist.runs.schema.amounts import MONEY_ROLES
from gia_dist.runs.schema.columns import Header
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.sources import File

# A piece has about `--block-spins` rows, or fewer where they are wider than this.
ROW_BYTES = 32
LEAST_PIECE_BYTES, MOST_PIECE_BYTES = 1_000_000, 64_000_000


@dataclass(frozen=True, kw_only=True)
class SourcePiece(ABC):
    name: str  # Of the file or frame.
    format: str
    layout: Layout
    rows: int  # An estimate.
    file_number: int = 0
    likely_followers: int = 0  # Of the last piece that could be planned in a stream.

    @property
    def is_streamed(self) -> bool:
        """Whether the piece is best read right after the one before it."""
        return False

    @abstractmethod
    def fetch(self, data: Any) -> tuple["SourcePiece", Callable[[], RawColumns]]:
        """The piece with its true bounds, and what parses it. `data` is a frame's partition."""

    @abstractmethod
    def locate(self, fault: RowFault) -> str:
        """Where a user finds the fault's first row, or its line."""

    def holding(self, data: Any) -> Self:
        """The piece with all that `locate` needs, where its data cannot be read again."""
        return self

    def next_piece(self, planned: "SourcePiece | None") -> "SourcePiece | None":
        """The next piece of the chain, now that this one's bounds are known."""
        return planned


Chain = list[SourcePiece]  # Pieces in order. Reading one may move the next, or add to them.


class FileReader(ABC):
    """A file whose format and columns are known."""

    file: File
    header: Header
    notes: tuple[str, ...] = ()

    @abstractmethod
    def read_first(self, names: list[str], rows: int) -> RawColumns:
        """About so many rows of these columns, as far as the first that is broken."""

    @abstractmethod
    def plan(self, layout: Layout, block_rows: int) -> list[Chain]: ...


def limit_piece_bytes(block_rows: int) -> int:
    return min(max(ROW_BYTES * block_rows, LEAST_PIECE_BYTES), MOST_PIECE_BYTES)


def add_partitions(cells: RawColumns, file: File, layout: Layout | None = None) -> RawColumns:
    """The columns, with those that only the file's path has."""
    table, money = cells.table, layout.fields_of(*MONEY_ROLES) if layout else []
    for name, value in file.partitions:
        if name in table.column_names or (layout and name not in layout.fields):
            continue
        if value is None:
            column = pa.nulls(len(table), pa.string())
        elif name in money and value.replace(".", "", 1).isdecimal():
            column = pa.repeat(float(value), len(table))
        else:
            column = pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int32), [value])
        table = table.append_column(name, column)
    return replace(cells, table=table)


def flatten_fields(table: pa.Table) -> pa.Table:
    """Each nested field as a column, named by its path."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def holds_records(kind: pa.DataType) -> bool:
    while isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        if pa.types.is_map(kind):
            return True
        kind = kind.value_type
    return pa.types.is_nested(kind)


def batch_sizes(sizes: Sequence[float], rows: float) -> list[range]:
    """Runs of consecutive sizes, each adding up to as near so many rows as it can."""
    starts, held = [0], 0.0
    for index, size in enumerate(sizes):
        if held and held + size / 2 > rows:
            starts.append(index)
            held = 0
        held += size
    return [range(a, b) for a, b in pairwise([*starts, len(sizes)])]
