"""Pieces of a text file: ranges of bytes, moved to where records begin."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from gia_dist.runs.faults import RowFault
from gia_dist.runs.formats.piece import (
    Chain,
    FileReader,
    SourcePiece,
    add_partitions,
    limit_piece_bytes,
)
from gia_dist.runs.formats.streams import CHUNK_BYTES, Encoding, open_stream
from gia_dist.runs.formats.text import MAX_LINE_BYTES, TextHead, TextParser
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.sources import File

USUAL_COMPRESSION = 8
FIRST_BYTES = 1 << 21  # The first rows are those within so many bytes.


class TextReader(FileReader):
    def __init__(self, file: File, encoding: Encoding, head: TextHead, data: bytes, is_whole: bool):
        """`data` is the first whole lines, and `is_whole` says that the file has no others."""
        self.file, self.header, self.notes = file, head.header, head.notes
        self._encoding, self._head, self._is_whole = encoding, head, is_whole
        self._body = data[head.start :]
        self._row_bytes = max(len(self._body), 1) / max(self._body.count(head.parser.newline), 1)

    def read_first(self, names: list[str], rows: int) -> RawColumns:
        parser, data = self._head.parser, self._body
        if not self._is_whole and len(data) < (size := int(1.25 * rows * self._row_bytes)):
            with self.file.guard(), open_stream(self.file, self._encoding) as stream:
                stream.skip_to(self._head.start)
                data = parser.read_records(stream, min(size, FIRST_BYTES))
        return parser.parse_leniently(b"".join(data.splitlines(keepends=True)[:rows]), names)

    def plan(self, layout: Layout, block_rows: int) -> list[Chain]:
        """The piece that begins the data, and those that can be planned after it."""
        parser, packing = self._head.parser.select(layout, self._body), self._encoding.packing
        format = "a JSON array" if self._encoding.is_array else parser.format
        first = TextPiece(
            name=self.file.name,
            format="xlsx" if packing == "xlsx" else f"{format} ({packing})" if packing else format,
            layout=layout,
            rows=0,
            file=self.file,
            encoding=self._encoding,
            parser=parser,
            start=self._head.start,
        )
        stride = max(1, min(limit_piece_bytes(block_rows), int(block_rows * self._row_bytes)))
        if first.is_streamed:
            size = self.file.size * (USUAL_COMPRESSION if packing else 1)
            size = len(self._body) if self._is_whole else size
            rows = int(min(size, stride) / self._row_bytes)
            first = replace(first, likely_followers=size // stride)
            return [[first.move(first.start, stride, rows, aligned=True)]]
        size = max(self.file.size - first.start, 1)
        stride = -(-size // -(-size // stride))
        rows, starts = int(stride / self._row_bytes), range(first.start, first.start + size, stride)
        return [[first.move(start, stride, rows, aligned=start == first.start) for start in starts]]


@dataclass(frozen=True, kw_only=True)
class TextPiece(SourcePiece):
    """The records that begin from `start` and before `stop`, in the decompressed bytes."""

    file: File
    encoding: Encoding
    parser: TextParser
    start: int
    stop: int = 0
    stride: int = 0
    is_aligned: bool = True  # A record is known to begin at `start`.
    is_last: bool = False

    @property
    def is_streamed(self) -> bool:
        return not self.encoding.is_plain or not self.file.size

    def fetch(self, data: Any = None) -> tuple[SourcePiece, Callable[[], RawColumns]]:
        piece, text = self._read()
        parse = self.parser.parse
        return piece, lambda: add_partitions(parse(text, piece.is_last), self.file, self.layout)

    def next_piece(self, planned: SourcePiece | None) -> SourcePiece | None:
        if self.is_last:
            return None
        if not isinstance(planned, TextPiece):
            return self.move(self.stop, self.stride, 0, aligned=True)
        if planned.start == self.stop:
            return planned
        # The planned piece began at a line break inside quotes, or among blank lines.
        return replace(planned, start=self.stop, is_aligned=True)

    def locate(self, fault: RowFault) -> str:
        piece, data = self._read()
        line = fault.line
        if line is None:
            line = max(islice(self.parser.find_lines(data), fault.rows[0] + 1), default=0)
        with self.file.guard(), open_stream(self.file, self.encoding) as stream:
            while chunk := stream.read(min(CHUNK_BYTES, piece.start - stream.position)):
                line += chunk.count(self.parser.newline)
        return f"{'element' if self.encoding.is_array else 'line'} {line + 1}"

    def move(self, start: int, stride: int, rows: int, aligned: bool) -> Self:
        stop = start + stride
        return replace(self, start=start, stop=stop, stride=stride, rows=rows, is_aligned=aligned)

    def _read(self) -> tuple[Self, bytes]:
        offset = self.start if self.is_aligned else self.start - 1
        with self.file.guard(), open_stream(self.file, self.encoding, offset, True) as stream:
            if not self.is_aligned:
                stream.read_through(self.parser.newline, MAX_LINE_BYTES)
            start = stream.position
            data = self.parser.read_records(stream, max(self.stop - start, 0))
            stop, is_last = stream.position, not stream.peek()
        return replace(self, start=start, stop=stop, is_aligned=True, is_last=is_last), data
