"""A catalogue with no manifest: two folders whose runs are paired by name."""

import posixpath
from collections import Counter
from collections.abc import Mapping
from typing import Any

import fsspec

from gia_dist.errors import InputError
from gia_dist.jobs.catalogue.manifest import Entry
from gia_dist.runs.sources import SUFFIXES, redact
from gia_dist.settings import VERIFY, Settings


def paired_folders(
    baselines: str, candidates: str, overrides: Mapping[str, Any]
) -> tuple[Settings, list[Entry]]:
    """The shared settings and the games. A game that only one folder has is kept, to fail."""
    shared = Settings.parse(overrides, VERIFY)
    before, after = _runs(baselines), _runs(candidates)
    if before == after:
        raise InputError(f"Both folders are {redact(baselines)}; give two different ones.")
    # sevens.csv pairs with sevens.parquet, unless one folder has both.
    stems = [Counter(stem for stem, _ in runs.values()) for runs in (before, after)]
    ambiguous = {stem for counts in stems for stem, count in counts.items() if count > 1}
    first, second = (
        {name if stem in ambiguous else stem: source for name, (stem, source) in runs.items()}
        for runs in (before, after)
    )
    names = sorted(first.keys() | second.keys())
    return shared, [Entry(name, first.get(name), second.get(name), shared) for name in names]


def _runs(folder: str) -> dict[str, tuple[str, str]]:
    """The stem and the source of each file or subfolder that is a run, by its name."""
    try:
        if "://" in folder:
            files, root = fsspec.url_to_fs(folder, use_listings_cache=False)
        else:
            files, root = fsspec.filesystem("file"), folder
        if not files.isdir(root):
            raise NotADirectoryError("there is no such folder")
        paths = [path.rstrip("/") for path in files.ls(root, detail=False)]
        stems = {path: _stem(path) or (files.isdir(path) and _name(path)) for path in paths}
    # Each object store's client has exceptions of its own.
    except Exception as error:
        raise InputError(f"Cannot list the folder {redact(folder)}: {redact(error)}.") from error
    runs = {
        _name(path): (stem, f"{folder.rstrip('/')}/{_name(path)}" if "://" in folder else path)
        for path, stem in stems.items()
        if stem and not stem.startswith((".", "_"))
    }
    if not runs:
        raise InputError(f"The folder {redact(folder)} has no runs.")
    return runs


def _name(path: str) -> str:
    return posixpath.basename(path)


def _stem(path: str) -> str | None:
    suffix = max((end for end in SUFFIXES if path.lower().endswith(end)), key=len, default=None)
    return _name(path)[: -len(suffix)] if suffix else None
