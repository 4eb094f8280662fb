"""Session ids and groups as text, and the codes that stand for ids."""

from contextlib import suppress
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gia_dist.arrays import Integers, allocate
from gia_dist.hashing import GOLDEN
from gia_dist.jit import kernel, read_only
from gia_dist.runs.faults import bad_row, quote
from gia_dist.runs.schema.numerals import as_numpy, trim_text

Codes = NDArray[np.uint64]

MAX_ID_BYTES = 1000

_HEX = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)
_DIGITS = 18  # A whole number of so many digits is its own code. Hashes have the top bit set.
_STRIDE = np.uint64(16)  # Rows that are compared at once, as most lie within one session.


def find_spans(column: pa.ChunkedArray, name: str) -> tuple[pa.Array, Codes, Integers]:
    """The id, the code and the offsets of the spans of rows that have one id."""
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if array.null_count:
        raise _blank_error(pc.index(array.is_null(), True).as_py(), name)
    if pa.types.is_integer(array.type):
        values = array.to_numpy()
        offsets = _find_offsets(values)
        heads = values if len(offsets) > len(values) else values[offsets[:-1]]
        codes = heads.astype(np.int64, copy=False).view(np.uint64)
        if codes.max() < 10**_DIGITS:
            return pa.array(codes), codes, offsets
    elif pa.types.is_dictionary(array.type):
        offsets = _find_offsets(array.indices.to_numpy())
    else:
        is_comparable = pa.types.is_string(array.type) or _is_binary(array.type)
        array = array if is_comparable else trim_text(array, name)
        changes = pc.indices_nonzero(pc.not_equal(array[1:], array[:-1])).to_numpy()
        offsets = np.concatenate([[0], changes.view(np.int64) + 1, [len(array)]])
    require_short(array, name)
    ids = spell_labels(array.take(offsets[:-1]), name)
    if (blank := pc.index(pc.binary_length(ids), 0).as_py()) >= 0:
        raise _blank_error(offsets[blank], name)
    return ids, encode_text(ids), offsets


def read_codes(column: pa.ChunkedArray, name: str) -> Integers:
    """Each row's code, of a column of ids that may have gaps."""
    if pa.types.is_integer(column.type) and not column.null_count:
        return as_numpy(column.cast(pa.int64(), safe=False), np.int64)
    labels = read_labels(column, name)
    text = pc.if_else(pc.equal(labels.dictionary, ""), " ", labels.dictionary)
    return encode_text(text).view(np.int64)[labels.indices.to_numpy()]


def encode_text(ids: pa.Array) -> Codes:
    bounds = np.frombuffer(ids.buffers()[1], np.int32)[ids.offset :][: len(ids) + 1]
    text = pa.Array.from_buffers(pa.uint8(), int(bounds[-1]), [None, ids.buffers()[2]])
    return _encode(bounds.astype(np.int64), read_only(as_numpy(text, np.uint8)))


def read_labels(column: pa.ChunkedArray, name: str) -> pa.DictionaryArray:
    """A column of groups, as text. A missing value is the group with no name."""
    array = column.combine_chunks()
    require_short(array, name)
    if array.null_count or not (pa.types.is_primitive(array.type) or _is_text(array.type)):
        array = spell_labels(array, name).fill_null("")
    raw = pc.dictionary_encode(array)
    tidy = pc.dictionary_encode(spell_labels(raw.dictionary, name))
    return pa.DictionaryArray.from_arrays(tidy.indices.take(raw.indices), tidy.dictionary)


def spell_labels(array: pa.Array, name: str) -> pa.Array:
    """Ids of any type as text. Sixteen bytes are spelt as a UUID, as a CSV file would have them."""
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if pa.types.is_dictionary(array.type) and _is_binary(array.type.value_type):
        array = array.dictionary_decode()
    if array.type == pa.binary(16) and not array.null_count:
        return _spell_uuids(array)
    if _is_binary(array.type):
        encoded = pc.dictionary_encode(array)
        is_uuid = array.type == pa.binary(16)
        text = [_spell_bytes(value, is_uuid) for value in encoded.dictionary.to_pylist()]
        array = pa.array(text, pa.string()).take(encoded.indices)
    return trim_text(array, name)


def require_short(array: pa.Array, name: str) -> None:
    """Before a dictionary is spelt out, since each row would get a copy of its value."""
    is_encoded = pa.types.is_dictionary(array.type)
    values = array.dictionary if is_encoded else array
    if not (_is_text(values.type) or _is_binary(values.type)):
        return
    lengths = pc.binary_length(values)
    if (pc.max(lengths).as_py() or 0) <= MAX_ID_BYTES:
        return
    is_long = pc.greater(lengths.take(array.indices) if is_encoded else lengths, MAX_ID_BYTES)
    if (row := pc.index(is_long, True).as_py()) >= 0:
        raise bad_row(
            row,
            f"the value in column {quote(name)} is longer than the limit of {MAX_ID_BYTES:,} bytes "
            "for an id or a group. Shorten it, or name another column.",
        )


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string())


def _is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind)


def _spell_uuids(array: pa.Array) -> pa.Array:
    raw = np.frombuffer(array.buffers()[1], np.uint8, 16 * len(array), 16 * array.offset)
    text = np.insert(_HEX[raw].view(np.uint8).reshape(-1, 32), [8, 12, 16, 20], ord("-"), axis=1)
    buffers = [None, pa.py_buffer(np.ascontiguousarray(text))]
    return pa.Array.from_buffers(pa.binary(36), len(array), buffers).cast(pa.string())


def _spell_bytes(value: bytes, is_uuid: bool) -> str:
    if not is_uuid:
        # Some writers store text with no mark that it is text.
        with suppress(UnicodeDecodeError):
            if (text := value.decode()).isprintable():
                return text
    return str(UUID(bytes=value)) if len(value) == 16 else "0x" + value.hex()


def _find_offsets(values: NDArray[np.integer]) -> Integers:
    room = allocate(len(values) + 1, np.int64)
    offsets = room[: _fill_offsets(read_only(values), room) + 1]
    # A view would keep all the room.
    return offsets if 2 * len(offsets) > len(room) else offsets.copy()


@kernel
def _fill_offsets(values: NDArray[np.integer], offsets: Integers) -> int:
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


def _blank_error(row: int, name: str) -> Exception:
    return bad_row(
        row,
        f"the session in column {quote(name)} is blank. Fill it in, or go without sessions by "
        "--column session=none.",
    )


@kernel
def _encode(bounds: Integers, text: NDArray[np.uint8]) -> Codes:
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
