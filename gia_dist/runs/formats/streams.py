"""Bytes from any offset of a file, plain or compressed."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from gia_dist.runs.sources import File

CHUNK_BYTES = 1 << 22
BUFFER_BYTES = 1 << 16
PARKED_STREAMS = 64

_MAGIC = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd"}

# A compressed file has no way in but its start. Each process therefore keeps its unfinished
# streams, and the task for the next piece carries on. Losing one costs time, and nothing else.
_parked: list[tuple[tuple[str, str], "Stream"]] = []
_lock = threading.Lock()


def open_file(file: File) -> Any:
    if file.is_local:
        return pa.OSFile(file.path)
    file.system.invalidate_cache(file.path)
    return file.system.open(file.path, "rb", block_size=CHUNK_BYTES)


def detect_compression(first_bytes: bytes) -> str | None:
    return next((name for magic, name in _MAGIC.items() if first_bytes.startswith(magic)), None)


class Stream:
    def __init__(self, file: File, compression: str | None) -> None:
        raw = open_file(file)
        self._reader = io.BufferedReader(
            pa.CompressedInputStream(raw, compression) if compression else raw, BUFFER_BYTES
        )
        self._seekable = compression is None
        self.position = 0

    def read(self, size: int) -> bytes:
        data = self._reader.read(size)
        self.position += len(data)
        return data

    def read_through(self, newline: bytes, limit: int) -> bytes:
        """The rest of the line, or a little over `limit` bytes of it."""
        line = bytearray()
        while len(line) <= limit and (ahead := self._reader.peek()):
            line += self.read(ahead.find(newline) + 1 or len(ahead))
            if line.endswith(newline):
                break
        return bytes(line)

    def skip_to(self, offset: int) -> None:
        # Reading past a header costs nothing, and suits web servers that cannot serve a range.
        if self._seekable and offset > BUFFER_BYTES:
            self.position = self._reader.seek(offset)
        while self.position < offset and self.read(min(CHUNK_BYTES, offset - self.position)):
            pass

    def has_ended(self) -> bool:
        return not self._reader.peek()

    def close(self) -> None:
        self._reader.close()


@contextmanager
def open_stream(file: File, compression: str | None, offset: int) -> Iterator[Stream]:
    key = (file.path, file.version)
    stream = _unpark(key, offset) or Stream(file, compression)
    stream.skip_to(offset)
    yield stream
    if compression and file.version and not stream.has_ended():
        with _lock:
            _parked.append((key, stream))
            del _parked[:-PARKED_STREAMS]
    else:
        stream.close()


def _unpark(key: tuple[str, str], offset: int) -> Stream | None:
    with _lock:
        usable = [entry for entry in _parked if entry[0] == key and entry[1].position <= offset]
        if not usable:
            return None
        nearest = max(usable, key=lambda entry: entry[1].position)
        _parked.remove(nearest)
        return nearest[1]
