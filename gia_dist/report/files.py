"""The files that a job leaves in its output folder."""

import json
from collections.abc import Callable
from typing import Any

from gia_dist.report.folder import Folder, Location
from gia_dist.report.page import html
from gia_dist.results.base import Result

RESULT = "result.json"
PAGE = "report.html"


def json_text(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n"


def _files(job: str) -> dict[str, Callable[[Any], str]]:
    # The result comes last: where it is present, the other files are whole and of the same run.
    return {PAGE: html, RESULT: json_text}


def write(result: Result, out: Location) -> None:
    """Put `result.json` and `report.html` in a folder, which may be an fsspec URL."""
    texts = {name: render(result) for name, render in _files(result.job).items()}
    folder = Folder(out)
    folder.remove(RESULT)
    for name, text in texts.items():
        folder.put(name, text)


def withdraw(out: Location, job: str) -> None:
    """Remove an earlier run's files, so that they cannot pass for those of a run that fails."""
    Folder(out).remove(*reversed(_files(job)))
