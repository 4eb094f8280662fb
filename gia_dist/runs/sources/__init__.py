"""Where a run comes from: paths, folders, globs and URLs."""

from gia_dist.runs.sources.files import File, explain_errors, redact
from gia_dist.runs.sources.folders import SUFFIXES
from gia_dist.runs.sources.listing import (
    Listing,
    fingerprint,
    is_path,
    list_files,
    require_unchanged,
)

__all__ = [
    "SUFFIXES",
    "File",
    "Listing",
    "explain_errors",
    "fingerprint",
    "is_path",
    "list_files",
    "redact",
    "require_unchanged",
]
