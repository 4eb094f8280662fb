"""Parsing CSV and TSV."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gia_dist.runs.faults import bad_line, quote
from gia_dist.runs.formats.piece import RawColumns
from gia_dist.runs.formats.streams import Stream
from gia_dist.runs.formats.text import (
    MAX_LINE_BYTES,
    TextPiece,
    decode,
    normalise_newlines,
    require_short_lines,
    to_utf8,
)
from gia_dist.runs.schema.numerals import Notation

_TOTAL = re.compile(
    rb'(?i)[\s,;|"]*(grand )?(totals?|sum|summe|gesamt|average|mean)\b[ :"]*[,;\t|]'
)


@dataclass(frozen=True, kw_only=True)
class DelimitedPiece(TextPiece):
    delimiter: str
    header: tuple[str, ...]
    types: dict[str, pa.DataType]  # What the first rows suggest.
    notation: Notation

    def parse(self, data: bytes) -> RawColumns:
        data = to_utf8(data)
        self._require_complete(data)
        try:
            return RawColumns(self._table(data, self.types), self.notation)
        except pa.ArrowInvalid:
            # Some cell is not a plain number. As text, it can be tidied or named in a message.
            return self.parse_as_text(data)

    def parse_as_text(self, data: bytes) -> RawColumns:
        data = normalise_newlines(data)
        require_short_lines(data)
        ended = data if data.endswith(b"\n") or not data else data + b"\n"
        filled, empty = re.subn(rb"\n" + self._blank + rb"(?=\n)", b"", b"\n" + ended)
        ragged: list[Any] = []

        def stop_at(row: Any) -> str:
            ragged.append(row)
            return "error"

        try:
            table = self._table(filled[1:], dict.fromkeys(self.types, pa.string()), stop_at)
        except pa.ArrowInvalid:
            if not ragged:
                raise
            raise self._ragged(data, ragged[0]) from None
        return RawColumns(table, self.notation, empty)

    def records(self, data: bytes) -> Iterator[int]:
        data = normalise_newlines(data)
        joined = self._quoted_field.sub(lambda field: field[0].replace(b"\n", b"\r"), data)
        blank, line = re.compile(self._blank), 0
        for record in joined.split(b"\n"):
            if not blank.fullmatch(record):
                yield line
            line += 1 + record.count(b"\r")

    def complete_record(self, data: bytes, stream: Stream) -> bytes:
        opening = self._open_quote(data)
        if opening is None:
            return data
        tail = bytearray(data[opening:])
        while len(tail) <= MAX_LINE_BYTES:
            tail += (line := stream.read_through(self.newline, MAX_LINE_BYTES))
            if not line or (b'"' in line.replace(b'""', b"") and self._unclosed(tail) is None):
                break
        return data[:opening] + tail

    @property
    def _blank(self) -> bytes:
        # A lone "" is how a file of one column writes a missing value, so that row is not empty.
        cell, delimiter = rb'(?:""| *+)', re.escape(self.delimiter.encode())
        return rb"(?:[ \t]*+|" + cell + rb"(?:" + delimiter + cell + rb")++)"

    @property
    def _quoted_field(self) -> re.Pattern[bytes]:
        delimiter = re.escape(self.delimiter.encode())
        return re.compile(rb'"(?<![^\r\n' + delimiter + rb']")(?:[^"]++|"")*+("?)')

    def _open_quote(self, data: bytes) -> int | None:
        """Where a quoted cell begins that the data does not close."""
        if b'"' in data and np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')) % 2:
            return self._unclosed(data)
        return None

    def _unclosed(self, data: bytes | bytearray) -> int | None:
        return next((m.start() for m in self._quoted_field.finditer(data) if not m[1]), None)

    def _require_complete(self, data: bytes) -> None:
        # Arrow would take the rest of the data for the cell, and every later row would be lost.
        if (opening := self._open_quote(data)) is not None:
            raise bad_line(
                data.count(self.newline, 0, opening),
                "a quote opens and is never closed. Close it, or copy a cut-off file again.",
            )
        ending = data[-4096:]
        last = ending.rstrip(b" \t\r\n,;|").rfind(self.newline) + 1
        if self.is_last and _TOTAL.match(ending, last):
            raise bad_line(
                data.count(self.newline, 0, len(data) - len(ending) + last),
                f"{quote(decode(ending[last:]).strip())} is a total, not a spin. Remove it.",
            )

    def _table(self, data: bytes, types: dict[str, pa.DataType], on_ragged: Any = None) -> pa.Table:
        if not data:
            return pa.schema(types).empty_table()
        # A line that is longer than a block fails, and is then looked at as text.
        block = len(data) + 1 if on_ragged else 1 << 20
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=self.header, use_threads=False, block_size=block),
            csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            csv.ConvertOptions(
                include_columns=list(types),
                column_types=types,
                null_values=[],
                check_utf8=False,
                decimal_point=self.notation.decimal or ".",
            ),
        )

    def _ragged(self, data: bytes, row: Any) -> Exception:
        cause = (
            "The file may be cut off: complete or remove the line"
            if row.actual_columns < row.expected_columns
            else f"Put quotes around any value with a {self.delimiter!r} in it"
        )
        return bad_line(
            next(islice(self.records(data), row.number - 1, None)),
            f"expected {row.expected_columns} cells but found {row.actual_columns} in "
            f"{quote(row.text)}. {cause}.",
        )
