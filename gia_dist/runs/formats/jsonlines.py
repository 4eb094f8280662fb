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

SAMPLE_RECORDS = 2000
DEEPEST_FIELD = 8

Path = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class JsonParser(TextParser):
    paths: dict[str, Path]  # By the column's name.
    kinds: dict[str, set[type]]  # Of each column's values in the first records.
    lists: dict[str, pa.DataType]  # The type of each that holds lists of one kind of value.
    schema: pa.Schema | None = None
    # Without the logged columns that were null in the first records, if any were.
    sure_schema: pa.Schema | None = None

    def parse(self, data: bytes, is_last: bool = False) -> RawColumns:
        require_few_blank_lines(data, self.newline)
        data = to_utf8(data)
        # Arrow takes a line of `null` for an empty record, and is not safe on one that comes first.
        if data.lstrip().startswith(b"{"):
            with suppress(pa.ArrowInvalid):
                return RawColumns(_read_table(data, self.schema, "ignore"))
            if self.sure_schema:
                with suppress(pa.ArrowInvalid, KeyError):
                    table = _read_table(data, self.sure_schema, "infer")
                    return RawColumns(table.select(list(self.paths)))
        # A value is of another type, or a line is broken. Python's parser can say which.
        return self._parse_as_text(data, list(self.paths))

    def parse_first(self, data: bytes, names: list[str]) -> RawColumns:
        plain = [name for name in names if name in self.paths and list not in self.kinds[name]]
        return self._narrow(plain, []).parse(data)

    def select(self, layout: Layout, first_records: bytes) -> Self:
        # A feature's field may first come after the records that were looked at.
        late = {name: tuple(name.split(".")) for name in layout.further_fields}
        own = replace(self, paths=late | self.paths)
        names = [name for name in layout.fields if name in own.paths]
        labels = layout.fields_of("session", "round", "by")
        sure = [n for n in names if n not in late or self.kinds.get(n, set()) - {type(None)}]
        sure_schema = own._narrow(sure, labels).schema if sure != names else None
        return replace(own._narrow(names, labels), sure_schema=sure_schema)

    def find_lines(self, data: bytes) -> Iterator[int]:
        return (number for number, line in enumerate(data.splitlines()) if line.strip())

    def _narrow(self, names: list[str], labels: list[str]) -> Self:
        tree: dict[str, Any] = {}
        for name in names:
            branch = tree
            for key in self.paths[name][:-1]:
                branch = branch.setdefault(key, {})
            kind = self.lists.get(name) or _choose_type(self.kinds.get(name, set()), name in labels)
            branch[self.paths[name][-1]] = kind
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


def _read_table(data: bytes, schema: pa.Schema | None, other_fields: str) -> pa.Table:
    table = arrow_json.read_json(
        pa.BufferReader(data),
        arrow_json.ReadOptions(use_threads=False, block_size=1 << 22),
        arrow_json.ParseOptions(schema, unexpected_field_behavior=other_fields),
    )
    return flatten_fields(table)


def detect_json(data: bytes, start: int, name: str) -> TextHead:
    found: dict[Path, set[type]] = {}
    lists: dict[str, list[Any]] = {}
    try:
        for record in islice(_parse_objects(data[start:]), SAMPLE_RECORDS):
            for path, value in _list_fields(record, ()):
                found.setdefault(path, set()).add(type(value))
                if isinstance(value, list | dict):
                    lists.setdefault(".".join(path), []).append(value)
    except RowError as error:
        line = (error.fault.line or 0) + 1
        raise InputError(f"{name}, line {line}: {error.fault.problem}") from None
    # A field that is null in some records may hold others in the rest.
    parents = {path[:depth] for path in found for depth in range(len(path))}
    paths = {".".join(path): path for path in found if path not in parents}
    kinds = {column: found[path] for column, path in paths.items()}
    nested = tuple(column for column in paths if _has_object(lists.get(column)))
    types = {
        column: kind
        for column, values in lists.items()
        if column in paths and column not in nested and (kind := _choose_list_type(values))
    }
    parser = JsonParser(
        format="JSON Lines", newline=detect_newline(data), paths=paths, kinds=kinds, lists=types
    )
    return TextHead(parser, Header(name, tuple(paths), nested=nested), start)


def _has_object(value: Any, depth: int = 0) -> bool:
    if isinstance(value, list) and depth < DEEPEST_FIELD:
        return any(_has_object(item, depth + 1) for item in value)
    return isinstance(value, list | dict)


def _choose_list_type(values: list[Any]) -> pa.DataType | None:
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        kind, depth = pa.array(values).type, 0
        while pa.types.is_list(kind):
            kind, depth = kind.value_type, depth + 1
        kind = kind if kind in (pa.string(), pa.bool_()) else pa.float64()
        for _ in range(depth):
            kind = pa.list_(kind)
        return kind
    return None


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
