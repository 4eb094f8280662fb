"""Pieces of a Parquet file: runs of row groups, or parts of one that is too large."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, groupby
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from gia_dist.runs.faults import RowFault
from gia_dist.runs.formats.piece import (
    Chain,
    FileReader,
    SourcePiece,
    add_partitions,
    batch_sizes,
    flatten_fields,
    holds_records,
    limit_piece_bytes,
)
from gia_dist.runs.formats.streams import open_file, park, unpark
from gia_dist.runs.schema.columns import Header
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.sources import File

PAGE_BYTES = 1 << 20
# Up to so many blocks, a row group is read whole, which lets tasks read groups side by side.
LARGEST_GROUP = 2

_TEXTS = (pa.string(), pa.large_string())


class ParquetReader(FileReader):
    def __init__(self, file: File) -> None:
        self.file, self._footer = file, _read_footer(file)
        schema = self._footer.schema.to_arrow_schema()
        self._top = set(schema.names)
        self._types = dict(_list_fields(schema, ""))
        names = tuple(name for name, _ in _list_fields(schema, ""))
        nested = tuple(name for name in names if holds_records(self._types[name]))
        self.header = Header(file.name, names, nested=nested)

    def read_first(self, names: list[str], rows: int) -> RawColumns:
        names = [n for n in names if n in self._types and not pa.types.is_nested(self._types[n])]
        groups = range(self._footer.num_row_groups)
        first = next((group for group in groups if self._footer.row_group(group).num_rows), None)
        if first is None:
            return RawColumns(pa.table({name: pa.nulls(0, pa.string()) for name in names}))
        batches: list[pa.RecordBatch] = []
        rows = min(rows, self._fit_rows(first, names, PAGE_BYTES * 8))
        with self.file.guard(), open_file(self.file) as source:
            reader = _open(source, self.file, self._keep_encoded(names), buffer_size=PAGE_BYTES)
            for batch in reader.iter_batches(rows, groups[first:], names, use_threads=False):
                batches.append(batch)
                if sum(map(len, batches)) >= rows:
                    break
            return RawColumns(flatten_fields(pa.Table.from_batches(batches)))

    def plan(self, layout: Layout, block_rows: int) -> list[Chain]:
        names = [name for name in layout.fields if name in self._types]
        texts = [name for name in layout.further_fields if self._types.get(name) in _TEXTS]
        labels = self._keep_encoded(layout.fields_of("session", "by", "currency") + texts)
        whole = ParquetPiece(
            name=self.file.name,
            format="Parquet",
            layout=layout,
            rows=0,
            file=self.file,
            names=names,
            encoded=labels,
        )
        groups, budget = range(self._footer.num_row_groups), 2 * limit_piece_bytes(block_rows)
        sizes = [self._footer.row_group(group).num_rows for group in groups]
        fitting = [min(block_rows, self._fit_rows(group, names, budget)) for group in groups]
        shares = [size / rows for size, rows in zip(sizes, fitting, strict=True)]
        chains: list[Chain] = []
        first_row = 0
        for is_large, run in groupby(groups, lambda group: shares[group] > LARGEST_GROUP):
            members = list(run)
            batches = batch_sizes([shares[group] for group in members], 0 if is_large else 1)
            for batch in batches:
                own = members[batch.start : batch.stop]
                rows = sum(sizes[group] for group in own)
                piece = replace(whole, groups=own, first_row=first_row, rows=rows)
                stride = -(-rows // -(-rows // fitting[own[0]])) if is_large else 0
                piece = replace(piece, group_rows=rows, stride=stride, rows=stride or rows)
                chains.append(
                    [replace(piece, likely_followers=(rows - 1) // stride if stride else 0)]
                )
                first_row += rows
        return chains or [[whole]]

    def _keep_encoded(self, names: list[str]) -> list[str]:
        # Arrow cannot keep the dictionary of a nested field.
        return [name for name in names if name in self._top]

    def _fit_rows(self, group: int, names: list[str], budget: int) -> int:
        """How many rows of these columns fit in so many bytes."""
        about = self._footer.row_group(group)
        size = about.total_byte_size
        if size > budget:
            columns = map(about.column, range(about.num_columns))
            wanted = set(names)
            size = sum(
                column.total_uncompressed_size
                for column in columns
                if column.path_in_schema.partition(".list.")[0] in wanted
            )
        return max(1, about.num_rows * budget // max(size, 1))


@dataclass(frozen=True, kw_only=True)
class ParquetPiece(SourcePiece):
    file: File
    names: list[str]  # The columns that the file itself holds,
    encoded: list[str]  # and those of them that are read as dictionaries.
    groups: list[int] | None = None
    first_row: int = 0  # Of the groups, in the file.
    group_rows: int = 0
    # Of a part of one large group: its first row in the group, and the rows in each part.
    start: int = 0
    stride: int = 0

    @property
    def is_streamed(self) -> bool:
        return self.start > 0

    def fetch(self, data: Any = None) -> tuple[SourcePiece, Callable[[], RawColumns]]:
        with self.file.guard():
            table = flatten_fields(self._read_part() if self.stride else self._read_groups())
            further = [name for name in self.layout.further_fields if name in self.names]
            # Arrow trusts what a file's dictionary indices and its text say. Logged columns
            # are checked as they are read, where a bad one is merely left out.
            table.drop_columns(further).validate(full=True)
        return self, lambda: add_partitions(RawColumns(table), self.file, self.layout)

    def next_piece(self, planned: SourcePiece | None) -> SourcePiece | None:
        start = self.start + self.stride
        if not self.stride or start >= self.group_rows:
            return None
        return planned or replace(self, start=start, rows=0)

    def locate(self, fault: RowFault) -> str:
        return f"row {self.first_row + self.start + fault.rows[0] + 1}"

    def _read_groups(self) -> pa.Table:
        with open_file(self.file) as source:
            reader = _open(source, self.file, self.encoded, pre_buffer=not self.file.is_local)
            return reader.read_row_groups(self.groups or [], self.names, use_threads=False)

    def _read_part(self) -> pa.Table:
        key = (self.file.token, self.first_row, self.stride, *self.names)
        batches = unpark(key, self.start) or _GroupBatches(self)
        while batches.position < self.start:
            batches.read(self.stride)
        table = batches.read(min(self.stride, self.group_rows - self.start))
        if batches.position < self.group_rows:
            park(key, batches)
        return table


class _GroupBatches:
    """Decodes one row group a few pages at a time."""

    def __init__(self, piece: ParquetPiece) -> None:
        reader = _open(open_file(piece.file), piece.file, piece.encoded, buffer_size=PAGE_BYTES)
        self._batches = reader.iter_batches(piece.stride, piece.groups, piece.names, False)
        self.position = 0

    def read(self, rows: int) -> pa.Table:
        # Arrow ends a batch early where a column's dictionary changes.
        parts: list[pa.RecordBatch] = []
        while sum(map(len, parts)) < rows:
            parts.append(next(self._batches))
        table = pa.Table.from_batches(parts)
        if len(table) > rows:
            self._batches = chain(table[rows:].to_batches(), self._batches)
        self.position += rows
        return table[:rows]


def _open(source: Any, file: File, encoded: list[str], **options: Any) -> parquet.ParquetFile:
    return parquet.ParquetFile(
        source,
        metadata=_read_footer(file),
        read_dictionary=encoded,
        page_checksum_verification=True,
        **{"pre_buffer": False, **options},
    )


def _list_fields(fields: Any, prefix: str) -> Iterator[tuple[str, pa.DataType]]:
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from _list_fields(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field.type


@lru_cache(maxsize=8)
def _read_footer(file: File) -> parquet.FileMetaData:
    # It grows with the file, so parsing it again for each piece would take quadratic time.
    with open_file(file) as source:
        return parquet.read_metadata(source)
