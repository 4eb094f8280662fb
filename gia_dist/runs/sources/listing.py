"""Which files a source names, and how to speak of them without giving away a credential."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from glob import has_magic
from typing import Any

from gia_dist.errors import GiaError, InputError, missing_extra

MAX_FILES = 100_000
ACCESS = "Check the path, and your permissions or credentials."

_TEXT = (".csv", ".tsv", ".jsonl", ".ndjson")
SUFFIXES = (
    ".parquet",
    ".pq",
    *(text + packing for text in _TEXT for packing in ("", ".gz", ".gzip", ".zst", ".zstd")),
)

# What file systems call the facts that change with a file's content.
_VERSIONS = ("ETag", "etag", "md5Hash", "generation", "LastModified", "mtime", "created", "CRC")


@dataclass(frozen=True)
class File:
    system: Any  # An fsspec file system.
    path: str
    name: str  # As messages show it.
    size: int
    version: str  # Empty where the file system cannot tell that a file has changed.

    @property
    def is_local(self) -> bool:
        return "file" in _protocols(self.system)

    @property
    def identity(self) -> str:
        return os.path.realpath(self.path) if self.is_local else f"{self.name}\n{self.path}"


@dataclass(frozen=True)
class Listing:
    files: list[File]  # In natural order: part-2 comes before part-10.
    ignored: list[str]  # What else a folder held.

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


def redact(source: Any) -> str:
    """A path, URL or message, less the user, password and signed query of any URL in it."""
    text = re.sub(r"(?<=://)([^/\s:]*:(?!\d+/)\S*|[^/\s]*)@", "", str(source))
    text = re.sub(r"(://[^\s?]*)\?[^\s=]*=[^\s'\"]*", r"\1", text)
    return text.encode(errors="backslashreplace").decode()


def list_files(source: str | os.PathLike) -> Listing:
    """The files of a path, a folder, a glob or a URL."""
    from fsspec import url_to_fs

    given, name = os.fspath(source), redact(os.fspath(source))
    if not given:
        raise InputError("A run's path is empty. Give a file, a folder, a glob or a URL.")
    with explain_errors(name, ACCESS):
        system, path = url_to_fs(given)
        # Its listings would hide what other clients have written since.
        system.invalidate_cache()
        if system.isfile(path):
            return Listing([_file(system, path, name, system.info(path))], [])
        found, ignored = _search(system, path, name)
        prefix = name.partition("://")[0] + "://" if "://" in name and "://" not in path else ""
        paths = sorted(found, key=_natural)
        return Listing([_file(system, p, redact(prefix + p), found[p]) for p in paths], ignored)


@contextmanager
def explain_errors(
    name: str, mend: str = "If it is cut off or corrupt, write or copy it again."
) -> Iterator[None]:
    """Whatever a file system or a decoder raises becomes one message about the file."""
    try:
        yield
    except (GiaError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the path.") from None
    except Exception as error:
        if isinstance(error, ImportError) and name.startswith("s3"):
            raise missing_extra("Reading from S3", "s3") from None
        cause = redact(error).strip().partition("\n")[0].rstrip(".")[:300] or type(error).__name__
        mend = ACCESS if isinstance(error, PermissionError) else mend
        raise InputError(f"{name} cannot be read: {cause}. {mend}") from None


def _search(system: Any, path: str, name: str) -> tuple[dict[str, Any], list[str]]:
    if system.isdir(path):
        everything = system.find(path, detail=True)
        visible = {p: info for p, info in everything.items() if not _is_hidden(p, path)}
        found = {p: info for p, info in visible.items() if p.lower().endswith(SUFFIXES)} or visible
        ignored = [redact(posixpath.relpath(p, path)) for p in visible if p not in found]
    elif has_magic(path):
        matches = system.glob(path, detail=True)
        found = {
            p: info
            for p, info in matches.items()
            if info["type"] != "directory" and not _is_hidden(p, posixpath.dirname(p))
        }
        ignored = [redact(p) for p, info in matches.items() if info["type"] == "directory"]
    else:
        system.info(path)  # It raises the true cause, which may be a refused key.
        raise InputError(f"{name} is a pipe or a device. Save the run to a file first.")
    if not found:
        raise InputError(f"{name} holds no files. Check the path.")
    if len(found) > MAX_FILES:
        raise InputError(f"{name} has {len(found):,} files; the limit is {MAX_FILES:,}.")
    return found, ignored


def _is_hidden(path: str, folder: str) -> bool:
    # Spark and Dask leave _SUCCESS, _metadata and .crc files beside the data.
    return any(part.startswith((".", "_")) for part in path[len(folder) :].split("/"))


def _file(system: Any, path: str, name: str, info: dict[str, Any]) -> File:
    if "file" in _protocols(system):
        status = os.stat(path)
        # A copy can keep the size and mtime of what it replaces, but never the ctime.
        return File(
            system, path, name, status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}"
        )
    if info["size"] is None:
        raise InputError(f"The server of {name} does not state its size. Download it first.")
    version = next((str(info[key]) for key in _VERSIONS if info.get(key)), "")
    return File(system, path, name, info["size"], version)


def _protocols(system: Any) -> tuple[str, ...]:
    return (system.protocol,) if isinstance(system.protocol, str) else tuple(system.protocol)


def _natural(path: str) -> tuple[list[Any], str]:
    parts = re.split(r"([0-9]+)", path)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path
