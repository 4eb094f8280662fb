"""Finding a delimited file's header, its delimiter and how it writes numbers."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa

from gia_dist.runs.faults import RowError, quote
from gia_dist.runs.formats.delimited import DelimitedPiece
from gia_dist.runs.formats.text import Head, decode, to_utf8
from gia_dist.runs.schema.layouts import STAKE_COLUMNS, detect_layout, known_names, normalise_name
from gia_dist.runs.schema.numerals import Notation, detect_decimal_mark
from gia_dist.settings import Settings

HEADER_LINES = 50
SAMPLE_BYTES = 1 << 15
DELIMITERS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}

_NUMBER = re.compile(r"\s*+[-+]?[.,]?\d[\d.,\s]*+([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class _Line:
    number: int
    start: int
    stop: int
    text: str
    delimiter: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def numbers(self) -> int:
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in self.cells)


def plan_delimited(head: Head, settings: Settings) -> DelimitedPiece:
    lines = list(_lines(head))
    line, has_names = _first_line(lines, settings)
    names = [cell.strip().strip('"') for cell in line.cells]
    if not has_names:
        names = [*STAKE_COLUMNS, *[""] * (len(names) - len(STAKE_COLUMNS))]
    start = line.stop if has_names else line.start
    seen = f"Its {'header' if line.number else 'first line'} is {quote(line.text, 200)}."
    layout = detect_layout(names, head.file.name, settings, seen)
    piece = DelimitedPiece(
        name=head.file.name,
        format=head.format(DELIMITERS[line.delimiter]),
        layout=layout,
        rows=0,
        notes=tuple(_skipped([above for above in lines if above.number < line.number], head)),
        file=head.file,
        compression=head.compression,
        newline=head.newline,
        start=start,
        delimiter=line.delimiter,
        header=tuple(names),
        types=dict.fromkeys(layout.columns.values(), pa.string()),
        notation=Notation(doubt_points=line.delimiter != ","),
    )
    # A fault in the sample is reported by the task that reads it, with its line.
    with suppress(RowError):
        piece = _typed(piece, head.data[start : start + SAMPLE_BYTES])
    return piece


def _lines(head: Head) -> Iterator[_Line]:
    """Each line that could be the header, under each delimiter that could be the file's."""
    start = head.start
    for number, raw in enumerate(head.data[start:].splitlines(keepends=True)[:HEADER_LINES]):
        text = decode(raw).rstrip("\r\n")
        for delimiter in [mark for mark in DELIMITERS if mark in text] or [","]:
            try:
                cells = next(csv.reader([text], delimiter=delimiter), [])
            except csv.Error:
                cells = text.split(delimiter)
            yield _Line(number, start, start + len(raw), text, delimiter, cells)
        start += len(raw)


def _first_line(lines: list[_Line], settings: Settings) -> tuple[_Line, bool]:
    """The header; or else the first row of a Stake table, whose columns go by position."""
    known = known_names(settings)
    data = next((line.number for line in lines if _is_data(line)), HEADER_LINES)

    def likeness(line: _Line) -> tuple[int, int, int]:
        # Of equals, the last above the data: one below it is a repeat, and a fault.
        place = line.number if line.number < data else -line.number
        return len(known.intersection(map(normalise_name, line.cells))), len(line.filled), place

    words = [line for line in lines if line.filled and not line.numbers]
    # Export details may hold numbers and still stand above the header.
    named = [line for line in words if likeness(line)[0] >= (1 if line.number < data else 2)]
    header = max(named, key=likeness, default=None)
    if (row := _first_stake_row(lines, header, settings)) is not None:
        return row, False
    top = next((line.number for line in lines if line.filled), 0)
    return header or max((line for line in lines if line.number == top), key=likeness), True


def _first_stake_row(lines: list[_Line], header: _Line | None, settings: Settings) -> _Line | None:
    width = len(STAKE_COLUMNS)
    whole = next((line for line in lines if line.numbers == len(line.filled) == width), None)
    if whole is None:
        return None
    # A row with a bad cell is still a row, and not a title.
    first = next(line for line in lines if line.delimiter == whole.delimiter and line.numbers > 1)
    if settings.layout == "stake":
        return None if header and len(header.filled) == width else first
    if header and len(header.filled) > 1 and header.number + 1 == first.number:
        return None
    above = [line for line in lines if line.number < first.number]
    is_widest = all(len(line.filled) < width for line in above) and len(first.filled) <= width
    return first if is_widest else None


def _is_data(line: _Line) -> bool:
    return line.numbers > 1 or line.numbers == len(line.filled) == 1


def _skipped(lines: list[_Line], head: Head) -> Iterator[str]:
    texts = list({line.number: line.text for line in lines if normalise_name(line.text)}.values())
    if texts:
        count = "1 line" if len(texts) == 1 else f"{len(texts)} lines"
        yield f"Skipped {count} above the table in {head.file.name}, from {quote(texts[0])}."


def _typed(piece: DelimitedPiece, sample: bytes) -> DelimitedPiece:
    """The piece, with the types that let Arrow convert its numbers as it parses."""
    sample = to_utf8(sample[: sample.rfind(piece.newline) + 1])
    table = piece.parse_as_text(sample).table
    columns = piece.layout.columns
    amounts = [name for role, name in columns.items() if role in ("stake", "win", "net", "weight")]
    cells = pa.chunked_array([c for name in amounts for c in table[name].chunks], pa.string())
    notation = replace(piece.notation, decimal=detect_decimal_mark(cells))
    # Until a decimal mark is seen, Arrow must not take 1.000 for one.
    in_doubt = notation.doubt_points and notation.decimal is None
    types = dict.fromkeys(amounts, pa.int64() if in_doubt else pa.float64())
    if "round" in columns:
        with suppress(pa.ArrowInvalid):
            types[columns["round"]] = table[columns["round"]].cast(pa.int64()).type
    labels = {columns[role]: pa.string() for role in ("session", "by") if role in columns}
    commas = ", with decimal commas" if notation.decimal == "," else ""
    return replace(
        piece, types=piece.types | types | labels, notation=notation, format=piece.format + commas
    )
