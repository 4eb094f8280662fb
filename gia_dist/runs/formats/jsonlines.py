"""Parsing JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import pyarrow as pa
from pyarrow import json as arrow_json

from gia_dist.errors import InputError
from gia_dist.runs.faults import RowError, bad_line, quote
from gia_dist.runs.formats.piece import flatten_fields
from gia_dist.runs.formats.text import (
    TextHead,
    TextParser,
    decode,
    detect_newline,
    normalise_newlines,
    require_few_blank_lines,
    require_short_lines,
    to_utf8,
)
from gia_dist.runs.schema.columns import Header
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns

SAMPLE_RECORDS = 50
DEEPEST_FIELD = 8

Path = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class JsonParser(TextParser):
    paths: dict[str, Path]  # By the column's name.
    kinds: dict[str, set[type]]  # Of each column's values in the first records.
    schema: pa.Schema | None = None

    def parse(self, data: bytes, is_last: bool = False) -> RawColumns:
        require_few_blank_lines(data, self.newline)
        data = to_utf8(data)
        # Arrow takes a line of `null` for an empty record, and is not safe on one that comes first.
        if data.lstrip().startswith(b"{"):
            with suppress(pa.ArrowInvalid):
                table = arrow_json.read_json(
                    pa.BufferReader(data),
                    arrow_json.ReadOptions(use_threads=False, block_size=1 << 22),
                    arrow_json.ParseOptions(self.schema, unexpected_field_behavior="ignore"),
                )
                return RawColumns(flatten_fields(table))
        # A value is of another type, or a line is broken. Python's parser can say which.
        return self._parse_as_text(data, list(self.paths))

    def parse_first(self, data: bytes, names: list[str]) -> RawColumns:
        plain = [name for name in names if name in self.paths and list not in self.kinds[name]]
        return self._narrow(plain, []).parse(data)

    def select(self, layout: Layout, first_records: bytes) -> Self:
        names = [name for name in layout.fields if name in self.paths]
        return self._narrow(names, layout.fields_of("session", "round", "by"))

    def find_lines(self, data: bytes) -> Iterator[int]:
        return (number for number, line in enumerate(data.splitlines()) if line.strip())

    def _narrow(self, names: list[str], labels: list[str]) -> Self:
        tree: dict[str, Any] = {}
        for name in names:
            branch = tree
            for key in self.paths[name][:-1]:
                branch = branch.setdefault(key, {})
            branch[self.paths[name][-1]] = _choose_type(self.kinds[name], name in labels)
        paths = {name: self.paths[name] for name in names}
        return replace(self, paths=paths, kinds={}, schema=pa.schema(_nest(tree)))

    def _parse_as_text(self, data: bytes, names: list[str]) -> RawColumns:
        data = normalise_newlines(data)
        require_short_lines(data)
        columns: dict[str, list[str | None]] = {name: [] for name in names}
        for record in _parse_objects(data):
            for name, cells in columns.items():
                value: Any = record
                for key in self.paths[name]:
                    value = value.get(key) if isinstance(value, dict) else None
                cells.append(value if value is None else _spell(value))
        return RawColumns(
            pa.table({n: pa.array(cells, pa.string()) for n, cells in columns.items()})
        )


def detect_json(data: bytes, start: int, name: str) -> TextHead:
    found: dict[Path, set[type]] = {}
    try:
        for record in islice(_parse_objects(data[start:]), SAMPLE_RECORDS):
            for path, value in _list_fields(record, ()):
                found.setdefault(path, set()).add(type(value))
    except RowError as error:
        line = (error.fault.line or 0) + 1
        raise InputError(f"{name}, line {line}: {error.fault.problem}") from None
    # A field that is null in some records may hold others in the rest.
    parents = {path[:depth] for path in found for depth in range(len(path))}
    paths = {".".join(path): path for path in found if path not in parents}
    kinds = {column: found[path] for column, path in paths.items()}
    parser = JsonParser(format="JSON Lines", newline=detect_newline(data), paths=paths, kinds=kinds)
    return TextHead(parser, Header(name, tuple(paths)), start)


def _parse_objects(data: bytes) -> Iterator[dict[str, Any]]:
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
                f"{quote(decode(line).strip())} is not a whole JSON object. Write one object a "
                "line (JSON Lines) or one array of objects, or copy a cut-off file again.",
            )
        yield record


def _list_fields(record: dict[str, Any], above: Path) -> Iterator[tuple[Path, Any]]:
    for key, value in record.items():
        path = (*above, _spell(key))
        if isinstance(value, dict) and value and len(path) < DEEPEST_FIELD:
            yield from _list_fields(value, path)
        else:
            yield path, value


def _nest(tree: dict[str, Any]) -> list[tuple[str, pa.DataType]]:
    return [(k, pa.struct(_nest(v)) if isinstance(v, dict) else v) for k, v in tree.items()]


def _spell(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text.encode(errors="backslashreplace").decode()


def _choose_type(kinds: set[type], is_label: bool) -> pa.DataType:
    if str in kinds:
        return pa.string()
    if bool in kinds:
        return pa.bool_()
    return pa.int64() if is_label and float not in kinds else pa.float64()
