"""From a logged column, as a format holds it, to keys. No value is an error.

What a cell becomes depends on that cell alone, so it is the same in every piece and every run.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers, allocate
from gia_dist.hashing import factorize_floats, mix
from gia_dist.jit import kernel, read_only
from gia_dist.runs.logged import (
    BLANK,
    FIRST_TEXT,
    FLAGS,
    MOST_LABELS,
    MOST_PLACES,
    ROUND,
    Column,
    LoggedColumns,
    Slot,
    code_type,
)
from gia_dist.runs.schema.ids import encode_text, spell_labels
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import MISSING, Notation, RawColumns, as_numpy, parse_numbers

LONGEST_LABEL = 60
ROUND_GROUPS = 128
LARGEST_NUMBER = 1e30

_NUMERAL = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
# The kinds of byte in a list that is written as text.
_WORD, _MARK, _SPACE, _DASH = range(4)
_BYTE_KINDS = np.zeros(256, np.uint8)
_BYTE_KINDS[list(b",;|[](){}\"'\n\r\t")], _BYTE_KINDS[list(b" -")] = _MARK, (_SPACE, _DASH)


def read_logged(cells: RawColumns, layout: Layout, rounds: Integers | None) -> LoggedColumns | None:
    """`rounds` are those that rows of different sessions may share."""
    if not layout.logged:
        return None
    columns: dict[Slot, Column] = {}
    unread = dict(layout.unread)
    for name, own in layout.logged.items():
        if own not in cells.table.column_names:
            unread[name] = "some of the run's files lack it"
            continue
        chunks = cells.table[own]
        try:
            array = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
            places = _read_places(array, cells.notation)
        except (pa.ArrowException, TypeError):
            unread[name] = "its values are not numbers, flags, text or lists of those"
        else:
            columns |= {(name, place): column for place, column in enumerate(places)}
    if rounds is not None:
        groups = mix(rounds.view(np.uint64)).astype(np.uint8) % np.uint8(ROUND_GROUPS)
        columns[ROUND] = Column(groups, np.arange(ROUND_GROUPS, dtype=float))
    return LoggedColumns(len(cells.table), columns, unread)


def _read_places(array: pa.Array, notation: Notation) -> list[Column]:
    kind = array.type
    if _is_list(kind):
        return _spread(array)
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind):
        return [_read_values(array)]
    array.validate(full=True)
    encoded = pc.dictionary_encode(array)
    if pa.types.is_primitive(encoded.type.value_type):
        return [_read_values(encoded.dictionary_decode())]
    texts = pa.concat_arrays([_spell(encoded.dictionary), pa.array([""])]).fill_null("")
    rows = encoded.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy()
    places = _spread(_split_texts(_tidy_numerals(texts, notation)))
    return [replace(own, codes=own.codes.take(rows)) for own in places]


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _spell(array: pa.Array) -> pa.Array:
    if pa.types.is_nested(array.type):
        raise TypeError
    return spell_labels(array, "")


def _spread(lists: pa.Array) -> list[Column]:
    """A column for each place. Lists of lists, such as a screen's reels, are laid end to end."""
    bounds = np.arange(len(lists) + 1)
    while _is_list(lists.type):
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        bounds, lists = np.append(0, np.cumsum(lengths))[bounds], lists.flatten()
    values, lengths = _read_values(lists), np.diff(bounds)
    width = int(min(lengths.max(initial=0), MOST_PLACES))
    if width and (lengths == width).all():
        return [replace(values, codes=values.codes[at::width].copy()) for at in range(width)]
    padded = Column.concat([values, Column.blank(1)])
    return [
        replace(padded, codes=padded.codes[np.where(lengths > at, bounds[:-1] + at, -1)])
        for at in range(max(width, 1))
    ]


def _read_values(array: pa.Array) -> Column:
    kind = array.type
    if array.null_count == len(array):
        return Column.blank(len(array))
    if pa.types.is_boolean(kind):
        return replace(_read_values(array.cast(pa.uint8())), labels=FLAGS)
    if pa.types.is_integer(kind) and (column := _read_small_integers(array)):
        return column
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        codes, numbers = factorize_floats(parse_numbers(pa.chunked_array([array]), "", Notation()))
        return Column(codes.astype(code_type(len(numbers)), copy=False), _number_keys(numbers))
    if pa.types.is_temporal(kind):
        raise TypeError
    array.validate(full=True)
    encoded = pc.dictionary_encode(_spell(array).fill_null(""))
    keys, labels = encode_texts(encoded.dictionary)
    return Column(encoded.indices.to_numpy().astype(code_type(len(keys))), keys, labels)


def _read_small_integers(array: pa.Array) -> Column | None:
    """Where their range is short, a number's code is its distance from the least."""
    filled = array.fill_null(pc.min(array)) if array.null_count else array
    values = filled.to_numpy()
    low, high = int(values.min()), int(values.max())
    if high - low >= 4096 or high > 2**53 or low < -(2**53):
        return None
    keys = np.append(np.arange(low, high + 1.0), [BLANK] * bool(array.null_count))
    codes = allocate(len(values), code_type(len(keys)))
    np.copyto(codes, values, casting="unsafe")
    if low:
        codes -= np.array(low).astype(codes.dtype)  # Both wrap around alike.
    if array.null_count:
        codes[array.is_null().to_numpy(zero_copy_only=False)] = len(keys) - 1
    return Column(codes, keys)


def _number_keys(numbers: Floats) -> Floats:
    return np.where(np.isnan(numbers), BLANK, numbers.clip(-LARGEST_NUMBER, LARGEST_NUMBER) + 0.0)


def encode_texts(texts: pa.Array) -> tuple[Floats, dict[float, str]]:
    """Of distinct texts. One that spells a number or a flag gets that key."""
    is_numeral = pc.match_substring_regex(texts, _NUMERAL)
    # A wheel's double zero is a pocket of its own.
    is_numeral = pc.and_not(is_numeral, pc.match_substring_regex(texts, "^00+$"))
    numbers = pc.if_else(is_numeral, texts, "nan").cast(pa.float64())
    keys = _number_keys(as_numpy(numbers, np.float64))
    others = np.flatnonzero(~is_numeral.to_numpy(zero_copy_only=False))
    # The place among false, true and the words for no value; -1 for any other text.
    usual = pc.index_in(pc.ascii_lower(texts.take(others)), pa.array([*FLAGS.values(), *MISSING]))
    places = usual.fill_null(-1).to_numpy()
    is_flag, words = (places == 0) | (places == 1), others[places < 0]
    keys[others[is_flag]] = places[is_flag]
    labels = dict(FLAGS) if is_flag.any() else {}
    if len(words):
        keys[words] = FIRST_TEXT * (1 + encode_text(texts.take(words)) % np.uint64(2**52) / 2**52)
        words = words[np.argsort(keys[words])[:MOST_LABELS]]
        short = pc.utf8_slice_codeunits(texts.take(words), 0, LONGEST_LABEL)
        labels |= dict(zip(keys[words].tolist(), short.to_pylist(), strict=True))
    return keys, labels


def _tidy_numerals(texts: pa.Array, notation: Notation) -> pa.Array:
    """So that the commas of a number do not make it a list."""
    point, separator = ",." if notation.decimal == "," else ".,"
    if not pc.any(pc.match_substring(texts, point)).as_py():
        return texts
    is_amount = pc.match_substring_regex(texts, rf"^-?\d+(\{separator}\d{{3}})*\{point}\d+$")
    plain = pc.replace_substring(pc.replace_substring(texts, separator, ""), point, ".")
    return pc.if_else(is_amount, plain, texts)


def _split_texts(texts: pa.Array) -> pa.Array:
    """Each text as a list, of one item unless it is like `3,17,4`, `[3, 17]`, `Ah Kd` or `2-5`."""
    bounds = np.frombuffer(texts.buffers()[1], np.int32)[texts.offset :][: len(texts) + 1]
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8, int(bounds[-1]))
    kept, ends = allocate(len(data), np.uint8), allocate(len(data) + 1, np.int32)
    counts = np.zeros(len(bounds), np.int32)
    _find_items(read_only(data), read_only(bounds), _BYTE_KINDS, kept, ends, counts)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(kept)]
    items = pa.Array.from_buffers(pa.string(), int(counts[-1]), buffers)
    return pa.ListArray.from_arrays(counts, items)


@kernel
def _find_items(
    data: NDArray[np.uint8],
    bounds: NDArray[np.int32],
    kinds: NDArray[np.uint8],
    kept: NDArray[np.uint8],
    ends: NDArray[np.int32],
    counts: NDArray[np.int32],
) -> None:
    """Spaces and dashes part items too, but not in prose: where two small letters are together."""
    size = items = ends[0] = 0
    for row in range(len(bounds) - 1):
        start, stop = bounds[row], bounds[row + 1]
        is_prose = False
        for at in range(start + 1, stop):
            is_prose |= 97 <= data[at - 1] <= 122 and 97 <= data[at] <= 122
        for at in range(start, stop + 1):
            kind, is_open = kinds[data[at]] if at < stop else _MARK, size > ends[items]
            if kind == _DASH and (is_prose or not is_open or data[at - 1] | 32 == 101):
                kind = _WORD  # A hyphen, a minus, or that of an exponent.
            if kind == _WORD or (kind == _SPACE and is_prose and is_open):
                kept[size] = data[at]
                size += 1
            elif is_open:
                items += 1
                ends[items] = size
        counts[row + 1] = items
