"""What the parsers of text share. They work on bytes, wherever those came from."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from gia_dist.runs.faults import RowError, bad_line
from gia_dist.runs.formats.streams import Stream
from gia_dist.runs.schema.columns import Header
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns

MAX_LINE_BYTES = 16_000_000
MAX_BLANK_LINES = 2_000_000  # In a row. A spreadsheet may save a million.
TOO_LONG = f"the line is longer than the limit of {MAX_LINE_BYTES // 10**6} MB."
MOST_BLANK_READS = 1000  # Each of a buffer, so that a piece stays small.

_BLANK = b" \t\r\n,;|"


@dataclass(frozen=True, kw_only=True)
class TextParser(ABC):
    format: str
    newline: bytes

    @abstractmethod
    def parse(self, data: bytes, is_last: bool = False) -> RawColumns:
        """Whole records, as `read_records` gives them. `is_last` says that they end the text."""

    @abstractmethod
    def parse_first(self, data: bytes, names: list[str]) -> RawColumns:
        """Any of the columns, before their roles are known."""

    @abstractmethod
    def select(self, layout: Layout, first_records: bytes) -> Self:
        """A parser of the layout's columns, in the types that the first records suggest."""

    @abstractmethod
    def find_lines(self, data: bytes) -> Iterator[int]:
        """The line on which each row begins, counted from 0."""

    def read_records(self, stream: Stream, size: int, read: bytes = b"") -> bytes:
        """The whole records that begin in the next so many bytes, and any blank lines after.

        `read` is what has been taken from the stream already.
        """
        data = read + stream.read(size)
        if data and not data.endswith(self.newline):
            data += stream.read_through(self.newline, MAX_LINE_BYTES)
        return self._read_blank_lines(self._complete_record(data, stream), stream)

    def parse_leniently(self, data: bytes, names: list[str]) -> RawColumns:
        """`parse_first`, as far as the first broken line. The task that reads it reports that."""
        while True:
            try:
                return self.parse_first(data, names)
            except RowError as error:
                lines = data.splitlines(keepends=True)
                data = b"".join(lines[: min(error.fault.line or 0, len(lines) - 1)])

    def _complete_record(self, data: bytes, stream: Stream) -> bytes:
        """The data, with any further lines of its last record."""
        return data

    def _read_blank_lines(self, data: bytes, stream: Stream) -> bytes:
        # Only one task can count a run of blank lines, so it must not be cut in pieces.
        if data[-64:].strip(_BLANK):
            return data
        parts, lines = [data], data.count(self.newline, len(data.rstrip(_BLANK)))
        while lines <= MAX_BLANK_LINES + 1 and len(parts) < MOST_BLANK_READS:
            ahead = stream.peek()
            if not ahead or ahead.strip(_BLANK):
                break
            parts.append(stream.read(len(ahead)))
            lines += ahead.count(self.newline)
        if len(parts) > 1 and not parts[-1].endswith(self.newline):
            parts.append(
                self._complete_record(stream.read_through(self.newline, MAX_LINE_BYTES), stream)
            )
        return b"".join(parts)


@dataclass(frozen=True)
class TextHead:
    """What the first lines of a text say."""

    parser: TextParser
    header: Header
    start: int  # Of the first record.
    notes: tuple[str, ...] = ()


def detect_newline(data: bytes) -> bytes:
    return b"\r" if b"\r" in data and b"\n" not in data else b"\n"


def decode(data: bytes) -> str:
    # Bytes that are not UTF-8 are spelled out, so that ids which differ in them stay apart.
    return data.decode("utf-8", "backslashreplace")


def to_utf8(data: bytes) -> bytes:
    return data if data.isascii() else decode(data).encode()


def normalise_newlines(data: bytes) -> bytes:
    return re.sub(rb"\r\n?", b"\n", data) if b"\r" in data else data


def require_few_blank_lines(data: bytes, newline: bytes) -> None:
    """At the end of the data, where `read_records` has gathered them."""
    if data[-64:].strip(_BLANK):
        return
    filled = len(data.rstrip(_BLANK))
    if data.count(newline, filled) > MAX_BLANK_LINES + 1:
        raise bad_line(
            data.count(newline, 0, filled) + 1,
            f"more blank lines follow than the limit of {MAX_BLANK_LINES:,} in a row. Remove them.",
        )


def require_short_lines(data: bytes) -> None:
    if len(data) > MAX_LINE_BYTES:
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        too_long = np.diff(ends, prepend=-1, append=len(data)) > MAX_LINE_BYTES
        if too_long.any():
            raise bad_line(int(too_long.argmax()), TOO_LONG)
