"""Bytes from any offset of a file, however it is stored."""

import io
import shutil
import tempfile
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, Any

import pyarrow as pa

from gia_dist.runs.formats.json_array import ArrayAsLines
from gia_dist.runs.formats.spreadsheet import convert_workbook
from gia_dist.runs.sources import File

CHUNK_BYTES = 1 << 22
BUFFER_BYTES = 1 << 16
PARKED_READERS = 64

_MAGIC = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",
    b"PK\x03\x04": "xlsx",
}

# A compressed file, or a row group, has no way in but its start. Each process therefore keeps its
# unfinished readers, and the task for the next piece carries on. Losing one costs only time.
_parked: list[tuple[Hashable, Any]] = []
_lock = threading.Lock()


@dataclass(frozen=True)
class Encoding:
    """What lies between a file's bytes and its lines."""

    packing: str | None = None  # gzip, zstd or xlsx.
    is_array: bool = False  # One JSON array, whose elements are read as lines.

    @property
    def is_plain(self) -> bool:
        return self.packing is None and not self.is_array


def detect_packing(first_bytes: bytes) -> str | None:
    return next((name for magic, name in _MAGIC.items() if first_bytes.startswith(magic)), None)


class Stream:
    """Text from any binary source, such as a file, a pipe or bytes in memory."""

    def __init__(self, source: Any, encoding: Encoding) -> None:
        if encoding.packing in ("gzip", "zstd"):
            source = pa.CompressedInputStream(source, encoding.packing)
        source = ArrayAsLines(source) if encoding.is_array else source
        self._reader = io.BufferedReader(source, BUFFER_BYTES)
        self._is_seekable = encoding.is_plain
        self.position = 0

    def read(self, size: int) -> bytes:
        data = self._reader.read(size)
        self.position += len(data)
        return data

    def peek(self) -> bytes:
        """Some of what comes next; nothing at the end."""
        return self._reader.peek()

    def read_through(self, newline: bytes, limit: int) -> bytes:
        """The rest of the line, or a little over `limit` bytes of it."""
        line = bytearray()
        while len(line) <= limit and (ahead := self.peek()):
            line += self.read(ahead.find(newline) + 1 or len(ahead))
            if line.endswith(newline):
                break
        return bytes(line)

    def skip_to(self, offset: int) -> None:
        if self._is_seekable and offset > BUFFER_BYTES:
            self.position = self._reader.seek(offset)
        while self.position < offset and self.read(min(CHUNK_BYTES, offset - self.position)):
            pass

    def close(self) -> None:
        self._reader.close()


def open_file(file: File) -> Any:
    if file.is_local:
        return pa.OSFile(file.path)
    if not file.is_seekable:
        return _Cursor(_download(file))
    file.system.invalidate_cache(file.path)
    return file.system.open(file.path, "rb", block_size=CHUNK_BYTES)


@contextmanager
def open_stream(
    file: File, encoding: Encoding, offset: int = 0, keep: bool = False
) -> Iterator[Stream]:
    """`keep` says that what follows will be wanted next."""
    key = (file.token, encoding)
    stream = unpark(key, offset)
    if stream is None:
        source = io.BytesIO(_read_sheet(file)) if encoding.packing == "xlsx" else open_file(file)
        stream = Stream(source, encoding)
    stream.skip_to(offset)
    yield stream
    if keep and not encoding.is_plain and stream.peek():
        park(key, stream)
    else:
        stream.close()


def park(key: Hashable, reader: Any) -> None:
    with _lock:
        _parked.append((key, reader))
        del _parked[:-PARKED_READERS]


def unpark(key: Hashable, position: int) -> Any:
    """The reader with this key whose `position` is nearest before this one, if there is any."""
    with _lock:
        usable = [entry for entry in _parked if entry[0] == key and entry[1].position <= position]
        if not usable:
            return None
        nearest = max(usable, key=lambda entry: entry[1].position)
        _parked.remove(nearest)
        return nearest[1]


@lru_cache(maxsize=3)
def _read_sheet(file: File) -> bytes:
    with open_file(file) as source:
        return convert_workbook(source, file.name)


@lru_cache(maxsize=3)
def _download(file: File) -> IO[bytes]:
    """From a web server that cannot serve a range. The copy has no name, so it cannot be left."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 - it is closed when it leaves the cache.
    with file.system.open(file.path, "rb", block_size=0) as source:
        shutil.copyfileobj(source, copy, CHUNK_BYTES)
    return copy


class _Cursor(io.RawIOBase):
    """One reader's place in a file that several threads share."""

    def __init__(self, shared: IO[bytes]) -> None:
        self._shared, self._position = shared, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _lock:
            self._shared.seek(self._position)
            self._position = self._shared.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        with _lock:
            self._shared.seek(self._position)
            data = self._shared.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
