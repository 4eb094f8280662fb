"""Writing a simulated run: workers make the pieces, and one writer joins them in order."""

import posixpath
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem
from pyarrow import parquet

from gia_dist.errors import GiaError, SettingError, missing_extra
from gia_dist.games import layouts
from gia_dist.games.csv_text import csv_text
from gia_dist.games.names import STANDARD_OUTPUT
from gia_dist.games.playing import play_batches
from gia_dist.games.recipe import Recipe
from gia_dist.runs.sources import redact

FORMATS = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet"}

GROUP_ROWS = 2**20


@dataclass(frozen=True)
class Totals:
    spins: int = 0
    sessions: int = 0
    rows: int = 0
    staked: float = 0.0
    won: float = 0.0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(value + getattr(other, name) for name, value in vars(self).items()))


@dataclass(frozen=True)
class Piece:
    totals: Totals
    parts: list[bytes | pa.Table]  # CSV text, or rows for Parquet.

    def __sizeof__(self) -> int:
        # Dask spills by this figure.
        return sum(len(part) if isinstance(part, bytes) else part.nbytes for part in self.parts)


def format_of(output: str) -> str:
    if output == STANDARD_OUTPUT:
        return "csv"
    suffix = posixpath.splitext(output)[1].lower()
    if suffix not in FORMATS:
        raise SettingError(f"The output's name must end in .csv or .parquet: {redact(output)}")
    return FORMATS[suffix]


def piece(recipe: Recipe, file_format: str, sessions: range, most_spins: int) -> Piece:
    totals = Totals()
    parts: list[bytes | pa.Table] = []
    for spins in play_batches(recipe, sessions, most_spins):
        rows = layouts.table(recipe, spins)
        header = sessions.start == 1 and not parts
        parts.append(csv_text(rows, header) if file_format == "csv" else rows)
        won = (spins.stake * spins.win).sum()
        totals += Totals(len(spins), len(spins.sessions), len(rows), spins.stake.sum(), won)
    return Piece(totals, parts)


def write(output: str, pieces: Iterable[Piece]) -> Totals:
    """A file appears whole, or not at all. No piece is asked for until it is open."""
    totals = Totals()

    def parts() -> Iterator[Any]:
        nonlocal totals
        for each in pieces:
            totals += each.totals
            yield from each.parts

    with _open_stdout() if output == STANDARD_OUTPUT else _publish(output) as file:
        if format_of(output) == "csv":
            for text in parts():
                file.write(text)
        else:
            _write_parquet(file, parts())
    return totals


def _write_parquet(file: BinaryIO, tables: Iterator[pa.Table]) -> None:
    group = [next(tables)]
    with parquet.ParquetWriter(file, group[0].schema) as writer:
        for table in tables:
            if sum(map(len, group)) + len(table) > GROUP_ROWS:
                writer.write_table(pa.concat_tables(group), GROUP_ROWS)
                group = []
            group.append(table)
        writer.write_table(pa.concat_tables(group), GROUP_ROWS)


@contextmanager
def _open_stdout() -> Iterator[BinaryIO]:
    try:
        sys.stdout.flush()
        # By its descriptor, since the command line sends what a job prints to standard error.
        with open(1, "wb", closefd=False) as stream:
            yield stream
    except OSError as error:
        raise _cannot_write("to standard output", error) from error


@contextmanager
def _publish(output: str) -> Iterator[BinaryIO]:
    try:
        system, path = fsspec.url_to_fs(output, use_listings_cache=False)
        if system.isdir(path):
            raise IsADirectoryError("it is a folder")
        if isinstance(system, LocalFileSystem):
            system.makedirs(posixpath.dirname(path), exist_ok=True)
    # Each object store's client has exceptions of its own.
    except Exception as error:
        raise _cannot_write(output, error) from error
    # An object store publishes whatever was written before an error, so the name comes last.
    draft = posixpath.join(posixpath.dirname(path), f".{uuid.uuid4().hex}.partial")
    try:
        with system.open(draft, "wb") as file:
            yield file
        system.mv(draft, path)
    except OSError as error:
        raise _cannot_write(output, error) from error
    finally:
        with suppress(OSError):
            system.rm_file(draft)


def _cannot_write(output: str, error: Exception) -> GiaError:
    if isinstance(error, ImportError) and output.startswith("s3://"):
        return missing_extra("Writing to S3", "s3")
    reason = getattr(error, "strerror", None) or error
    return GiaError(f"Cannot write {redact(output)}: {redact(reason)}.")
