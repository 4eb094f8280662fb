"""The files that a job leaves in its output folder."""

import json
from collections.abc import Callable
from typing import Any

from gia_dist.report import sweep
from gia_dist.report.folder import Folder, Location
from gia_dist.report.page import html, render
from gia_dist.results.base import Result
from gia_dist.results.catalogue import Catalogue

RESULT = "result.json"
PAGE = "report.html"

Files = dict[str, Callable[[Any], str]]


def junit_text(result: Catalogue) -> str:
    return render("junit.xml", result)


_FURTHER: dict[str, Files] = {
    "sweep": {"sweep.csv": sweep.csv_text},
    "catalogue": {"junit.xml": junit_text},
}


def json_text(result: Result) -> str:
    return _indented(result.to_dict(), "\n") + "\n"


def _indented(value: Any, margin: str) -> str:
    """JSON with each list of figures on one line, which is shorter and far quicker to write."""
    inner = margin + "  "
    if isinstance(value, dict) and value:
        items = [f"{json.dumps(key)}: {_indented(item, inner)}" for key, item in value.items()]
        return "{" + inner + f",{inner}".join(items) + margin + "}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[" + inner + f",{inner}".join(_indented(v, inner) for v in value) + margin + "]"
    return json.dumps(value, allow_nan=False)


def _files(job: str) -> Files:
    # The result comes last: where it is present, the other files are whole and of the same run.
    return {**_FURTHER.get(job, {}), PAGE: html, RESULT: json_text}


def write(result: Result, out: Location) -> None:
    """Put `result.json` and `report.html` in a folder, which may be an fsspec URL."""
    texts = {name: text_of(result) for name, text_of in _files(result.job).items()}
    folder = Folder(out)
    folder.remove(RESULT)
    for name, text in texts.items():
        folder.put(name, text)


def withdraw(out: Location, job: str) -> None:
    """Remove an earlier run's files, so that they cannot pass for those of a run that fails."""
    Folder(out).remove(*reversed(_files(job)))
