"""Session ids, and the codes that stand for them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gia_dist.jit import kernel
from gia_dist.runs.block import Integers
from gia_dist.runs.faults import bad_row, quoted
from gia_dist.runs.numerals import as_numpy, trimmed

Codes = NDArray[np.uint64]

_DIGITS = 18  # A whole number of so many digits is its own code. Hashes have the top bit set.


def spans_of(column: pa.ChunkedArray, name: str) -> tuple[pa.Array, Codes, Integers]:
    """The id, the code and the first row of each span of rows that have one id."""
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if array.null_count:
        raise _blank(pc.index(array.is_null(), True).as_py(), name)
    if pa.types.is_integer(array.type):
        values = array.to_numpy()
        starts = _starts(values[1:] != values[:-1])
        heads = values[starts]
        if heads.min() >= 0 and heads.max() < 10**_DIGITS:
            return pa.array(heads), heads.astype(np.uint64), starts
    elif pa.types.is_dictionary(array.type):
        values = array.indices.to_numpy()
        starts = _starts(values[1:] != values[:-1])
    else:
        array = array if pa.types.is_string(array.type) else trimmed(array, name)
        starts = _starts(pc.not_equal(array[1:], array[:-1]).to_numpy(zero_copy_only=False))
    ids = trimmed(array.take(starts), name)
    bounds = np.frombuffer(ids.buffers()[1], np.int32)[ids.offset :][: len(ids) + 1]
    if (blank := bounds[1:] == bounds[:-1]).any():
        raise _blank(starts[blank.argmax()], name)
    text = pa.Array.from_buffers(pa.uint8(), int(bounds[-1]), [None, ids.buffers()[2]])
    return ids, _codes(bounds.astype(np.int64), as_numpy(text, np.uint8)), starts


def _starts(differs: NDArray[np.bool_]) -> Integers:
    return np.concatenate([[0], np.flatnonzero(differs) + 1])


def _blank(row: int, name: str) -> Exception:
    return bad_row(
        row,
        f"the session in column {quoted(name)} is blank. Fill it in, or go without sessions by "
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
            hashed = (hashed ^ np.uint64(text[position])) * np.uint64(0x9E3779B97F4A7C15)
            hashed ^= hashed >> np.uint64(32)
        codes[index] = np.uint64(number) if is_number else hashed | np.uint64(1 << 63)
    return codes
