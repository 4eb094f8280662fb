"""Taking and joining columns, which may be NumPy arrays, Arrow arrays or absent."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray


def pooled(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An empty array in Arrow's memory.

    Its pool reuses pages across threads. The C library's heaps kept what a shuffle had freed,
    which more than doubled the process.
    """
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


def picked(rows: NDArray[np.integer], *columns: Any) -> list[Any]:
    return [None if column is None else _taken(column, rows) for column in columns]


def sliced(rows: slice, *columns: Any) -> list[Any]:
    return [None if column is None else column[rows] for column in columns]


def concatenated(parts: list[Any]) -> Any:
    if parts[0] is None:
        return None
    if isinstance(parts[0], pa.Array):
        # One piece may hold its ids as numbers, and another as text.
        is_mixed = len({part.type for part in parts}) > 1
        return pa.concat_arrays([part.cast(pa.string()) for part in parts] if is_mixed else parts)
    return np.concatenate(parts, out=pooled(sum(map(len, parts)), parts[0].dtype))


def _taken(column: Any, rows: NDArray[np.integer]) -> Any:
    if isinstance(column, pa.Array):
        return column.take(rows)
    # In its default mode, NumPy would fill a buffer of its own first.
    return column.take(rows, out=pooled(len(rows), column.dtype), mode="clip")
