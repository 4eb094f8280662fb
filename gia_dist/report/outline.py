"""What a page says, and in which order. The templates give it a form."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gia_dist.report.chart import Chart
from gia_dist.report.tables import Cell, Table

# A phone's screen holds about so many characters of a table's row.
PHONE_CHARACTERS = 50
TEXT_CHARACTERS = 8  # The least width that the style sheet gives a column of text.


@dataclass(frozen=True)
class Item:
    """One entry of a list."""

    text: str
    remark: str = ""


@dataclass(frozen=True)
class Items:
    items: Sequence[Item]
    first_number: int | None = None  # None for bullets.
    folded_under: str = ""


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart | None]
    across: int = 2


@dataclass(frozen=True)
class Definitions:
    entries: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Heading:
    text: str


Part = str | Heading | Table | Items | Charts | Definitions  # A string is a remark.


@dataclass(frozen=True)
class Section:
    question: str
    answer: str  # It shows even while the section is folded.
    parts: Sequence[Part] = ()
    is_open: bool = False


@dataclass(frozen=True)
class Outline:
    heading: str
    lead: str
    sections: Sequence[Section | None]
    tone: str = ""  # A verdict, for its colour.
    remark: str = ""
    sources: dict[str, str] = field(default_factory=dict)


def bullets(texts: Sequence[str]) -> Items:
    return Items([Item(text) for text in texts])


@dataclass(frozen=True)
class TableColumn:
    """A table's column with its asides, which a page sets inside the same cells."""

    name: str
    aside: str
    kind: str
    cells: list[tuple[Cell | str, str]]

    @property
    def characters(self) -> int:
        """The least width that it can have: text wraps, and figures do not."""
        texts = [str(cell) for cell, _ in self.cells]
        wrapped = [self.name, *(aside for _, aside in self.cells)]
        if self.kind == "t":
            wrapped, texts = wrapped + texts, [" " * TEXT_CHARACTERS]
        words = [word for text in wrapped for word in text.split()]
        return 2 + max(map(len, [*texts, *words]), default=0)


def list_columns(table: Table) -> list[TableColumn]:
    columns = []
    for at, kind in enumerate(table.kinds):
        if kind != "a":
            has_aside = table.kinds[at + 1 : at + 2] == "a"
            cells = [(row[at], str(row[at + 1]) if has_aside else "") for row in table.rows]
            aside = table.header[at + 1] if has_aside else ""
            columns.append(TableColumn(table.header[at], aside, kind, cells))
    return columns


def fits_a_phone(columns: Sequence[TableColumn]) -> bool:
    """If not, each row becomes a few lines there. Sentences need the whole width."""
    has_prose = any(len(str(cell)) > 40 for column in columns for cell, _ in column.cells)
    return not has_prose and sum(column.characters for column in columns) <= PHONE_CHARACTERS
