"""Telling gia's own files and folders from the user's."""

import re

from gia_dist.errors import GiaError
from gia_dist.report.folder import Folder
from gia_dist.runs.sources.folders import OUTPUT_MARKER

MARKER_TEXT = "gia writes its results here, so it does not search this folder for runs.\n"

# How each of our files begins, in every release. The marker cannot vouch for a file: the user may
# have put another in its place, and 0.1.1 wrote no marker.
HEAD_BYTES = 2000
SIGNATURES = {
    "result.json": rb'\{\n  "format": \d+,\n  "job": "\w+",\n',
    "record.json": rb'\{\n  "format": \d+,\n  "name": ',
    "report.html": rb"(?s)<!doctype html>\n.*?<title>gia [a-z]+[:<]",
    "junit.xml": rb'<\?xml [^>]*>\n<testsuites ([^>]*)>\n<testsuite name="gia catalogue" \1>',
    "sweep.csv": rb".+,auc,control_auc,log_ratio_variance,control_log_ratio_variance,",
}

# Hidden files, the markers of Spark and Hadoop, Excel's lock files, and documents.
NO_RUN = re.compile(
    r"\..*|_[^.]*|.*_\$folder\$|~\$.*|thumbs\.db|desktop\.ini"
    r"|(readme|license|licence|changelog)(\.txt)?"
    r"|.*\.(md|rst|pdf|docx?|html?|png|jpe?g|svg|toml|ya?ml|xml|md5|sha\d+|crc)",
    re.IGNORECASE | re.DOTALL,
)


def is_ours(folder: Folder, path: str) -> bool:
    signature = SIGNATURES.get(path.rpartition("/")[2])
    return bool(signature and re.match(signature, folder.head(path, HEAD_BYTES)))


def require_replaceable(folder: Folder, name: str) -> None:
    """An empty file holds nothing to lose, and a shell makes one for `> result.json`."""
    if not folder.is_vacant(name) and not is_ours(folder, name):
        raise foreign_error(folder, name)


def foreign_error(folder: Folder, name: str) -> GiaError:
    return GiaError(
        f"{folder.url(name)} was not written by gia, so it will not be replaced. Choose another "
        "output folder, or move that away."
    )


def mark_as_output(folder: Folder) -> None:
    """Readers skip a marked folder, so one that also holds runs must never be marked."""
    if folder.size(OUTPUT_MARKER) is None and not _may_hold_runs(folder, ""):
        folder.put(OUTPUT_MARKER, MARKER_TEXT)


def _may_hold_runs(folder: Folder, path: str) -> bool:
    try:
        entries = folder.list(path)
    except GiaError:
        return True
    return OUTPUT_MARKER not in entries and any(
        _may_hold_runs(folder, f"{path}{name}/") if is_folder else not is_ours(folder, path + name)
        for name, is_folder in entries.items()
        if not NO_RUN.fullmatch(name)
    )
