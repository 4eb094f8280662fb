"""Numbers, however a file or a locale writes them."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats
from gia_dist.runs.faults import bad_row, quote

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n")
EXACT_DIGITS = 14

_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # Those that are exact.
_SPACES = " \u00a0\u202f'\u2019"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is a thousand here and about one there.


@dataclass(frozen=True)
class Notation:
    decimal: str | None = None  # The mark, once a value has shown it.
    doubt_points: bool = False  # Where commas do not part the cells, 1.234 may be a thousand.


@dataclass(frozen=True)
class RawColumns:
    """Columns as a format holds them, under their own names."""

    table: pa.Table
    notation: Notation = field(default_factory=Notation)
    empty_rows: int = 0  # That were skipped.


def parse_numbers(column: pa.ChunkedArray, name: str, notation: Notation) -> Floats:
    """The column's values, with NaN for those that are missing."""
    kind = column.type
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        column = _widen_by_digits(column.cast(pa.decimal128(kind.precision, kind.scale)))
    elif pa.types.is_float32(kind) or pa.types.is_decimal(kind):
        column = _widen_by_digits(column)
    elif not (pa.types.is_floating(kind) or pa.types.is_integer(kind)):
        distinct, indices = tidy_numbers(trim_text(column, name), name, notation)
        column = distinct.cast(pa.float64()).take(indices)
    column = column.cast(pa.float64(), safe=False)
    return as_numpy(column.fill_null(np.nan) if column.null_count else column, np.float64)


def round_noise(values: Floats, size: Floats) -> Floats:
    """The results of arithmetic on amounts of this size, as a file would state them.

    In floating point, 999.9 - 1000 is not -0.1, and 3 * 0.1 is not 0.3.
    """
    with np.errstate(all="ignore"):
        decimals = np.nan_to_num(EXACT_DIGITS - np.ceil(np.log10(np.abs(size))))
        scale = _POWERS_OF_TEN[decimals.clip(0, len(_POWERS_OF_TEN) - 1).astype(np.intp)]
        return np.rint(values * scale) / scale


def as_numpy(column: pa.ChunkedArray | pa.Array, dtype: type) -> np.ndarray:
    """A view of a column without nulls."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not len(column):
        return np.empty(0, dtype)
    skipped = column.offset * np.dtype(dtype).itemsize
    return np.frombuffer(column.buffers()[1], dtype, len(column), skipped)


def trim_text(column: pa.ChunkedArray | pa.Array, name: str) -> pa.ChunkedArray | pa.Array:
    """Any column as text, without the padding."""
    try:
        return pc.utf8_trim_whitespace(column.cast(pa.string()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        problem = f"column {quote(name)} is of type {column.type}. Write it as numbers or text."
        raise bad_row(0, problem) from None


def detect_decimal_mark(text: pa.ChunkedArray) -> str | None:
    """The mark of the first value that can be read in one way only."""
    clear = pc.invert(pc.match_substring_regex(text, _EITHER))
    firsts = {}
    for mark, other in (".,", ",."):
        fraction = rf"^\s*[-+\x{{2212}}]?[\d{other}{_SPACES}]*\{mark}\d+([eE][-+]?\d+)?\s*$"
        millions = rf"^\s*[-+\x{{2212}}]?\d{{1,3}}(\{other}\d{{3}}){{2,}}\s*$"
        shows = pc.and_(pc.match_substring_regex(text, f"{fraction}|{millions}"), clear)
        if (row := pc.index(shows, True).as_py()) >= 0:
            firsts[row] = mark
    return firsts[min(firsts)] if firsts else None


def _widen_by_digits(column: pa.ChunkedArray) -> pa.Array:
    # Widened bit by bit, a 32-bit 0.1 would differ from the 0.1 of a CSV file.
    encoded = pc.dictionary_encode(column.combine_chunks())
    return encoded.dictionary.cast(pa.string()).cast(pa.float64()).take(encoded.indices)


def tidy_numbers(text: pa.ChunkedArray, name: str, notation: Notation) -> tuple[pa.Array, pa.Array]:
    """The distinct values as plain numerals with all their digits, and which one each row has."""
    # A run has few distinct amounts, so each is tidied once.
    encoded = pc.dictionary_encode(text.combine_chunks())
    values = encoded.dictionary

    def fault(value: int, problem: str) -> Exception:
        row = pc.index(encoded.indices, value).as_py()
        return bad_row(row, f"column {quote(name)} has {quote(values[value].as_py())}, {problem}")

    tidy = pc.replace_substring(values, "\u2212", "-")
    # Accountants write -5 as (5), and some systems as 5-.
    tidy = pc.replace_substring_regex(tidy, r"^(?:\((\d[^()]*)\)|(\d[^-]*)-)$", r"-\1\2")
    tidy = pc.if_else(pc.is_in(pc.ascii_lower(tidy), pa.array(MISSING)), None, tidy)
    mark = notation.decimal or detect_decimal_mark(tidy)
    if mark is None:
        doubtful = _EITHER if notation.doubt_points else _EITHER.replace("[.,]", ",")
        if (value := pc.index(pc.match_substring_regex(tidy, doubtful), True).as_py()) >= 0:
            raise fault(
                value,
                "and nothing shows whether that mark is for thousands or decimals. Save the "
                "file without thousands separators, with commas between cells and decimal points.",
            )
    tidy = _use_decimal_points(tidy, mark or ".")
    is_number = pc.match_substring_regex(
        tidy, r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
    )
    if (value := pc.index(is_number, False).as_py()) >= 0:
        written = " with a decimal comma, as the others are" if mark == "," else ""
        raise fault(
            value,
            f"which is not a plain number{written}. Mend the value, or name the right column with "
            "--column ROLE=NAME (ROLE=none goes without one).",
        )
    return tidy, encoded.indices


def _use_decimal_points(text: pa.Array, mark: str) -> pa.Array:
    separator = f"[{'.' if mark == ',' else ','}{_SPACES}]"
    is_grouped = pc.match_substring_regex(
        text, rf"^[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+(\{mark}\d*)?$"
    )
    text = pc.if_else(is_grouped, pc.replace_substring_regex(text, separator, ""), text)
    if mark == ",":
        # A point that is left is neither a separator nor this file's decimal mark.
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    return text
