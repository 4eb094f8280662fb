"""Session ids, and the codes that stand for them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gia_dist.arrays import Integers, pooled
from gia_dist.hashing import GOLDEN
from gia_dist.jit import kernel, read_only
from gia_dist.runs.faults import bad_row, quote
from gia_dist.runs.schema.numerals import as_numpy, trim_text

Codes = NDArray[np.uint64]

_DIGITS = 18  # A whole number of so many digits is its own code. Hashes have the top bit set.
_STRIDE = np.uint64(16)  # Rows that are compared at once, as most lie within one session.


def find_spans(column: pa.ChunkedArray, name: str) -> tuple[pa.Array, Codes, Integers]:
    """The id, the code and the offsets of the spans of rows that have one id."""
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if array.null_count:
        raise _blank(pc.index(array.is_null(), True).as_py(), name)
    if pa.types.is_integer(array.type):
        values = array.to_numpy()
        offsets = _spans(values)
        heads = values if len(offsets) > len(values) else values[offsets[:-1]]
        codes = heads.astype(np.int64, copy=False).view(np.uint64)
        if codes.max() < 10**_DIGITS:
            return pa.array(codes), codes, offsets
    elif pa.types.is_dictionary(array.type):
        offsets = _spans(array.indices.to_numpy())
    else:
        array = array if pa.types.is_string(array.type) else trim_text(array, name)
        changes = pc.indices_nonzero(pc.not_equal(array[1:], array[:-1])).to_numpy()
        offsets = np.concatenate([[0], changes.view(np.int64) + 1, [len(array)]])
    ids = trim_text(array.take(offsets[:-1]), name)
    bounds = np.frombuffer(ids.buffers()[1], np.int32)[ids.offset :][: len(ids) + 1]
    if (blank := bounds[1:] == bounds[:-1]).any():
        raise _blank(offsets[blank.argmax()], name)
    text = pa.Array.from_buffers(pa.uint8(), int(bounds[-1]), [None, ids.buffers()[2]])
    return ids, _codes(bounds.astype(np.int64), read_only(as_numpy(text, np.uint8))), offsets


def _spans(values: NDArray[np.integer]) -> Integers:
    room = pooled(len(values) + 1, np.int64)
    offsets = room[: _find_spans(read_only(values), room) + 1]
    # A view would keep all the room.
    return offsets if 2 * len(offsets) > len(room) else offsets.copy()


@kernel
def _find_spans(values: NDArray[np.integer], offsets: Integers) -> int:
    # Unsigned indices spare numba its test for negative ones.
    one, size = np.uint64(1), np.uint64(len(values))
    offsets[0], count = 0, one
    for start in range(one, size, _STRIDE):
        changes = start + _STRIDE > size
        if not changes:
            for step in range(_STRIDE):
                changes |= values[start + step] != values[start - one]
        if changes:
            for row in range(start, min(start + _STRIDE, size)):
                offsets[count] = row
                count += np.uint64(values[row] != values[row - one])
    offsets[count] = len(values)
    return int(count)


def _blank(row: int, name: str) -> Exception:
    return bad_row(
        row,
        f"the session in column {quote(name)} is blank. Fill it in, or go without sessions by "
        "--column session=none.",
    )


@kernel
def _codes(bounds: Integers, text: NDArray[np.uint8]) -> Codes:
    """Plain digits give their number, as a column of integers does. `007` is text, so is hashed."""
    codes = np.empty(len(bounds) - 1, np.uint64)
    for index in range(len(codes)):
        start, stop = bounds[index], bounds[index + 1]
        is_number = stop - start <= _DIGITS and (text[start] != 48 or stop - start == 1)
        number, hashed = 0, np.uint64(0xCBF29CE484222325)
        for position in range(start, stop):
            is_number = is_number and 48 <= text[position] <= 57
            number = 10 * number + text[position] - 48
            hashed = (hashed ^ np.uint64(text[position])) * GOLDEN
            hashed ^= hashed >> np.uint64(32)
        codes[index] = np.uint64(number) if is_number else hashed | np.uint64(1 << 63)
    return codes
