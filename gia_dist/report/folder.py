"""A folder on a local disk or an object store."""

import os
import posixpath
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gia_dist.atomic import replace_file
from gia_dist.errors import GiaError, missing_extra
from gia_dist.runs.sources import redact

Location = str | os.PathLike[str]


class Folder:
    """Each file that is put in it appears whole or not at all."""

    def __init__(self, location: Location) -> None:
        import fsspec

        self.location = os.fspath(location)
        if not self.location:
            raise GiaError("A folder's name is empty.")
        with self._explain_failure("open"):
            if "://" in self.location:
                self._files, self._root = fsspec.url_to_fs(self.location, use_listings_cache=False)
            else:
                self._files = fsspec.filesystem("file")
                self._root = os.path.abspath(os.path.expanduser(self.location))
        self._local = "file" in self._files.protocol

    def url(self, name: str) -> str:
        """Where a file of this folder is, as the user would type it but for any password."""
        return f"{redact(self.location).rstrip('/')}/{name}"

    def source(self, name: str) -> str:
        """Where an entry is, for a worker to read it."""
        return f"{self.location.rstrip('/')}/{name}" if "://" in self.location else self._path(name)

    def prepare(self) -> None:
        """Make the folder, and prove that it can be written."""
        probe = f".{uuid.uuid4().hex}.probe"
        self.put(probe, "")
        self.remove(probe)

    def put(self, name: str, content: str | bytes) -> None:
        path, data = self._path(name), content.encode() if isinstance(content, str) else content
        with self._explain_failure("write to"):
            if self._local:
                replace_file(Path(path), data)
            else:
                self._files.pipe_file(path, data)

    def read(self, name: str) -> str | None:
        with self._explain_failure("read"), suppress(FileNotFoundError):
            return self._files.cat_file(self._path(name)).decode()
        return None

    def size(self, name: str) -> int | None:
        info = self._inspect(name)
        return None if info is None else info.get("size")

    def head(self, name: str, size: int) -> bytes:
        """The first bytes of a plain file. Anything else has none: a pipe would never answer."""
        info = self._inspect(name)
        if info is None or info["type"] != "file" or not info["size"]:
            return b""
        with self._explain_failure("read"):
            return self._files.cat_file(self._path(name), start=0, end=size)

    def is_vacant(self, name: str) -> bool:
        """Nothing has the name, or only an empty file."""
        info = self._inspect(name)
        return info is None or (info["type"] == "file" and not info["size"])

    def is_same_file(self, name: str, source: str) -> bool:
        with suppress(OSError, ValueError):
            if self._local:
                return os.path.samefile(self._path(name), os.path.expanduser(source))
        return source == self.source(name)

    def list(self, path: str = "") -> dict[str, bool]:
        """Whether each entry is a folder, by name. A folder that does not exist has none."""
        root = self._path(path).rstrip("/") or "/"
        with self._explain_failure("read"), suppress(FileNotFoundError, NotADirectoryError):
            if self._local:
                # fsspec leaves out a broken link, and does not follow a sound one.
                return {name: os.path.isdir(f"{root}/{name}") for name in os.listdir(root)}
            entries = {e["name"].rstrip("/"): e["type"] for e in self._files.ls(root, detail=True)}
            entries.pop(root, None)  # An object store may keep a marker for the folder itself.
            return {posixpath.basename(name): kind == "directory" for name, kind in entries.items()}
        return {}

    def remove(self, *names: str) -> None:
        for name in names:
            with self._explain_failure("write to"), suppress(FileNotFoundError):
                self._files.rm_file(self._path(name))

    def remove_if_empty(self, name: str) -> None:
        """An object store's folder is gone with its last file."""
        if self._local:
            with suppress(OSError):
                os.rmdir(self._path(name))

    def _inspect(self, name: str) -> dict[str, Any] | None:
        path = self._path(name)
        with self._explain_failure("read"), suppress(FileNotFoundError, NotADirectoryError):
            return (
                {"type": "link"} if self._local and os.path.islink(path) else self._files.info(path)
            )
        return None

    def _path(self, name: str) -> str:
        return f"{self._root.rstrip('/')}/{name}"

    @contextmanager
    def _explain_failure(self, action: str) -> Iterator[None]:
        try:
            yield
        # Each object store's client has exceptions of its own.
        except Exception as error:
            if isinstance(error, ImportError) and self.location.startswith("s3://"):
                raise missing_extra("An s3:// folder", "s3") from error
            reason = getattr(error, "strerror", None) or error
            message = f"Cannot {action} the folder {self.location}: {reason}."
            raise GiaError(redact(message)) from error
