"""The piece: a part of a run that one task reads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pyarrow as pa

from gia_dist.runs.faults import RowFault
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import Notation


@dataclass(frozen=True)
class RawColumns:
    """The layout's columns as the format holds them, under their own names."""

    table: pa.Table
    notation: Notation = field(default_factory=Notation)
    empty_rows: int = 0


@dataclass(frozen=True, kw_only=True)
class SourcePiece(ABC):
    name: str  # Of the file or frame.
    format: str
    layout: Layout
    rows: int  # An estimate.
    file_number: int = 0
    notes: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.layout.columns.values()))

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

    def next_piece(self, planned: "SourcePiece | None") -> "SourcePiece | None":
        """The next piece of the file, now that this one's bounds are known."""
        return planned


def batch_sizes(sizes: Sequence[float], rows: float) -> list[range]:
    """Runs of consecutive sizes, each adding up to as near so many rows as it can."""
    starts, held = [0], 0.0
    for index, size in enumerate(sizes):
        if held and held + size / 2 > rows:
            starts.append(index)
            held = 0
        held += size
    return [range(a, b) for a, b in pairwise([*starts, len(sizes)])]
