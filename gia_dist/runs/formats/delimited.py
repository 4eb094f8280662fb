"""Parsing CSV and TSV."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyarrow import csv

from gia_dist.runs.faults import bad_line, quote
from gia_dist.runs.formats.streams import Stream
from gia_dist.runs.formats.text import (
    MAX_LINE_BYTES,
    TextParser,
    decode,
    normalise_newlines,
    require_few_blank_lines,
    require_short_lines,
    to_utf8,
)
from gia_dist.runs.schema.amounts import MONEY_ROLES
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import Notation, RawColumns, detect_decimal_mark
from gia_dist.settings.reading import WEIGHT_ROLES

SAMPLE_BYTES = 1 << 15

_ENCODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_TOTAL = re.compile(
    rb'(?i)[\s,;|"]*(grand )?(totals?|sum|summe|gesamt|average|mean)\b[ :"]*[,;\t|]'
)


@dataclass(frozen=True, kw_only=True)
class DelimitedParser(TextParser):
    delimiter: str
    header: tuple[str, ...]
    notation: Notation
    types: dict[str, pa.DataType] = field(default_factory=dict)  # What the first rows suggest.

    def parse(self, data: bytes, is_last: bool = False) -> RawColumns:
        require_few_blank_lines(data, self.newline)
        data = to_utf8(data)
        self._require_complete(data, is_last)
        # Blank rows fail a column of numbers, but would pass where every column is text.
        if set(self.types.values()) - {pa.string(), _ENCODED_TEXT}:
            with suppress(pa.ArrowInvalid):
                return RawColumns(self._read_table(data, self.types), self.notation)
        # Some cell is not a plain number. As text, it can be tidied or named in a message.
        return self._parse_as_text(data, list(self.types))

    def parse_first(self, data: bytes, names: list[str]) -> RawColumns:
        data = to_utf8(data)
        self._require_complete(data, False)
        return self._parse_as_text(data, [name for name in names if name in self.header])

    def select(self, layout: Layout, first_records: bytes) -> Self:
        """With types, Arrow converts numbers as it parses. A table's chances keep their digits."""
        names = [name for name in layout.fields if name in self.header]
        sample = first_records[: first_records.rfind(self.newline, 0, SAMPLE_BYTES) + 1]
        table = self.parse_leniently(sample, names).table
        numbers = [
            n for n in layout.fields_of(*MONEY_ROLES, "multiplier", *WEIGHT_ROLES) if n in names
        ]
        cells = pa.chunked_array([c for name in numbers for c in table[name].chunks], pa.string())
        notation = replace(self.notation, decimal=detect_decimal_mark(cells))
        # Until a decimal mark is seen, Arrow must not take 1.000 for one.
        in_doubt = notation.doubt_points and notation.decimal is None
        types = dict.fromkeys(names, pa.string())
        if layout.name != "table":
            types |= dict.fromkeys(numbers, pa.int64() if in_doubt else pa.float64())
        for name in set(layout.fields_of("round")) & set(names):
            with suppress(pa.ArrowInvalid):
                types[name] = table[name].cast(pa.int64()).type
        types |= {n: pa.string() for n in layout.fields_of("session", "by") if n in names}
        # Their few distinct values are then made sense of once each.
        types |= {n: _ENCODED_TEXT for n in layout.further_fields if n in names}
        commas = ", with decimal commas" if notation.decimal == "," else ""
        return replace(self, types=types, notation=notation, format=self.format + commas)

    def _parse_as_text(self, data: bytes, names: list[str]) -> RawColumns:
        data = normalise_newlines(data)
        require_short_lines(data)
        ended = b"\n" + (data if data.endswith(b"\n") or not data else data + b"\n")
        filled = re.sub(rb"(?:\n" + self._blank + rb"(?=\n))++", b"", ended)
        empty = ended.count(b"\n") - filled.count(b"\n")
        ragged: list[Any] = []

        def stop_at(row: Any) -> str:
            ragged.append(row)
            return "error"

        try:
            table = self._read_table(filled[1:], dict.fromkeys(names, pa.string()), stop_at)
        except pa.ArrowInvalid:
            if not ragged:
                raise
            raise self._ragged_error(data, ragged[0]) from None
        return RawColumns(table, self.notation, empty)

    def find_lines(self, data: bytes) -> Iterator[int]:
        data = normalise_newlines(data)
        joined = self._quoted_field.sub(lambda cell: cell[0].replace(b"\n", b"\r"), data)
        blank, line = re.compile(self._blank), 0
        for record in joined.split(b"\n"):
            if not blank.fullmatch(record):
                yield line
            line += 1 + record.count(b"\r")

    def _complete_record(self, data: bytes, stream: Stream) -> bytes:
        opening = self._find_open_quote(data)
        if opening is None:
            return data
        tail = bytearray(data[opening:])
        while len(tail) <= MAX_LINE_BYTES:
            tail += (line := stream.read_through(self.newline, MAX_LINE_BYTES))
            if not line or (b'"' in line.replace(b'""', b"") and self._find_unclosed(tail) is None):
                break
        return data[:opening] + tail

    @property
    def _blank(self) -> bytes:
        # A lone "" is how a file of one column writes a missing value, so that row is not empty.
        cell, delimiter = rb'(?:""| *+)', re.escape(self.delimiter.encode())
        return rb"(?:(?:[ \t]|\xc2\xa0)*+|" + cell + rb"(?:" + delimiter + cell + rb")++)"

    @property
    def _quoted_field(self) -> re.Pattern[bytes]:
        delimiter = re.escape(self.delimiter.encode())
        return re.compile(rb'"(?<![^\r\n' + delimiter + rb']")(?:[^"]++|"")*+("?)')

    def _find_open_quote(self, data: bytes) -> int | None:
        """Where a quoted cell begins that the data does not close."""
        if b'"' in data and np.count_nonzero(np.frombuffer(data, np.uint8) == ord('"')) % 2:
            return self._find_unclosed(data)
        return None

    def _find_unclosed(self, data: bytes | bytearray) -> int | None:
        return next((m.start() for m in self._quoted_field.finditer(data) if not m[1]), None)

    def _require_complete(self, data: bytes, is_last: bool) -> None:
        # Arrow would take the rest of the data for the cell, and every later row would be lost.
        if (opening := self._find_open_quote(data)) is not None:
            raise bad_line(
                data.count(self.newline, 0, opening),
                "a quote opens and is never closed. Close it, or copy a cut-off file again.",
            )
        ending = data[-4096:]
        last = ending.rstrip(b" \t\r\n,;|").rfind(self.newline) + 1
        if is_last and _TOTAL.match(ending, last):
            raise bad_line(
                data.count(self.newline, 0, len(data) - len(ending) + last),
                f"{quote(decode(ending[last:]).strip())} is a total, not a spin. Remove it.",
            )

    def _read_table(
        self, data: bytes, types: dict[str, pa.DataType], on_ragged: Any = None
    ) -> pa.Table:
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

    def _ragged_error(self, data: bytes, row: Any) -> Exception:
        cause = (
            "The file may be cut off: complete or remove the line"
            if row.actual_columns < row.expected_columns
            else f"Put quotes around any value with a {self.delimiter!r} in it"
        )
        return bad_line(
            next(islice(self.find_lines(data), row.number - 1, None)),
            f"expected {row.expected_columns} cells but found {row.actual_columns} in "
            f"{quote(row.text)}. {cause}.",
        )
