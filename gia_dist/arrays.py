"""Ranges of rows, and taking and joining columns: NumPy's, Arrow's, a set of them, or None."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from gia_dist.jit import kernel, read_only

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def allocate(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An empty array in Arrow's memory.

    Its pool reuses pages across threads. The C library's heaps kept what a shuffle had freed,
    which more than doubled the process.
    """
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


def take_rows(rows: NDArray[np.integer], *columns: Any) -> list[Any]:
    return [None if column is None else _take(column, rows) for column in columns]


def slice_rows(rows: slice, *columns: Any) -> list[Any]:
    return [None if column is None else column[rows] for column in columns]


def join_parts(parts: list[Any]) -> Any:
    if parts[0] is None:
        return None
    if hasattr(parts[0], "concat"):
        return parts[0].concat(parts)
    if isinstance(parts[0], pa.Array):
        # One piece may hold its ids as numbers, and another as text.
        is_mixed = len({part.type for part in parts}) > 1
        return pa.concat_arrays([part.cast(pa.string()) for part in parts] if is_mixed else parts)
    return np.concatenate(parts, out=allocate(sum(map(len, parts)), parts[0].dtype))


def _take(column: Any, rows: NDArray[np.integer]) -> Any:
    if isinstance(column, pa.DictionaryArray) and len(column.dictionary) > len(rows):
        # A few rows would keep the whole dictionary alive, and each join would hash it again.
        return column.take(rows).dictionary_decode().dictionary_encode()
    if not isinstance(column, np.ndarray):
        return column.take(rows)
    # In its default mode, NumPy would fill a buffer of its own first.
    return column.take(rows, out=allocate(len(rows), column.dtype), mode="clip")


def offsets_of(lengths: NDArray[np.integer]) -> Integers:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def steps_of(offsets: Integers, units: NDArray[np.integer]) -> tuple[Integers, Integers]:
    """The offsets of these units laid end to end, and where their steps were."""
    lengths = np.diff(offsets)[units]
    return offsets_of(lengths), ranges(offsets[units], lengths)


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """So many consecutive indexes from each start, end to end."""
    indexes = allocate(int(lengths.sum()), np.int64)
    _fill_ranges(read_only(starts), read_only(lengths), indexes)
    return indexes


@kernel
def _fill_ranges(starts: Integers, lengths: Integers, indexes: Integers) -> None:
    filled = np.uint64(0)
    for which in range(len(starts)):
        for step in range(lengths[which]):
            indexes[filled + np.uint64(step)] = starts[which] + step
        filled += np.uint64(lengths[which])
