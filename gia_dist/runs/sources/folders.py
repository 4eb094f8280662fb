"""Which files of a folder or a glob belong to a run."""

import os
import posixpath
import re
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import has_magic
from typing import Any
from urllib.parse import unquote

from gia_dist.errors import InputError
from gia_dist.runs.faults import quote
from gia_dist.runs.sources.files import (
    ACCESS,
    explain_errors,
    is_local,
    is_object_store,
    is_web,
    redact,
)

MAX_FILES = 100_000

_TEXT = (".csv", ".tsv", ".jsonl", ".ndjson")
SUFFIXES = (
    ".parquet",
    ".pq",
    *(text + packing for text in _TEXT for packing in ("", ".gz", ".gzip", ".zst", ".zstd")),
)

OUTPUT_MARKER = ".gia-output"
_OUTPUTS = ("result.json", "report.html", "junit.xml", "sweep.csv", "games")
_DOCUMENT = re.compile(
    r"(?i).*\.(md|rst|pdf|html?|png|jpe?g|svg|toml|ya?ml|ini|cfg|log|py|sh|ipynb|crc|md5|sha\d+)"
    r"|(readme|licen[cs]e|notes?|changelog|config|settings|params|meta|metadata)(\.txt|\.json)?"
    r"|thumbs\.db"
)
_PARTITION = re.compile(r"(\w[\w .%-]*)=(.*)")
_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")  # Spark's and DuckDB's.

_DELTA = "pass its live rows as a frame: deltalake.DeltaTable(PATH).to_pandas()"
_ICEBERG = "pass its live rows as a frame: catalog.load_table(NAME).scan().to_pandas() in pyiceberg"
_HUDI = "pass its live rows as a frame"

Info = dict[str, Any]  # As fsspec describes a file or a folder.


class FolderSearch:
    """Links are followed, and whatever cannot be listed is an error."""

    def __init__(self, system: Any, name: str) -> None:
        self.system, self.name = system, name
        self._prefix = name.partition("://")[0] + "://" if "://" in name else ""
        self._listed: dict[str, dict[str, Info]] = {}
        self._visited: set[tuple[str, ...]] = set()

    def search_folder(self, folder: str) -> dict[str, Info]:
        self._refuse_tables_above(folder)
        found = self._choose(self._walk(folder))
        usual = {path: info for path, info in found.items() if path.lower().endswith(SUFFIXES)}
        if usual and (other := min(found.keys() - usual.keys(), default=None)):
            raise InputError(
                f"{self.name} holds {quote(redact(posixpath.relpath(other, folder)))} beside files "
                f"such as {quote(redact(posixpath.relpath(min(usual), folder)))}, and it may or "
                "may not be part of the run. Move it away, or name the run's files with a glob: "
                "'run/*' reads them all, and 'run/**/*.csv' only those of one kind."
            )
        return found

    def search_glob(self, pattern: str) -> dict[str, Info]:
        parts = pattern.split("/")
        first = next(index for index, part in enumerate(parts) if has_magic(part))
        root = "/".join(parts[:first]) or self.system.root_marker
        if not is_web(self.system) and not self.system.isdir(root):
            return {}
        self._refuse_tables_above(root)
        return self._choose(self._match(root, parts[first:]))

    def list_entries(self, folder: str) -> dict[str, Info]:
        """Everything in the folder, by name."""
        if folder not in self._listed:
            with explain_errors(self.show(folder), ACCESS):
                infos = _list_local(folder) if is_local(self.system) else self._list_remote(folder)
                self._listed[folder] = {posixpath.basename(info["name"]): info for info in infos}
        return self._listed[folder]

    def show(self, path: str) -> str:
        return redact(path if "://" in path else self._prefix + path)

    def _list_remote(self, folder: str) -> Iterator[Info]:
        for info in self.system.ls(folder, detail=True):
            # An object store may list a folder's own marker among its files.
            if (path := info["name"].rstrip("/")) != folder.rstrip("/"):
                kind = "directory" if info["name"].endswith("/") else info["type"]
                yield {**info, "name": path, "type": kind}

    def _list_tree(self, folder: str) -> None:
        """An object store lists a whole tree in about the time that it takes for one folder."""
        tree: dict[str, dict[str, Info]] = defaultdict(dict)
        for path, info in self.system.find(folder, detail=True).items():
            while path.startswith(folder) and path != folder:
                path, name = posixpath.split(path)
                entries = tree[path]  # A folder's marker has no name.
                if name and entries.get(name, {}).get("type") != "directory":
                    entries[name] = info
                info = {"name": path, "type": "directory"}
        self._listed |= tree

    def _walk(self, top: str) -> Iterator[Info]:
        if is_object_store(self.system):
            self._list_tree(top)
        folders = [top]
        while folders:
            folder = folders.pop()
            if not self._visit(folder, []):
                continue
            for name, info in self._list_inputs(folder).items():
                if _is_hidden(name):
                    continue
                if info["type"] != "directory":
                    yield info
                elif not self._is_output(info["name"]):
                    folders.append(info["name"])

    def _match(self, folder: str, parts: list[str]) -> Iterator[Info]:
        """A folder that matches gives all its files, as it would if it were named."""
        part, *rest = parts
        if not self._visit(folder, parts):
            return
        if part == "**":
            yield from self._match(folder, rest or ["*"])
        for name, info in self._list_inputs(folder).items():
            is_spelt_out = part.startswith((".", "_")) or not has_magic(part)
            if not fnmatchcase(name, part) or (_is_hidden(name) and not is_spelt_out):
                continue
            if info["type"] != "directory":
                if not rest:
                    yield info
            elif not is_spelt_out and self._is_output(info["name"]):
                continue
            elif part == "**":
                yield from self._match(info["name"], parts)
            else:
                yield from self._match(info["name"], rest) if rest else self._walk(info["name"])

    def _list_inputs(self, folder: str) -> dict[str, Info]:
        self._refuse_table(folder)
        entries = self.list_entries(folder)
        outputs = _OUTPUTS if OUTPUT_MARKER in entries else ()
        return {name: entries[name] for name in sorted(entries) if name not in outputs}

    def _is_output(self, folder: str) -> bool:
        return OUTPUT_MARKER in self.list_entries(folder)

    def _visit(self, folder: str, parts: list[str]) -> bool:
        """Whether this is the first visit, as links may lead to a folder twice, or in a circle."""
        visit = (self._identify(folder), *parts)
        is_first = visit not in self._visited
        self._visited.add(visit)
        return is_first

    def _identify(self, path: str) -> str:
        return os.path.realpath(path) if is_local(self.system) else path

    def _choose(self, infos: Iterator[Info]) -> dict[str, Info]:
        """Each file once, without those that can hold no spins."""
        found: dict[str, Info] = {}
        for info in infos:
            if info["name"].endswith(".gia"):
                continue
            if info["type"] != "file":
                self._refuse_special(info)
            if info["size"] != 0:
                found.setdefault(self._identify(info["name"]), info)
            if len(found) > MAX_FILES:
                raise InputError(f"{self.name} has more files than the limit of {MAX_FILES:,}.")
        files = {info["name"]: info for info in found.values()}
        data = {p: i for p, i in files.items() if not _DOCUMENT.fullmatch(posixpath.basename(p))}
        return data or files

    def _refuse_special(self, info: Info) -> None:
        kind = "a link that leads nowhere" if info["type"] == "link" else "a pipe or a device"
        raise InputError(
            f"{self.show(info['name'])} is {kind}, so it cannot be read as a part of "
            f"{self.name}. Put a file in its place, or remove it."
        )

    def _refuse_tables_above(self, folder: str) -> None:
        """A partition of a table, or Iceberg's `data` folder, holds replaced files too."""
        while (name := posixpath.basename(folder)) == "data" or _PARTITION.fullmatch(name):
            folder = posixpath.dirname(folder)
            # Leave to read a folder need not extend to its parent.
            with suppress(InputError):
                self.list_entries(folder)
            if folder in self._listed:
                self._refuse_table(folder)

    def _refuse_table(self, folder: str) -> None:
        entries = self.list_entries(folder)
        if "_delta_log" in entries:
            kind, mend = "a Delta", _DELTA
        elif ".hoodie" in entries:
            kind, mend = "a Hudi", _HUDI
        elif entries.get("metadata", {}).get("type") == "directory" and any(
            ".metadata.json" in name for name in self.list_entries(entries["metadata"]["name"])
        ):
            kind, mend = "an Iceberg", _ICEBERG
        else:
            return
        raise InputError(
            f"{self.show(folder)} is {kind} table. It keeps replaced files, and only its log says "
            f"which are live. From Python, {mend}. Or export them to a plain folder."
        )


def read_partitions(path: str, root: str) -> tuple[tuple[str, str | None], ...]:
    """The columns in a file's path: below the run's root, and in the folders just above it."""
    while _PARTITION.fullmatch(posixpath.basename(root)):
        root = posixpath.dirname(root)
    matches = map(_PARTITION.fullmatch, path[len(root) :].split("/")[:-1])
    values = {unquote(match[1]): unquote(match[2]) for match in matches if match}
    return tuple(
        (redact(key), None if value in _NULL_PARTITIONS else redact(value))
        for key, value in values.items()
    )


def _list_local(folder: str) -> Iterator[Info]:
    for name in os.listdir(folder):
        path = posixpath.join(folder, name)
        try:
            status = os.stat(path)
        except OSError:
            if not os.path.islink(path):
                raise
            yield {"name": path, "type": "link"}
            continue
        kinds = {stat.S_IFDIR: "directory", stat.S_IFREG: "file"}
        kind = kinds.get(stat.S_IFMT(status.st_mode), "other")
        yield {"name": path, "type": kind, "size": status.st_size}


def _is_hidden(name: str) -> bool:
    # Spark and Dask leave _SUCCESS, _temporary and .crc files, and Excel leaves ~$ locks.
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)
