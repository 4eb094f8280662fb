"""Pieces of a Parquet file: runs of row groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pyarrow import parquet

from gia_dist.runs.faults import Fault
from gia_dist.runs.formats.piece import Cells, Piece, batched
from gia_dist.runs.formats.streams import opened
from gia_dist.runs.layouts import layout_of
from gia_dist.runs.sources import File, reading
from gia_dist.settings import Settings


@dataclass(frozen=True, kw_only=True)
class ParquetPiece(Piece):
    file: File
    groups: range
    first_row: int

    def fetch(self, data: Any = None) -> tuple[Piece, Callable[[], Cells]]:
        columns = self.layout.columns
        labels = [columns[role] for role in ("session", "by") if role in columns]
        with reading(self.name), opened(self.file) as source:
            reader = parquet.ParquetFile(
                source,
                metadata=_footer(self.file) if self.file.version else None,
                read_dictionary=labels,
                pre_buffer=not self.file.is_local,
                page_checksum_verification=True,
            )
            table = reader.read_row_groups(self.groups, self.columns, use_threads=False)
        return self, lambda: Cells(table)

    def place(self, fault: Fault) -> str:
        return f"row {self.first_row + fault.rows[0] + 1}"


def parquet_pieces(file: File, settings: Settings) -> list[Piece]:
    with reading(file.name), opened(file) as source:
        reader = parquet.ParquetFile(source)
        names, metadata = reader.schema_arrow.names, reader.metadata
    layout = layout_of(names, file.name, settings)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    pieces: list[Piece] = []
    first_row = 0
    for groups in batched(sizes, settings.block_spins):
        rows = sum(sizes[groups.start : groups.stop])
        pieces.append(
            ParquetPiece(
                name=file.name,
                format="Parquet",
                layout=layout,
                rows=rows,
                file=file,
                groups=groups,
                first_row=first_row,
            )
        )
        first_row += rows
    return pieces


@lru_cache(maxsize=8)
def _footer(file: File) -> parquet.FileMetaData:
    # It grows with the file, so parsing it again for each piece would take quadratic time.
    with opened(file) as source:
        return parquet.read_metadata(source)
