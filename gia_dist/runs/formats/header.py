"""Finding a delimited file's header, its delimiter and how it writes numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gia_dist.errors import InputError
from gia_dist.runs.faults import quote
from gia_dist.runs.formats.delimited import DelimitedParser
from gia_dist.runs.formats.text import TextHead, decode, detect_newline
from gia_dist.runs.schema.columns import NO_COLUMN, STAKE_COLUMNS, Header, list_known_names
from gia_dist.runs.schema.layouts import normalise_name
from gia_dist.runs.schema.numerals import Notation
from gia_dist.settings.reading import ReadingSettings

HEADER_LINES = 50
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
    def shape(self) -> tuple[str, int]:
        return self.delimiter, len(self.cells)

    @cached_property
    def numbers(self) -> int:
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in self.cells)


def detect_delimited(data: bytes, start: int, name: str, settings: ReadingSettings) -> TextHead:
    lines = list(_split_lines(data, start))
    line, names, is_named = _find_first_line(lines, settings)
    above = [other for other in lines if other.number < line.number]
    for other in above:
        is_alike = other.delimiter == line.delimiter and len(other.filled) == len(line.filled)
        if is_named and is_alike and other.numbers > max(1, len(other.filled) / 2):
            raise InputError(
                f"{name}, line {other.number + 1}: {quote(other.text)} seems to be a row, but is "
                f"above the header in line {line.number + 1}. Move the header to the top."
            )
    parser = DelimitedParser(
        format=DELIMITERS[line.delimiter],
        newline=detect_newline(data),
        delimiter=line.delimiter,
        header=tuple(names),
        notation=Notation(doubt_points=line.delimiter != ","),
    )
    seen = (
        f"Its {'header' if line.number and is_named else 'first line'} is {quote(line.text, 200)}."
    )
    header = Header(name, tuple(names), seen, is_named)
    return TextHead(
        parser, header, line.stop if is_named else line.start, _note_skipped(above, name)
    )


def _split_lines(data: bytes, start: int) -> Iterator[_Line]:
    """Each line that could be the header, under each delimiter that could be the file's."""
    for number, raw in enumerate(data[start:].splitlines(keepends=True)[:HEADER_LINES]):
        text = decode(raw).rstrip("\r\n")
        for delimiter in [mark for mark in DELIMITERS if mark in text] or [","]:
            try:
                cells = next(csv.reader([text], delimiter=delimiter), [])
            except csv.Error:
                cells = text.split(delimiter)
            yield _Line(number, start, start + len(raw), text, delimiter, cells)
        start += len(raw)


def _find_first_line(
    lines: list[_Line], settings: ReadingSettings
) -> tuple[_Line, list[str], bool]:
    """The header or else the first row, the names of the columns, and whether they are stated."""
    known = list_known_names(settings)
    data = next((line.number for line in lines if _is_data(line)), HEADER_LINES)

    def likeness(line: _Line) -> tuple[int, int, int]:
        # Of equals, the last above the data: one below it is a repeat, and a fault.
        place = line.number if line.number < data else -line.number
        return len(known.intersection(map(normalise_name, line.cells))), len(line.filled), place

    words = [line for line in lines if line.filled and not line.numbers]
    # Export details may hold numbers and still stand above the header.
    named = [line for line in words if likeness(line)[0] >= (1 if line.number < data else 2)]
    header = max(named, key=likeness, default=None)
    by_number = any(name[:1].isdigit() for name in (settings.column or {}).values())
    may_be_stake = settings.layout == "stake" or {*(settings.column or {}).values()} <= {NO_COLUMN}
    if (
        may_be_stake
        and not by_number
        and (row := _find_stake_row(lines, header, settings)) is not None
    ):
        return row, [*STAKE_COLUMNS, *[""] * (len(row.cells) - len(STAKE_COLUMNS))], False
    if header is None:
        top = next((line.number for line in lines if line.filled), 0)
        header = max((line for line in lines if line.number == top), key=likeness)
        has_names = (
            not by_number and likeness(header)[0] and 2 * header.numbers <= len(header.filled)
        )
        if not has_names and (row := _find_first_row(lines)) is not None:
            # Names that are not usual may still stand right above the rows.
            alike = [line for line in words if line.number < row.number and line.shape == row.shape]
            if not alike:
                return row, [str(number + 1) for number in range(len(row.cells))], False
            header = alike[-1]
    return header, [cell.strip().strip('"') for cell in header.cells], True


def _find_first_row(lines: list[_Line]) -> _Line | None:
    """The first line with numbers that has the shape that most of them have."""
    ranked = sorted(lines, key=lambda line: (line.number, line.numbers, line.delimiter != ","))
    rows = [line for line in {line.number: line for line in ranked}.values() if line.numbers]
    shapes = Counter(line.shape for line in rows)
    return max(rows, key=lambda line: shapes[line.shape], default=None)


def _find_stake_row(
    lines: list[_Line], header: _Line | None, settings: ReadingSettings
) -> _Line | None:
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


def _note_skipped(lines: list[_Line], name: str) -> tuple[str, ...]:
    texts = list({line.number: line.text for line in lines if normalise_name(line.text)}.values())
    count = "1 line" if len(texts) == 1 else f"{len(texts)} lines"
    return tuple(f"Skipped {count} above the table in {name}, from {quote(t)}." for t in texts[:1])
