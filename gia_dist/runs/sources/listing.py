"""The files that a path, a folder, a glob or a URL names."""

import hashlib
import os
import posixpath
import re
from dataclasses import dataclass, field
from glob import has_magic
from typing import Any

from gia_dist.errors import InputError
from gia_dist.runs.faults import quote
from gia_dist.runs.sources.files import (
    ACCESS,
    File,
    changed_error,
    explain_errors,
    find_version,
    is_web,
    redact,
)
from gia_dist.runs.sources.folders import FolderSearch, Info, read_partitions
from gia_dist.runs.sources.publish import INDEX, MAX_INDEX_BYTES, PublishedMode, parse_index


@dataclass(frozen=True)
class Listing:
    files: list[File]  # In natural order: part-2 comes before part-10.
    # Of a Stake publish folder, whose files are each mode's table and then the index.
    modes: list[PublishedMode] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def fingerprint(self) -> str | None:
        if not all(file.version for file in self.files):
            return None
        facts = [(redact(file.path), file.size, file.version) for file in self.files]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def fingerprint(source: Any) -> str | None:
    """Text that changes whenever one of the source's files does. A frame has none."""
    return list_files(source).fingerprint if is_path(source) else None


def require_unchanged(source: Any, earlier: str | None) -> None:
    """Refuse a source whose files have changed, come or gone since it had this fingerprint."""
    if earlier is not None and fingerprint(source) != earlier:
        raise changed_error(redact(os.fspath(source)))


def list_files(source: str | os.PathLike) -> Listing:
    from fsspec import url_to_fs

    given, name = os.fspath(source), redact(os.fspath(source))
    if not given:
        raise InputError("A run's path is empty. Give a file, a folder, a glob or a URL.")
    with explain_errors(name, ACCESS):
        system, path = url_to_fs(given)
        # Its listings would hide what other clients have written since.
        system.invalidate_cache()
        search = FolderSearch(system, name)
        # A URL's query is no pattern, and asking a web server for a file downloads it.
        is_file = "*" not in path.partition("?")[0] if is_web(system) else system.isfile(path)
        if is_file:
            root = posixpath.dirname(path)
            published = posixpath.basename(path) == INDEX and _list_published(search, root)
            return published or Listing([_describe(system, path, name, None, root)])
        if not is_web(system) and system.isdir(path):
            root = path.rstrip("/") or path
            if INDEX in search.list_entries(root) and (published := _list_published(search, root)):
                return published
            found = search.search_folder(root)
        elif has_magic(path):
            root = posixpath.dirname(re.split(r"[*?\[]", path)[0])
            found = search.search_glob(path)
        else:
            system.info(path)  # It raises the true cause, which may be a refused key.
            raise InputError(f"{name} is a pipe or a device, and a file is needed here.")
        if not found:
            raise InputError(f"{name} holds no files, or only empty ones. Check the path.")
        paths = sorted(found, key=_natural_key)
        return Listing([_describe(system, p, search.show(p), found[p], root) for p in paths])


def _list_published(search: FolderSearch, folder: str) -> Listing | None:
    system, index = search.system, posixpath.join(folder, INDEX)
    if not system.isfile(index):
        return None
    with system.open(index, "rb") as stream:
        modes = parse_index(stream.read(MAX_INDEX_BYTES), search.show(index))
    paths = [posixpath.join(folder, mode.table) for mode in modes]
    for mode, path in zip(modes, paths, strict=True):
        if "/" in mode.table or not system.isfile(path):
            raise InputError(
                f"{search.show(index)} names {quote(mode.table)} for the mode {quote(mode.name)}, "
                "but its folder has no such file. Copy the whole publish folder."
            )
    files = [_describe(system, path, search.show(path), None, path) for path in [*paths, index]]
    return Listing(files, modes) if modes else None


def _describe(system: Any, path: str, name: str, info: Info | None, root: str) -> File:
    if is_web(system):
        size, version = find_version(system, path)
        return File(system, path, name, size, version, _serves_ranges(system, path, size))
    size, version = find_version(system, path, info)
    return File(system, path, name, size, version, partitions=read_partitions(path, root))


def _serves_ranges(system: Any, url: str, size: int) -> bool:
    with system.open(url, "rb", cache_type="none") as stream:
        try:
            return bool(size and stream.seek(1) and stream.read(1))
        except ValueError:
            return False


def _natural_key(path: str) -> tuple[list[Any], str]:
    parts = re.split(r"([0-9]+)", path)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path
