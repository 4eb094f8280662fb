"""A result's tables as CSV, with its figures in full and under their names in `result.json`."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

from gia_dist.report.judged import runs_of
from gia_dist.report.tables import setting_text
from gia_dist.report.wording import known, printable
from gia_dist.results.base import Result
from gia_dist.results.verdict import Summary, Verification

Record = dict[str, Any]


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(_cell, row) for row in rows])
    return text.getvalue()


def _cell(value: Any) -> Any:
    if value is None or isinstance(value, float):
        return value if known(value) else ""
    text = printable(setting_text(value))
    runs_as_formula = not isinstance(value, int) and text.lstrip().startswith(tuple("=+-@"))
    return "'" + text if runs_as_formula else text


def list_spreadsheets(result: Result) -> dict[str, str]:
    """The text of each table that has rows, by its file's name."""
    found = {}
    for name, list_records in _TABLES.items():
        records = list_records(result)
        if header := list(dict.fromkeys(key for record in records for key in record)):
            rows = [[record.get(key) for key in header] for record in records]
            found[name] = csv_text([header, *rows])
    return found


def _follow(path: str, found: Any) -> Any:
    for name in path.split("."):
        found = getattr(found, name, None)
    return found or []


def _of_result(path: str, result: Result) -> list[Record]:
    return [_flatten(part) for part in _follow(path, result)]


def _of_runs(path: str | None, result: Result) -> list[Record]:
    runs = runs_of(result) if isinstance(result, Verification | Summary) else {}
    return [
        _flatten(part, run=side.lower())
        for side, run in runs.items()
        for part in (_follow(path, run) if path else [run])
    ]


def _of_games(result: Result) -> list[Record]:
    return [_flatten(game, game=name) for name, game in getattr(result, "games", {}).items()]


_TABLES: dict[str, Callable[[Result], list[Record]]] = {
    "figures.csv": partial(_of_runs, None),
    "buckets.csv": partial(_of_runs, "buckets"),
    "levels.csv": partial(_of_runs, "levels"),
    "parts.csv": partial(_of_runs, "parts"),
    "columns.csv": partial(_of_result, "columns"),
    "declared.csv": partial(_of_result, "declared"),
    "prizes.csv": partial(_of_result, "prizes"),
    "seeds.csv": partial(_of_runs, "reading.shards"),
    "findings.csv": partial(_of_result, "findings"),
    "information.csv": partial(_of_result, "information"),
    "checks.csv": partial(_of_result, "checks"),
    "looks.csv": partial(_of_result, "looks"),
    "differing-spins.csv": partial(_of_result, "replay.first"),
    "sessions.csv": partial(_of_result, "extremes.sessions"),
    "games.csv": _of_games,
}
TABLE_NAMES = tuple(_TABLES)


def _flatten(part: Any, /, **leading: Any) -> Record:
    """Its single figures, intervals and names. Curves and plots are left to the JSON."""
    record = dict(leading)
    for field in fields(part):
        value, kind = getattr(part, field.name), str(field.type)
        if field.name.endswith("interval"):
            record[f"{field.name}_low"], record[f"{field.name}_high"] = value or (None, None)
        elif kind == "list[str]":
            record[field.name] = ", ".join(value)
        elif not (is_dataclass(value) or isinstance(value, list | dict) or field.name == "plot"):
            record[field.name] = value
    return record
