"""The column that orders a session's rows: round numbers, or times."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Integers
from gia_dist.jit import kernel, read_only
from gia_dist.runs.faults import RowError, bad_row, quote
from gia_dist.runs.schema.dates import is_date, parse_dates
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import Notation, as_numpy, parse_numbers, trim_text

# Only round numbers must not repeat. A clock is a time that is written as a number.
Kind = Literal["round numbers", "clock readings", "timestamps"]

LARGEST_ROUND = 2**61
_FRAGMENTS = 256

_MEND = (
    "Mend it, or name another column with --column round=NAME. If the rows are in the order of "
    "play, --column round=none keeps it."
)


def read_order(
    column: pa.ChunkedArray, layout: Layout, notation: Notation
) -> tuple[Integers, Kind]:
    """Integers that sort as the column does. For round numbers, they are those numbers."""
    name = layout.columns["round"]
    if column.null_count:
        raise _unfit_error(column, pc.index(column.is_null(), True).as_py(), name)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if layout.name == "rounds" and (times := _read_times(column, layout)) is not None:
        return times, "timestamps"
    if not layout.by_clock and not pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return as_numpy(column.cast(pa.int64()), np.int64), "round numbers"
    try:
        values = parse_numbers(column, name, notation)
    except RowError as error:
        raise _unfit_error(column, error.fault.rows[0], name) from None
    unfit = ~np.isfinite(values)
    if not layout.by_clock:
        unfit |= (values != np.rint(values)) | (np.abs(values) > 2**53)
    if unfit.any():
        raise _unfit_error(column, int(unfit.argmax()), name)
    if layout.by_clock:
        bits = np.abs(values).view(np.int64)
        return np.where(values < 0, -bits, bits), "clock readings"
    return values.astype(np.int64), "round numbers"


def too_large_error(column: pa.ChunkedArray, layout: Layout) -> RowError:
    """The fault of round numbers that reach `LARGEST_ROUND`."""
    name = layout.columns["round"]
    return _unfit_error(column, int(np.abs(parse_numbers(column, name, Notation())).argmax()), name)


@dataclass(frozen=True)
class OrderCounts:
    """How an order runs from row to row within fragments."""

    falls: int
    ties: int
    leaps: int  # Rises of more than 1.
    reach: int  # About its greatest distance from zero.

    @classmethod
    def of(cls, order: Integers | None, offsets: Integers) -> "OrderCounts":
        if order is None or not len(order):
            return cls(0, 0, 0, 0)
        return cls(*_count_order(read_only(order), read_only(offsets)))


@kernel
def _count_order(order: Integers, offsets: Integers) -> tuple[int, int, int, int]:
    falls = ties = leaps = reach = 0
    # Counting across the fragments' ends, and then taking those off, lets the long loop vectorise.
    # A few fragments at a time, so that their ends are still in the cache.
    for first in range(0, len(offsets) - 1, _FRAGMENTS):
        bounds = offsets[first : first + _FRAGMENTS + 1]
        part = order[bounds[0] : bounds[-1]]
        reach |= part[0] ^ (part[0] >> 63)
        for row in range(len(part) - 1):
            before, after = part[row], part[row + 1]
            falls += after < before
            ties += after == before
            leaps += after > before + 1
            reach |= after ^ (after >> 63)
        for index in range(1, len(bounds) - 1):
            before, after = order[np.uint64(bounds[index] - 1)], order[np.uint64(bounds[index])]
            falls -= after < before
            ties -= after == before
            leaps -= after > before + 1
    return falls, ties, leaps, reach


def _read_times(column: pa.ChunkedArray, layout: Layout) -> Integers | None:
    """Nanoseconds, or None for a column that holds no times."""
    kind, name = column.type, layout.columns["round"]
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        times = column.cast(pa.timestamp("ns", getattr(kind, "tz", None)), safe=False)
        return as_numpy(times, np.int64)
    if pa.types.is_duration(kind):
        return as_numpy(column.cast(pa.duration("ns"), safe=False), np.int64)
    if not is_date(trim_text(column[:1], name)[0].as_py()):
        return None
    try:
        return parse_dates(trim_text(column, name).combine_chunks(), layout.date_order)
    except RowError as error:
        row = error.fault.rows[0]
        found = f"column {quote(name)} has {quote(column[row].as_py())}"
        raise bad_row(row, f"{found}, {error.fault.problem} {_MEND}") from None


def _unfit_error(column: pa.ChunkedArray, row: int, name: str) -> RowError:
    value = column[row].as_py()
    found = "is blank" if value in (None, "") else f"has {quote(value)}"
    return bad_row(
        row,
        f"column {quote(name)} orders the spins, but {found}: expected a whole number, or a "
        f"timestamp like 2026-03-01 09:00:02. {_MEND}",
    )
