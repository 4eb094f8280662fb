"""The short summary that a command prints."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TextIO

from gia_dist.report import catalogue, columns, sweep, tables
from gia_dist.report.judged import describe_replay
from gia_dist.report.models import classifier_answer, sessions_table
from gia_dist.report.screen import Paragraph, Screen
from gia_dist.report.wording import p_value, sentence
from gia_dist.results.base import Reading
from gia_dist.results.catalogue import Catalogue
from gia_dist.results.outliers import Outliers
from gia_dist.results.sweep import Sweep
from gia_dist.results.verdict import Finding, Judged, Summary, Verification

MOST_FINDINGS, MOST_PRIZES = 5, 30


def terminal_summary(result: Any, stream: TextIO, page: str | None = None) -> str:
    """`page` is where the result's report was written."""
    screen = Screen(stream)
    paragraphs = [*_BODIES[result.job](result, screen)]
    paragraphs.append(screen.list_labels([("Report", page or "")]))
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _verdict(result: Judged, screen: Screen) -> Iterator[Paragraph]:
    yield screen.headline(result.verdict, result.message)
    table = tables.findings(result)
    lines = screen.table(replace(table, rows=table.rows[:MOST_FINDINGS]))
    if rest := len(result.findings) - min(len(table.rows), MOST_FINDINGS):
        kind = " that may follow from these," if len(table.rows) <= MOST_FINDINGS else ""
        lines.append(f"... and {rest} more{kind} in the report and the JSON.")
    yield lines


def _evidence(result: Judged) -> list[tuple[str, str]]:
    ran = [
        f"{check.name} {p_value(check.p_value)}{'' if check.gates else ' (information)'}"
        for check in result.checks
        if check.p_value is not None
    ]
    skipped = [check.name for check in result.checks if check.p_value is None]
    basis = result.sensitivity and result.sensitivity.basis
    return [
        ("Reason", result.reason or ""),
        ("RTP basis", sentence(basis or "")),
        ("Sensitivity", sentence(result.sensitivity.message) if result.sensitivity else ""),
        ("p-values", ", ".join(ran) + f"; alpha is {result.alpha:g}" if ran else ""),
        ("Not run", ", ".join(skipped)),
        ("Columns", sentence(columns.describe_columns(result))),
        ("Looks", ", ".join(f"{look.spins:,}" for look in result.looks)),
    ]


def _read(readings: Mapping[str, Reading], notes: list[str]) -> list[tuple[str, str]]:
    if len({run.description for run in readings.values()}) == 1:
        lines = [(name, run.source) for name, run in readings.items()]
        lines.append(("Read as", next(iter(readings.values())).description))
    else:
        lines = [
            line
            for name, run in readings.items()
            for line in ((name, run.source), ("Read as", run.description))
        ]
    return lines + [("Note", note) for note in tables.notes(readings, notes)]


def _explain(finding: Finding) -> str:
    # The cause may begin with a column's name, which a capital would change.
    cause = f" ({finding.cause.rstrip('.')})" if finding.cause and not finding.unchecked else ""
    return sentence(finding.message.rstrip(".") + cause)


def _verification(result: Verification, screen: Screen) -> Iterator[Paragraph]:
    runs = {"Baseline": result.baseline, "Candidate": result.candidate}
    yield from _verdict(result, screen)
    yield screen.table(tables.figures(runs))
    yield screen.table(tables.levels(runs))
    yield screen.table(columns.parts_table(runs))
    if len(result.prizes) <= MOST_PRIZES:
        yield screen.table(columns.prizes_table(result))
    lines = [
        ("Unchecked" if own.unchecked else "Not gating", _explain(own))
        for own in result.information[:MOST_FINDINGS]
        if own.follows is None
    ]
    if rest := len(result.information) - len(lines):
        lines.append(("", f"... and {rest} more in the report and the JSON."))
    if result.replay:
        lines.append(("Replay", describe_replay(result.replay)))
    if result.classifier:
        check = next((own for own in result.checks if own.name == "classifier"), None)
        _, words = classifier_answer(result.classifier, check, result.alpha)
        lines.append(("Classifier", sentence(words)))
    readings = {name: run.reading for name, run in runs.items()}
    yield screen.list_labels([*lines, *_evidence(result), *_read(readings, result.notes)])


def _summary(result: Summary, screen: Screen) -> Iterator[Paragraph]:
    yield from _verdict(result, screen)
    yield screen.table(columns.declared_table(result))
    yield screen.table(tables.figures({"Run": result.run}))
    yield screen.table(columns.parts_table({"Run": result.run}))
    yield screen.table(tables.levels({"Run": result.run}))
    yield screen.table(tables.buckets(result.run))
    needed = (
        [("Spins needed", sentence(result.spins_needed.message))] if result.spins_needed else []
    )
    read = _read({"Run": result.run.reading}, result.notes)
    yield screen.list_labels([*needed, *_evidence(result), *read])


def _sources(result: Outliers | Sweep, screen: Screen) -> Paragraph:
    readings = {"Baseline": result.baseline, "Candidate": result.candidate}
    return screen.list_labels(_read(readings, result.notes))


def _outliers(result: Outliers, screen: Screen) -> Iterator[Paragraph]:
    yield screen.headline(None, result.extremes.message)
    yield screen.table(sessions_table(result.extremes))
    yield _sources(result, screen)


def _sweep(result: Sweep, screen: Screen) -> Iterator[Paragraph]:
    yield screen.headline(None, sweep.answer(result))
    yield screen.table(sweep.table(result))
    yield _sources(result, screen)


def _catalogue(result: Catalogue, screen: Screen) -> Iterator[Paragraph]:
    yield screen.table(catalogue.table(result.games.items()))
    yield screen.headline(result.verdict, result.message)
    yield screen.list_labels([("Note", note) for note in result.notes])


_BODIES: dict[str, Callable[[Any, Screen], Iterator[Paragraph]]] = {
    "verify": _verification,
    "summary": _summary,
    "outliers": _outliers,
    "sweep": _sweep,
    "catalogue": _catalogue,
}
