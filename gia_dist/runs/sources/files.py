"""One file of a run, and how to speak of it without giving away a credential."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from gia_dist.errors import GiaError, InputError, missing_extra

ACCESS = "Check the path, and your permissions or credentials."

# What file systems call the facts that change with a file's content.
_VERSIONS = (
    *("ETag", "etag", "md5Hash", "generation", "LastModified", "Last-Modified"),
    *("mtime", "created", "CRC"),
)


@dataclass(frozen=True)
class File:
    system: Any  # An fsspec file system.
    path: str
    name: str  # As messages show it.
    size: int  # 0 where a web server does not state it.
    version: str  # Empty where the file system cannot tell that a file has changed.
    is_seekable: bool = True  # False on a web server that cannot serve a range of bytes.
    # The columns that its path gives, from folders named key=value.
    partitions: tuple[tuple[str, str | None], ...] = ()
    # New in each listing, so that no job finds what another has cached.
    token: str = field(default_factory=lambda: uuid4().hex)
    host: str = field(default_factory=platform.node)  # The machine that listed it.

    @property
    def is_local(self) -> bool:
        return is_local(self.system)

    @property
    def identity(self) -> str:
        return os.path.realpath(self.path) if self.is_local else f"{self.name}\n{self.path}"

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Around a read: the file must still be the one that was listed, whatever else fails."""
        with explain_errors(self.name):
            try:
                yield
            finally:
                self._require_unchanged()

    def _require_unchanged(self) -> None:
        try:
            size, version = find_version(self.system, self.path)
        except FileNotFoundError:
            raise changed_error(self.name) from None
        # A worker on another machine may have a copy under the same path, with other times.
        is_copy = self.is_local and self.host != platform.node()
        if size != self.size or (version != self.version and not is_copy):
            raise changed_error(self.name)


def changed_error(name: str) -> InputError:
    return InputError(f"{name} changed while it was read. Run again once it is complete.")


def find_version(system: Any, path: str, info: dict[str, Any] | None = None) -> tuple[int, str]:
    """The file's size, and text that changes with its content. `info` is from a fresh listing."""
    if is_local(system):
        status = os.stat(path)
        # A copy can keep the size and mtime of what it replaces, but never the ctime.
        return status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}"
    if info is None:
        system.invalidate_cache(path)
        info = system.info(path)
    return info["size"] or 0, next((str(info[key]) for key in _VERSIONS if info.get(key)), "")


def is_local(system: Any) -> bool:
    return "file" in _protocols(system)


def is_web(system: Any) -> bool:
    return "http" in _protocols(system)


def is_object_store(system: Any) -> bool:
    return bool({"s3", "gs", "abfs"}.intersection(_protocols(system)))


def redact(source: Any) -> str:
    """A path, URL or message, less the user, password and signed query of any URL in it."""
    text = re.sub(r"(?<=://)([^/\s:]*:(?!\d+/)\S*|[^/\s]*)@", "", str(source))
    text = re.sub(r"(://[^\s?]*)\?[^\s=]*=[^\s'\"]*", r"\1", text)
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def explain_errors(
    name: str, mend: str = "If it is cut off or corrupt, write or copy it again."
) -> Iterator[None]:
    """Whatever a file system or a decoder raises becomes one message about the file."""
    try:
        yield
    except (GiaError, MemoryError):
        raise
    except Exception as error:
        raise _explain(error, name, mend) from None


def _explain(error: BaseException, name: str, mend: str) -> GiaError:
    if isinstance(error, ImportError) and name.startswith("s3"):
        return missing_extra("Reading from S3", "s3")
    if isinstance(error, ImportError) and name.startswith("http"):
        return missing_extra("Reading from a web server", "http")
    if isinstance(error, FileNotFoundError):
        # fsspec calls every failure of a web server a missing file.
        if not name.startswith("http") or error.__cause__ is None:
            return InputError(f"{name} does not exist. Check the path.")
        error = error.__cause__
    cause = redact(error).strip().partition("\n")[0].rstrip(".")[:300] or type(error).__name__
    mend = ACCESS if isinstance(error, PermissionError) else mend
    return InputError(f"{name} cannot be read: {cause}. {mend}")


def _protocols(system: Any) -> tuple[str, ...]:
    return (system.protocol,) if isinstance(system.protocol, str) else tuple(system.protocol)
