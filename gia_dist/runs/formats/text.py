"""Pieces of a text file: ranges of bytes, moved to where records begin."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np

from gia_dist.runs.faults import RowFault, bad_line
from gia_dist.runs.formats.piece import RawColumns, SourcePiece
from gia_dist.runs.formats.streams import CHUNK_BYTES, Stream, open_stream
from gia_dist.runs.sources import File, explain_errors

MAX_LINE_BYTES = 16_000_000
MAX_PIECE_BYTES = 64_000_000
TOO_LONG = f"the line is longer than the limit of {MAX_LINE_BYTES // 10**6} MB."
USUAL_COMPRESSION = 8


@dataclass(frozen=True)
class Head:
    """The first lines of a text file."""

    file: File
    compression: str | None
    data: bytes
    is_whole: bool

    @property
    def start(self) -> int:
        return len(codecs.BOM_UTF8) if self.data.startswith(codecs.BOM_UTF8) else 0

    @property
    def newline(self) -> bytes:
        return detect_newline(self.data)

    def format(self, name: str) -> str:
        return f"{name} ({self.compression})" if self.compression else name


@dataclass(frozen=True, kw_only=True)
class TextPiece(SourcePiece):
    """The records that begin from `start` and before `stop`, in the decompressed bytes."""

    file: File
    compression: str | None
    newline: bytes
    start: int
    stop: int = 0
    stride: int = 0
    is_aligned: bool = True  # A record is known to begin at `start`.
    is_last: bool = False

    @abstractmethod
    def parse(self, data: bytes) -> RawColumns: ...

    @abstractmethod
    def records(self, data: bytes) -> Iterator[int]:
        """The line on which each row begins, counted from 0."""

    def complete_record(self, data: bytes, stream: Stream) -> bytes:
        """The data, with any further lines of its last record."""
        return data

    @property
    def is_streamed(self) -> bool:
        return self.compression is not None

    def split(self, head: Head, rows: int) -> list[SourcePiece]:
        """This piece, which begins the data, and those that can be planned after it."""
        body = head.data[self.start :]
        row_bytes = max(len(body), 1) / max(body.count(self.newline), 1)
        if self.is_streamed:
            stride = max(1, min(MAX_PIECE_BYTES, int(rows * row_bytes)))
            size = len(body) if head.is_whole else self.file.size * USUAL_COMPRESSION
            return [self._from(self.start, stride, int(size / row_bytes), aligned=True)]
        size = max(self.file.size - self.start, 1)
        count = -(-size // max(1, min(MAX_PIECE_BYTES, int(rows * row_bytes))))
        stride = -(-size // count)
        return [
            self._from(start, stride, int(stride / row_bytes), aligned=start == self.start)
            for start in range(self.start, self.start + size, stride)
        ]

    def fetch(self, data: Any = None) -> tuple[SourcePiece, Callable[[], RawColumns]]:
        piece, text = self._read()
        return piece, lambda: piece.parse(text)

    def next_piece(self, planned: SourcePiece | None) -> SourcePiece | None:
        if self.is_last:
            return None
        if not isinstance(planned, TextPiece):
            return self._from(self.stop, self.stride, 0, aligned=True)
        if planned.start == self.stop:
            return planned
        # The planned piece began at a line break inside quotes.
        return replace(planned, start=self.stop, is_aligned=True)

    def locate(self, fault: RowFault) -> str:
        piece, data = self._read()
        line = fault.line
        if line is None:
            *_, line = islice(self.records(data), fault.rows[0] + 1)
        with explain_errors(self.name), open_stream(self.file, self.compression, 0) as stream:
            while chunk := stream.read(min(CHUNK_BYTES, piece.start - stream.position)):
                line += chunk.count(self.newline)
        return f"line {line + 1}"

    def _from(self, start: int, stride: int, rows: int, aligned: bool) -> Self:
        stop = start + stride
        return replace(self, start=start, stop=stop, stride=stride, rows=rows, is_aligned=aligned)

    def _read(self) -> tuple[Self, bytes]:
        offset = self.start if self.is_aligned else self.start - 1
        with explain_errors(self.name), open_stream(self.file, self.compression, offset) as stream:
            if not self.is_aligned:
                stream.read_through(self.newline, MAX_LINE_BYTES)
            start = stream.position
            data = stream.read(max(self.stop - start, 0))
            if data and not data.endswith(self.newline):
                data += stream.read_through(self.newline, MAX_LINE_BYTES)
            data = self.complete_record(data, stream)
            stop, is_last = stream.position, stream.has_ended()
        return replace(self, start=start, stop=stop, is_aligned=True, is_last=is_last), data


def detect_newline(data: bytes) -> bytes:
    return b"\r" if b"\r" in data and b"\n" not in data else b"\n"


def decode(data: bytes) -> str:
    # Bytes that are not UTF-8 are spelled out, so that ids which differ in them stay apart.
    return data.decode("utf-8", "backslashreplace")


def to_utf8(data: bytes) -> bytes:
    return data if data.isascii() else decode(data).encode()


def normalise_newlines(data: bytes) -> bytes:
    return re.sub(rb"\r\n?", b"\n", data) if b"\r" in data else data


def require_short_lines(data: bytes) -> None:
    if len(data) > MAX_LINE_BYTES:
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        too_long = np.diff(ends, prepend=-1, append=len(data)) > MAX_LINE_BYTES
        if too_long.any():
            raise bad_line(int(too_long.argmax()), TOO_LONG)
