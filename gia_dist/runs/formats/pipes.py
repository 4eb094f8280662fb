"""A run on a pipe. It can be read once, so the client reads it and hands each piece its text."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any, Self

import numpy as np
import pyarrow as pa

from gia_dist.errors import InputError
from gia_dist.jit import kernel
from gia_dist.runs.faults import RowFault
from gia_dist.runs.formats.detection import detect_text, is_json_array, read_head
from gia_dist.runs.formats.piece import SourcePiece, limit_piece_bytes
from gia_dist.runs.formats.streams import BUFFER_BYTES, Encoding, Stream, detect_packing
from gia_dist.runs.formats.text import TextParser
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.sources.files import explain_errors
from gia_dist.settings.reading import ReadingSettings

STANDARD_INPUT = "-"
# Small, so that the workers start while the writer is still at work.
MOST_PIPE_BYTES = 16_000_000


@dataclass(frozen=True)
class Pipe:
    name: str
    open: Callable[[], IO[bytes]]


def as_pipe(source: Any) -> Pipe | None:
    if isinstance(source, Pipe):
        return source
    if not isinstance(source, str | os.PathLike):
        return None
    if source == STANDARD_INPUT and isinstance(source, str):
        return Pipe("standard input", lambda: open(sys.stdin.fileno(), "rb", closefd=False))
    with suppress(OSError, ValueError):
        if stat.S_ISFIFO(os.stat(source).st_mode):
            return Pipe(os.fspath(source), lambda: open(source, "rb"))
    return None


@dataclass(frozen=True, kw_only=True)
class PipePiece(SourcePiece):
    parser: TextParser
    lines_before: int
    is_last: bool
    text: bytes | None = None  # Kept only beside a fault.

    def fetch(self, data: Any) -> tuple[SourcePiece, Callable[[], RawColumns]]:
        return self, lambda: self.parser.parse(data, self.is_last)

    def holding(self, data: Any) -> Self:
        return replace(self, text=data)

    def locate(self, fault: RowFault) -> str:
        if fault.line is not None:
            return f"line {self.lines_before + fault.line + 1}"
        if self.text is None:
            return f"row {fault.rows[0] + 1} from line {self.lines_before + 1}"
        line = max(islice(self.parser.find_lines(self.text), fault.rows[0] + 1), default=0)
        return f"line {self.lines_before + line + 1}"


class PipeReader:
    def __init__(self, pipe: Pipe, settings: ReadingSettings, block_rows: int) -> None:
        self.name = pipe.name
        with self._guard():
            source: Any = io.BufferedReader(pipe.open(), BUFFER_BYTES)
            packing = detect_packing(source.peek(4))
            if packing == "xlsx" or source.peek(4).startswith(b"PAR1"):
                raise InputError(
                    f"{self.name} is not text, and only CSV and JSON can come through a pipe. "
                    "Save the run to a file first."
                )
            if packing:
                source = io.BufferedReader(pa.CompressedInputStream(source, packing), BUFFER_BYTES)
            self._stream = Stream(source, Encoding(is_array=is_json_array(source.peek())))
            data = read_head(self._stream, self.name)
            if not (data.removeprefix(codecs.BOM_UTF8).strip() or self._stream.peek()):
                raise InputError(f"{self.name} is empty. Check the program that writes to it.")
            head = detect_text(data, self.name, settings)
            self.header, self.notes, self._parser = head.header, head.notes, head.parser
            self._format = head.parser.format + (f" ({packing})" if packing else "")
            self._lines = data.count(head.parser.newline, 0, head.start)
            self._first = body = data[head.start :]
            row_bytes = max(len(body), 1) / max(body.count(head.parser.newline), 1)
            self._stride = int(
                min(block_rows * row_bytes, limit_piece_bytes(block_rows), MOST_PIPE_BYTES)
            )
            self._body = self._parser.read_records(
                self._stream, max(self._stride - len(body), 0), body
            )

    def read_first(self, names: list[str], rows: int) -> RawColumns:
        head = self._body[: 1 << 21]
        *lines, rest = head.split(self._parser.newline, rows)
        is_whole = len(lines) < rows
        return self._parser.parse_leniently(
            head if is_whole else head[: len(head) - len(rest)], names
        )

    def read_on(self, layout: Layout) -> Iterator[tuple[SourcePiece, bytes]]:
        """Each piece that has not been given yet, and its text."""
        parser = self._parser.select(layout, self._first)
        while self._body:
            with self._guard():
                text, self._body = self._body, parser.read_records(self._stream, self._stride)
            before, self._lines = self._lines, self._lines + _count_lines(text, parser.newline)
            if not self._body:
                self._stream.close()
            shared: dict[str, Any] = {"name": self.name, "format": self._format, "layout": layout}
            yield (
                PipePiece(
                    **shared,
                    rows=self._lines - before,
                    parser=parser,
                    lines_before=before,
                    is_last=not self._body,
                ),
                text,
            )

    def _guard(self) -> Any:
        return explain_errors(self.name, "Check the program that writes to it.")


def _count_lines(text: bytes, newline: bytes) -> int:
    # `bytes.count` takes a fifth as long as parsing the text, and holds the GIL.
    return _count_equal(np.frombuffer(text, np.uint8), np.uint8(ord(newline)))


@kernel
def _count_equal(codes: np.ndarray, code: np.uint8) -> int:
    count = 0
    for at in range(len(codes)):
        count += codes[at] == code
    return count
