"""The column that orders a session's rows: round numbers, or times."""

from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.runs.block import Integers
from gia_dist.runs.faults import RowError, bad_row, quoted
from gia_dist.runs.layouts import Layout
from gia_dist.runs.numerals import Notation, as_numpy, converted, numbers, trimmed

# Only round numbers must not repeat. A clock is a time that is written as a number.
Kind = Literal["round numbers", "clock readings", "timestamps"]

LARGEST_ROUND = 2**61

_MEND = (
    "Mend it, name another column with --column round=NAME, or keep the rows' own order with "
    "--column round=none."
)


def order_of(column: pa.ChunkedArray, layout: Layout, notation: Notation) -> tuple[Integers, Kind]:
    """Integers that sort as the column does. For round numbers, they are those numbers."""
    name = layout.columns["round"]
    if column.null_count:
        raise _unfit(column, pc.index(column.is_null(), True).as_py(), name)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if layout.name == "rounds" and (times := _timestamps(column, name)) is not None:
        return as_numpy(times, np.int64), "timestamps"
    if not layout.by_clock and not pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            rounds = as_numpy(column.cast(pa.int64()), np.int64)
            if rounds.min() > -LARGEST_ROUND and rounds.max() < LARGEST_ROUND:
                return rounds, "round numbers"
    try:
        values = numbers(column, name, notation)
    except RowError as error:
        raise _unfit(column, error.fault.rows[0], name) from None
    unfit = ~np.isfinite(values)
    if not layout.by_clock:
        unfit |= (values != np.rint(values)) | (np.abs(values) > 2**53)
    if unfit.any():
        raise _unfit(column, int(unfit.argmax()), name)
    if layout.by_clock:
        bits = np.abs(values).view(np.int64)
        return np.where(values < 0, -bits, bits), "clock readings"
    return values.astype(np.int64), "round numbers"


def _timestamps(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray | None:
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("ns", getattr(kind, "tz", None)), safe=False)
    if pa.types.is_duration(kind):
        return column.cast(pa.duration("ns"), safe=False)
    first = trimmed(column[:1], name)
    if not pc.match_substring_regex(first, r"^\d{4}[-/]\d\d[-/]")[0].as_py():
        return None
    zone = r"\d:\d\d[\d:.]*\s*(Z|UTC|[-+]\d\d(:?\d\d)?)$"
    kind = pa.timestamp("ns", "UTC" if pc.match_substring_regex(first, zone)[0].as_py() else None)
    with suppress(pa.ArrowInvalid):
        return column.cast(kind)
    text = pc.replace_substring(trimmed(column, name), "/", "-")
    text = pc.replace_substring_regex(pc.replace_substring(text, "UTC", "Z"), r" ([-+Z])", r"\1")
    return converted(
        text,
        kind,
        lambda row: (
            f"column {quoted(name)} has {quoted(column[row].as_py())}, which is not a timestamp "
            f"like {quoted(first[0].as_py())} above it. {_MEND}"
        ),
    )


def _unfit(column: pa.ChunkedArray, row: int, name: str) -> RowError:
    value = column[row].as_py()
    found = "is blank" if value in (None, "") else f"has {quoted(value)}"
    return bad_row(
        row,
        f"column {quoted(name)} orders the spins, but {found}: expected a whole number, or a "
        f"timestamp like 2026-03-01 09:00:02. {_MEND}",
    )
