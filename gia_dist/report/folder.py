"""An output folder, on a local disk or an object store."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gia_dist.atomic import replace_file
from gia_dist.errors import GiaError, missing_extra
from gia_dist.runs.sources import redact

Location = str | os.PathLike[str]


class Folder:
    """Holds small text files, each of which appears whole or not at all."""

    def __init__(self, location: Location) -> None:
        import fsspec

        self.location = os.fspath(location)
        if not self.location:
            raise GiaError("The output folder's name is empty.")
        with self._failing_clearly("open"):
            if "://" in self.location:
                self._files, self._root = fsspec.url_to_fs(self.location, use_listings_cache=False)
            else:
                self._files = fsspec.filesystem("file")
                self._root = os.path.abspath(os.path.expanduser(self.location))
        self._local = "file" in self._files.protocol

    def url(self, name: str) -> str:
        """Where a file of this folder is, as the user would type it but for any password."""
        return f"{redact(self.location).rstrip('/')}/{name}"

    def prepare(self) -> None:
        """Make the folder, and prove that it can be written."""
        probe = f".{uuid.uuid4().hex}.probe"
        self.put(probe, "")
        self.remove(probe)

    def put(self, name: str, text: str) -> None:
        path, data = self._path(name), text.encode()
        with self._failing_clearly("write to"):
            if self._local:
                replace_file(Path(path), data)
            else:
                self._files.pipe_file(path, data)

    def read(self, name: str) -> str | None:
        with self._failing_clearly("read"), suppress(FileNotFoundError):
            return self._files.cat_file(self._path(name)).decode()
        return None

    def size(self, name: str) -> int | None:
        with self._failing_clearly("read"), suppress(FileNotFoundError):
            return self._files.size(self._path(name))
        return None

    def remove(self, *names: str) -> None:
        for name in names:
            with self._failing_clearly("write to"), suppress(FileNotFoundError):
                self._files.rm_file(self._path(name))

    def _path(self, name: str) -> str:
        return f"{self._root.rstrip('/')}/{name}"

    @contextmanager
    def _failing_clearly(self, action: str) -> Iterator[None]:
        try:
            yield
        # Each object store's client has exceptions of its own.
        except Exception as error:
            if isinstance(error, ImportError) and self.location.startswith("s3://"):
                raise missing_extra("An s3:// folder", "s3") from error
            reason = getattr(error, "strerror", None) or error
            message = f"Cannot {action} the folder {self.location}: {reason}."
            raise GiaError(redact(message)) from error
