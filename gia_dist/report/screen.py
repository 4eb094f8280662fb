"""Aligned text for a terminal or a log."""

import os
import shutil
import textwrap
from typing import TextIO

from rich.cells import cell_len

from gia_dist.report.tables import Cell, Row, Table
from gia_dist.report.wording import printable, sentence, shorten

COLOURS = {"changed": "1;31", "unchanged": "1;32", "inconclusive": "1;33", "error": "1;35"}
WIDEST_COLUMN = 60
WIDEST_LINE = 110
NARROWEST_PROSE = 30

Paragraph = list[str]


class Screen:
    """Lays out text for a stream. A log gets no colour, and whole lines that can be searched."""

    def __init__(self, stream: TextIO) -> None:
        terminal = stream.isatty()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self.coloured = terminal and not plain
        self.width = min(shutil.get_terminal_size().columns, WIDEST_LINE) if terminal else None

    def headline(self, verdict: str | None, message: str) -> Paragraph:
        word = Cell(verdict.upper(), tone=verdict) if verdict else ""
        return self.table(Table([], [[word, sentence(message)]], "tt"))

    def list_labels(self, lines: list[tuple[str, str]]) -> Paragraph:
        return self.table(Table([], [[label, text] for label, text in lines if text], "tt"))

    def table(self, table: Table) -> Paragraph:
        if not table.rows:
            return []
        rows: list[Row] = [[*table.header], *table.rows] if table.header else table.rows
        flows = table.kinds.endswith("t")  # Text in the last column is wrapped, and not padded.
        padded = [
            self._column([row[index] for row in rows], kind)
            for index, kind in enumerate(table.kinds[:-1] if flows else table.kinds)
        ]
        lines = ["".join(cells) for cells in zip(*(texts for texts, _ in padded), strict=True)]
        if flows:
            indent = sum(width for _, width in padded)
            ends = [self._wrap(printable(row[-1]), indent) for row in rows]
            lines = [line + end for line, end in zip(lines, ends, strict=True)]
        return [line.rstrip() for line in lines]

    def _column(self, cells: Row, kind: str) -> tuple[list[str], int]:
        """The cells at one width, and that width. An empty column takes no room."""
        texts = [shorten(printable(cell), WIDEST_COLUMN) for cell in cells]
        widest = max(map(cell_len, texts))
        gutter = "  " if widest else ""
        padded = []
        for cell, text in zip(cells, texts, strict=True):
            gap = " " * (widest - cell_len(text))
            if self.coloured and isinstance(cell, Cell) and cell.tone:
                text = f"\x1b[{COLOURS[cell.tone]}m{text}\x1b[0m"
            padded.append((gap + text if kind == "f" else text + gap) + gutter)
        return padded, widest + len(gutter)

    def _wrap(self, text: str, indent: int) -> str:
        if self.width is None or self.width - indent < NARROWEST_PROSE:
            return text
        # A path must stay whole to be copied.
        room = self.width - indent
        lines = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
        return ("\n" + " " * indent).join(lines)
