"""The files that a job leaves in its output folder."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from gia_dist.errors import GiaError
from gia_dist.report import sweep
from gia_dist.report.folder import Folder, Location
from gia_dist.report.ownership import (
    MARKER_TEXT,
    foreign_error,
    is_ours,
    mark_as_output,
    require_replaceable,
)
from gia_dist.report.page import html, render
from gia_dist.report.spreadsheets import TABLE_NAMES, csv_text, list_spreadsheets
from gia_dist.results.base import Result
from gia_dist.results.catalogue import Catalogue
from gia_dist.runs.sources.folders import OUTPUT_MARKER

RESULT = "result.json"
PAGE = "report.html"
TABLES = "report-tables"

Files = dict[str, Callable[[Any], str]]


def junit_text(result: Catalogue) -> str:
    return render("junit.xml", result)


_FURTHER: dict[str, Files] = {
    "sweep": {"sweep.csv": lambda result: csv_text(sweep.list_figures(result))},
    "catalogue": {"junit.xml": junit_text},
}


def json_text(result: Result) -> str:
    return _indent(result.to_dict(), "\n") + "\n"


def _indent(value: Any, margin: str) -> str:
    """JSON with each list of figures on one line, which is shorter and far quicker to write."""
    inner = margin + "  "
    if isinstance(value, dict) and value:
        items = [f"{json.dumps(key)}: {_indent(item, inner)}" for key, item in value.items()]
        return "{" + inner + f",{inner}".join(items) + margin + "}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[" + inner + f",{inner}".join(_indent(v, inner) for v in value) + margin + "]"
    return json.dumps(value, allow_nan=False)


def _list_files(job: str) -> Files:
    # The result comes last: where it is present, the other files are whole and of the same run.
    return {**_FURTHER.get(job, {}), PAGE: html, RESULT: json_text}


def render_files(result: Result, game: str | None = None, index: str = "") -> dict[str, str]:
    """The text of each file, in the order of writing. `game` and `index` are as for `html`."""
    tables = {f"{TABLES}/{name}": text for name, text in list_spreadsheets(result).items()}
    marker = {f"{TABLES}/{OUTPUT_MARKER}": MARKER_TEXT} if tables else {}
    files = _list_files(result.job) | {PAGE: lambda own: html(own, game, index)}
    return marker | tables | {name: text_of(result) for name, text_of in files.items()}


def write(result: Result, out: Location) -> None:
    """Put `result.json`, `report.html` and the tables as CSV in a folder, or at an fsspec URL.

    Only files that gia wrote are replaced. If another is in the way, nothing is written.
    """
    texts = render_files(result)
    folder = _claim(out, result.job)
    folder.remove(RESULT)
    remove_tables(folder)
    for name, text in texts.items():
        folder.put(name, text)


def remove_tables(folder: Folder, path: str = "") -> None:
    """Those that an earlier run wrote under this path; and their folder, if that was all."""
    names = set(folder.list(path + TABLES))
    if OUTPUT_MARKER in names:
        folder.remove(*(f"{path}{TABLES}/{name}" for name in TABLE_NAMES if name in names))
        if names <= {OUTPUT_MARKER, *TABLE_NAMES}:
            folder.remove(f"{path}{TABLES}/{OUTPUT_MARKER}")
            folder.remove_if_empty(path + TABLES)


def prepare(out: Location, job: str, inputs: Sequence[str] = ()) -> None:
    """Find out before the work whether its files could be written."""
    folder = Folder(out)
    if clash := _find_inputs(folder, job, inputs):
        raise GiaError(
            f"{folder.url(clash[0])} is an input of this command, and the result would replace "
            "it. Choose another output folder."
        )
    _claim(out, job).prepare()


def withdraw(out: Location, job: str, inputs: Sequence[str] = ()) -> None:
    """Remove an earlier run's files, so that they cannot pass for those of a run that fails."""
    folder = Folder(out)
    kept = _find_inputs(folder, job, inputs)
    folder.remove(*(n for n in reversed(_list_files(job)) if n not in kept and is_ours(folder, n)))
    if not any(name.startswith(TABLES) for name in kept):
        remove_tables(folder)


def _claim(out: Location, job: str) -> Folder:
    folder = Folder(out)
    for name in _list_files(job):
        require_replaceable(folder, name)
    entries = folder.list(TABLES)
    if (entries and OUTPUT_MARKER not in entries) or folder.list().get(TABLES) is False:
        raise foreign_error(folder, TABLES)
    mark_as_output(folder)
    return folder


def _find_inputs(folder: Folder, job: str, inputs: Sequence[str]) -> list[str]:
    names = [*_list_files(job), *(f"{TABLES}/{name}" for name in TABLE_NAMES)]
    return [name for name in names if any(folder.is_same_file(name, path) for path in inputs)]
