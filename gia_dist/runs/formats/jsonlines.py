"""Parsing JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from gia_dist.errors import InputError
from gia_dist.runs.faults import RowError, bad_line, quote
from gia_dist.runs.formats.piece import RawColumns
from gia_dist.runs.formats.text import (
    Head,
    TextPiece,
    decode,
    normalise_newlines,
    require_short_lines,
    to_utf8,
)
from gia_dist.runs.schema.layouts import detect_layout
from gia_dist.runs.schema.numerals import Notation
from gia_dist.settings import Settings

SAMPLE_RECORDS = 50


@dataclass(frozen=True, kw_only=True)
class JsonPiece(TextPiece):
    schema: pa.Schema  # What the first records suggest.

    def parse(self, data: bytes) -> RawColumns:
        data = to_utf8(data)
        # Arrow takes a line of `null` for an empty record, and is not safe on one that comes first.
        if data.lstrip().startswith(b"{"):
            with suppress(pa.ArrowInvalid):
                return RawColumns(self._table(data))
        # A value is of another type, or a line is broken. Python's parser can say which.
        return RawColumns(self._text_table(normalise_newlines(data)), Notation())

    def records(self, data: bytes) -> Iterator[int]:
        return (number for number, line in enumerate(data.splitlines()) if line.strip())

    def _table(self, data: bytes) -> pa.Table:
        return arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=1 << 22),
            arrow_json.ParseOptions(self.schema, unexpected_field_behavior="ignore"),
        )

    def _text_table(self, data: bytes) -> pa.Table:
        require_short_lines(data)
        columns: dict[str, list[str | None]] = {name: [] for name in self.columns}
        for record in _objects(data):
            for name, cells in columns.items():
                value = record.get(name)
                cells.append(value if value is None else _text(value))
        return pa.table({name: pa.array(cells, pa.string()) for name, cells in columns.items()})


def plan_json(head: Head, settings: Settings) -> JsonPiece:
    records = []
    try:
        for record in islice(_objects(head.data[head.start :]), SAMPLE_RECORDS):
            records.append(record)
    except RowError as error:
        line = (error.fault.line or 0) + 1
        raise InputError(f"{head.file.name}, line {line}: {error.fault.problem}") from None
    names = list(dict.fromkeys(name for record in records for name in record))
    layout = detect_layout(names, head.file.name, settings)
    types = {
        name: _type(role, [record.get(name) for record in records])
        for role, name in layout.columns.items()
    }
    return JsonPiece(
        name=head.file.name,
        format=head.format("JSON Lines"),
        layout=layout,
        rows=0,
        file=head.file,
        compression=head.compression,
        newline=head.newline,
        start=head.start,
        schema=pa.schema(types),
    )


def _objects(data: bytes) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(data.splitlines()):
        if not line.strip():
            continue
        try:
            record = json.loads(decode(line))
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise bad_line(
                number,
                f"{quote(decode(line))} is not a whole JSON object. Write one object a line "
                "(JSON Lines), or copy a cut-off file again.",
            )
        yield record


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text.encode(errors="backslashreplace").decode()


def _type(role: str, values: list[Any]) -> pa.DataType:
    kinds = {type(value) for value in values}
    if str in kinds:
        return pa.string()
    if bool in kinds:
        return pa.bool_()
    return pa.int64() if role in ("session", "round", "by") and float not in kinds else pa.float64()
