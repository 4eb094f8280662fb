"""Where a run comes from: paths, folders, globs and URLs."""

from gia_dist.runs.sources.listing import (
    SUFFIXES,
    File,
    Listing,
    explain_errors,
    fingerprint,
    is_path,
    list_files,
    redact,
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
]
