"""Pieces of a Parquet file: runs of row groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pyarrow import parquet

from gia_dist.runs.faults import RowFault
from gia_dist.runs.formats.piece import RawColumns, SourcePiece, batch_sizes
from gia_dist.runs.formats.streams import open_file
from gia_dist.runs.schema.layouts import detect_layout
from gia_dist.runs.sources import File, explain_errors
from gia_dist.settings import Settings


@dataclass(frozen=True, kw_only=True)
class ParquetPiece(SourcePiece):
    file: File
    groups: range
    first_row: int

    def fetch(self, data: Any = None) -> tuple[SourcePiece, Callable[[], RawColumns]]:
        columns = self.layout.columns
        labels = [columns[role] for role in ("session", "by") if role in columns]
        with explain_errors(self.name), open_file(self.file) as source:
            reader = parquet.ParquetFile(
                source,
                metadata=_footer(self.file) if self.file.version else None,
                read_dictionary=labels,
                pre_buffer=not self.file.is_local,
                page_checksum_verification=True,
            )
            table = reader.read_row_groups(self.groups, self.columns, use_threads=False)
        return self, lambda: RawColumns(table)

    def locate(self, fault: RowFault) -> str:
        return f"row {self.first_row + fault.rows[0] + 1}"


def plan_parquet(file: File, settings: Settings) -> list[SourcePiece]:
    with explain_errors(file.name), open_file(file) as source:
        reader = parquet.ParquetFile(source)
        names, metadata = reader.schema_arrow.names, reader.metadata
    layout = detect_layout(names, file.name, settings)
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    pieces: list[SourcePiece] = []
    first_row = 0
    for groups in batch_sizes(sizes, settings.block_spins):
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
    with open_file(file) as source:
        return parquet.read_metadata(source)
