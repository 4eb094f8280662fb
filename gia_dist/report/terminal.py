"""The short summary that a command prints."""

import os
import shutil
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

from rich.cells import cell_len

from gia_dist.report import tables
from gia_dist.report.tables import Cell, Table
from gia_dist.report.wording import fixed, p_value, printable, sentence, shortened
from gia_dist.results.base import Reading
from gia_dist.results.outliers import Outliers
from gia_dist.results.verdict import Judged, Summary, Verification

COLOURS = {"changed": "1;31", "unchanged": "1;32", "inconclusive": "1;33", "error": "1;35"}
MOST_FINDINGS = 8
WIDEST_COLUMN = 48
WIDEST_LINE = 110

Paragraph = list[str]


class Screen:
    """Lays out text for a stream. A log gets no colour, and whole lines that can be searched."""

    def __init__(self, stream: TextIO) -> None:
        terminal = stream.isatty()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self.coloured = terminal and not plain
        self.width = min(shutil.get_terminal_size().columns, WIDEST_LINE) if terminal else None

    def headline(self, verdict: str | None, message: str) -> Paragraph:
        if verdict is None:
            return self.labelled([("", message)])
        return self.table(Table([], [[Cell(verdict.upper(), tone=verdict), message]], {0, 1}))

    def labelled(self, lines: list[tuple[str, str]]) -> Paragraph:
        return self.table(Table([], [[label, text] for label, text in lines if text], {0, 1}))

    def table(self, table: Table) -> Paragraph:
        if not table.rows:
            return []
        rows = [table.header, *table.rows] if table.header else table.rows
        last = len(rows[0]) - 1
        # Prose in the last column flows on; every other column is padded.
        padded = last if last in table.prose else last + 1
        texts = [[shortened(printable(c), WIDEST_COLUMN) for c in row[:padded]] for row in rows]
        widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
        indent = sum(width + 2 for width in widths if width)
        lines = []
        for row, row_texts in zip(rows, texts, strict=True):
            line = ""
            for column, (text, width) in enumerate(zip(row_texts, widths, strict=True)):
                gap = " " * (width - cell_len(text))
                text = self._painted(text, getattr(row[column], "tone", ""))
                line += (text + gap if column in table.prose else gap + text) + "  " * bool(width)
            if padded == last:
                line += self._wrapped(printable(row[last]), indent)
            lines.append(line.rstrip())
        return lines

    def _painted(self, text: str, tone: str) -> str:
        return f"\x1b[{COLOURS[tone]}m{text}\x1b[0m" if self.coloured and tone in COLOURS else text

    def _wrapped(self, text: str, indent: int) -> str:
        if self.width is None or self.width - indent < 30:
            return text
        # A path must stay whole to be copied.
        whole = {"break_long_words": False, "break_on_hyphens": False}
        wrapper = textwrap.TextWrapper(self.width - indent, **whole)  # type: ignore[arg-type]
        return ("\n" + " " * indent).join(wrapper.wrap(text))


def terminal_summary(result: Any, stream: TextIO, page: str | None = None) -> str:
    """`page` is where the result's report was written."""
    screen = Screen(stream)
    paragraphs = [*_BODIES[result.job](result, screen)]
    paragraphs.append(screen.labelled([("Report", page or "")]))
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _verdict(result: Judged, screen: Screen) -> Iterator[Paragraph]:
    yield screen.headline(result.verdict, result.message)
    table = tables.findings(result)
    lines = screen.table(Table(table.header, table.rows[:MOST_FINDINGS], table.prose))
    if len(table.rows) > MOST_FINDINGS:
        lines.append(f"... and {len(table.rows) - MOST_FINDINGS} more in the report and the JSON.")
    yield lines


def _evidence(result: Judged) -> list[tuple[str, str]]:
    ran = [f"{c.name} {p_value(c.p_value)}" for c in result.checks if c.p_value is not None]
    skipped = [check.name for check in result.checks if check.p_value is None]
    return [
        ("Sensitivity", result.sensitivity.message if result.sensitivity else ""),
        ("p-values", ", ".join(ran) + f" (alpha {result.alpha:g})" if ran else ""),
        ("Not run", ", ".join(skipped)),
    ]


def _read(readings: Mapping[str, Reading], notes: list[str]) -> list[tuple[str, str]]:
    lines = [(name, f"{run.source}: {run.description}") for name, run in readings.items()]
    return lines + [("Note", note) for note in tables.notes(readings, notes)]


def _verification(result: Verification, screen: Screen) -> Iterator[Paragraph]:
    runs = {"Baseline": result.baseline, "Candidate": result.candidate}
    yield from _verdict(result, screen)
    yield screen.table(tables.figures(runs))
    lines = [("Expected", sentence(finding.message)) for finding in result.information]
    if result.replay:
        lines.append(("Replay", result.replay.message))
    if found := result.classifier:
        control = f"; {fixed(found.control.auc)} with no change" if found.control else ""
        lines.append(("Classifier", f"AUC {fixed(found.auc)} on {found.series:,} series{control}."))
    readings = {name: run.reading for name, run in runs.items()}
    yield screen.labelled([*lines, *_evidence(result), *_read(readings, result.notes)])


def _summary(result: Summary, screen: Screen) -> Iterator[Paragraph]:
    yield from _verdict(result, screen)
    yield screen.table(tables.figures({"Run": result.run}))
    yield screen.table(tables.buckets(result.run))
    yield screen.labelled([*_evidence(result), *_read({"Run": result.run.reading}, result.notes)])


def _sources(result: Any, screen: Screen) -> Paragraph:
    readings = {"Baseline": result.baseline, "Candidate": result.candidate}
    return screen.labelled(_read(readings, result.notes))


def _outliers(result: Outliers, screen: Screen) -> Iterator[Paragraph]:
    yield screen.headline(None, sentence(result.extremes.message))
    yield screen.table(tables.sessions(result.extremes))
    yield _sources(result, screen)


_BODIES: dict[str, Any] = {
    "verify": _verification,
    "summary": _summary,
    "outliers": _outliers,
}
