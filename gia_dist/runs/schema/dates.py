"""Dates and times, in any spelling that has one reading."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Integers
from gia_dist.runs.faults import bad_row
from gia_dist.runs.schema.numerals import as_numpy
from gia_dist.settings.reading import DATE_ORDERS

LONGEST_DATE = 80
# A reading that spreads a log over more days than this gives way to one that does not.
USUAL_SPAN = 3 * 365

_TIME = (
    r"(?i)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"(?:[\s\x{a0}\x{202f}]*(?P<half>[ap])\.?m\.?)?"
)
# The year's last digits, in 14/Mar/2026:09:00:00, are no hour.
_BEFORE_TIME = r"(?P<before>^|\D)"
_NUMERIC = re.compile(r"(?<![\d:.])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_ZONES = {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "WET": 0, "WEST": 1, "BST": 1}
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def is_date(text: str) -> bool:
    """Whether the text is meant as a date, and not as a number or a label."""
    if not re.search(r"\d[-/. ]+\w+[-/., ]+\d|[A-Za-z]{3}\.? \d|\dT\d", text[:LONGEST_DATE]):
        return False
    [day] = _mask_times(pa.array([text])).to_pylist()
    is_numeric = _NUMERIC.search(day) or re.match(r"\d{4}[-/.]\d\d?[-/.]\d\d?(?![-\w])", day)
    return bool(is_numeric) or _parse_day(day, "day-first") is not None


def parse_dates(text: pa.Array, order: str) -> Integers:
    """Nanoseconds since 1970. A fault's problem is the end of a sentence about its value."""
    for zone in (None, "UTC"):
        # On one value first, as Arrow tries them all before it fails.
        with suppress(pa.ArrowInvalid):
            text[:1].cast(pa.timestamp("ns", zone))
            return as_numpy(text.cast(pa.timestamp("ns", zone)), np.int64)
    # A log has few days, so dateutil reads each once, and only the times are read row by row.
    days = pc.dictionary_encode(_mask_times(text))
    midnights: list[datetime] = []
    for index, day in enumerate(days.dictionary.to_pylist()):
        midnight = _parse_day(day, order)
        if midnight is None or (midnights and bool(midnight.tzinfo) != bool(midnights[0].tzinfo)):
            problem = "which is not a whole date, written as those above it are."
            raise bad_row(pc.index(days.indices, index).as_py(), problem)
        midnights.append(midnight)
    seconds = [int(day.replace(tzinfo=day.tzinfo or UTC).timestamp()) for day in midnights]
    return np.array(seconds)[days.indices.to_numpy()] * 10**9 + _parse_times(text)


def list_numeric_days(text: pa.Array) -> set[str]:
    """The distinct dates whose fields may be in any order, such as 01/02/2026."""
    found = pc.extract_regex(text, r"(?:^|[^-/.:\d])(?P<day>\d\d?[-/.] ?\d\d?[-/.] ?\d+)")
    days = pc.unique(pc.struct_field(found, "day")).drop_null().to_pylist()
    return {day for day in days if any(_read_numeric(day, order) for order in DATE_ORDERS)}


def find_date_orders(days: set[str]) -> list[str]:
    """The readings that these dates leave open, with the likeliest first."""
    readings = {
        order: dates
        for order in DATE_ORDERS
        if len(dates := [d for day in days if (d := _read_numeric(day, order))]) == len(days)
    }
    if not days or not readings or ("day-first" in readings and all("." in day for day in days)):
        return ["day-first"]  # Those who write dots put the day first.
    short = [
        order for order, dates in readings.items() if (max(dates) - min(dates)).days < USUAL_SPAN
    ]
    return short or list(readings)


def sort_alike(days: set[str], orders: list[str]) -> bool:
    """Whether only the year's place is in doubt, and the dates' order is the same either way."""
    rankings = [sorted(days, key=lambda day: _read_numeric(day, o) or date.min) for o in orders]
    is_swap = {"day-first", "month-first"} <= set(orders)
    return not is_swap and all(a == b for a, b in pairwise(rankings))


def _read_numeric(text: str, order: str) -> date | None:
    if not (match := _NUMERIC.search(text)):
        return None
    first, _, middle, last = match.groups()
    if order == "year-first" and (len(first), len(last)) != (2, 2):
        return None
    year, month, day = {
        "day-first": (last, middle, first),
        "month-first": (last, first, middle),
        "year-first": (first, middle, last),
    }[order]
    try:
        return date(int(year) + 2000 * (len(year) == 2), int(month), int(day))
    except ValueError:
        return None


def _mask_times(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, _BEFORE_TIME + _TIME, r"\1 00:00 ", max_replacements=1)


def _parse_day(text: str, order: str) -> datetime | None:
    from dateutil import parser

    text = re.sub(r"(?<=\d)[T:] 00:00", " 00:00", " ".join(text.split()))
    if len(text) > LONGEST_DATE:
        return None
    # dateutil would swap the day and the month of any date that fits only the other way.
    if match := _NUMERIC.search(text):
        if (day := _read_numeric(text, order)) is None:
            return None
        text = text.replace(match[0], day.isoformat(), 1)
    elif re.match(r"\d{4}[-/.](1[3-9]|[2-9]\d)", text):
        return None
    # It also takes UTC+2 for two hours behind, and fills what is missing from its default.
    text = re.sub(r"(UTC|GMT) ?(?=[-+]\d)", "", text)
    with suppress(ValueError, OverflowError, KeyError, ArithmeticError):
        one, other = (
            parser.parse(text, default=datetime(2000 + 4 * n, 2 * n - 1, n), tzinfos=_find_offset)
            for n in (1, 2)
        )
        if one == other and 1700 < one.year < 2200 and one.isoformat():
            return one
    return None


def _find_offset(name: str | None, offset: int | None) -> int | None:
    return offset if offset is not None or name is None else 3600 * _ZONES[name]


def _parse_times(text: pa.Array) -> Integers:
    found = pc.extract_regex(text, _BEFORE_TIME + _TIME)

    def field(name: str) -> pa.Array:
        return pc.struct_field(found, name).fill_null("")

    def number(digits: pa.Array) -> Integers:
        return pc.ascii_lpad(digits, 1, "0").cast(pa.int64()).to_numpy()

    hour, minute, second = (number(field(name)) for name in ("hour", "minute", "second"))
    half = pc.ascii_lower(field("half"))
    is_twelve = pc.not_equal(half, "").to_numpy(zero_copy_only=False)
    if (unfit := (hour > np.where(is_twelve, 12, 24)) | (minute > 59) | (second > 60)).any():
        raise bad_row(int(unfit.argmax()), "which is no time of day.")
    is_afternoon = pc.equal(half, "p").to_numpy(zero_copy_only=False)
    hour = np.where(is_twelve, hour % 12 + 12 * is_afternoon, hour)
    part = number(pc.utf8_slice_codeunits(pc.ascii_rpad(field("part"), 9, "0"), 0, 9))
    return (3600 * hour + 60 * minute + second) * 10**9 + part
