"""A prize table's column of chances, and the range that each rounded figure stands for."""

import re
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats
from gia_dist.runs.faults import bad_row, quote
from gia_dist.runs.schema.amounts import require_usable
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import (
    Notation,
    RawColumns,
    detect_decimal_mark,
    parse_numbers,
    tidy_numbers,
    trim_text,
)

PLAIN, PERCENT, ONE_IN, FRACTION = range(4)  # How a figure is written.

_FORMS = (
    r"(?is)^(?:(?P<one>1\s*in\s*)|(?P<over>\d+)\s*/\s*)?"
    r"(?P<figure>.*?)[\s\x{a0}\x{202f}]*(?P<sign>%)?$"
)


@dataclass(frozen=True)
class Figures:
    """Each row's figure as it is written: N in "1 in N", and 5 in 5%."""

    value: Floats
    form: np.ndarray
    decimals: np.ndarray  # The place of its last digit.
    digits: np.ndarray  # How many of them are significant.

    @staticmethod
    def concat(parts: list["Figures"]) -> "Figures":
        return Figures(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))

    def take(self, rows: np.ndarray) -> "Figures":
        return Figures(*(column[rows] for column in vars(self).values()))


def read_figures(cells: RawColumns, layout: Layout) -> Figures:
    role = layout.weight
    assert role is not None
    name = layout.columns[role]
    if layout.name == "stake":
        value = parse_numbers(cells.table[name], name, cells.notation)
        require_usable(value, cells, layout, role)
        return Figures(value, *np.zeros((3, len(value)), np.int8))
    found = pc.extract_regex(trim_text(cells.table[name], name).fill_null(""), _FORMS)
    one, over, figure, sign = (
        pc.struct_field(found, part) for part in ("one", "over", "figure", "sign")
    )
    is_one_in, is_fraction, is_percent = (pc.not_equal(p, "").to_numpy() for p in (one, over, sign))
    notation = cells.notation
    if not notation.doubt_points and notation.decimal is None:
        # Between commas, "1 in 5,000" has a separator of thousands unless another figure denies it.
        notation = Notation(detect_decimal_mark(figure) or ".")
    distinct, indices = tidy_numbers(figure, name, notation)
    value = distinct.cast(pa.float64()).fill_null(np.nan).to_numpy()[indices.to_numpy()]
    require_usable(value, cells, layout, role)
    plain = ONE_IN if role == "one_in" else PLAIN
    form = np.select([is_fraction, is_one_in, is_percent], [FRACTION, ONE_IN, PERCENT], plain)
    if (unfit := np.isin(form, (ONE_IN, FRACTION)) & (value < 1)).any():
        row = int(unfit.argmax())
        raise bad_row(
            row,
            f"column {quote(name)} has {quote(cells.table[name][row].as_py())}, but a chance of "
            '"1 in N" needs an N of 1 or more. Mend the value, or name a column of probabilities '
            "with --column probability=NAME.",
        )
    above = pc.ascii_lpad(over, 1, "0").cast(pa.float64()).to_numpy()
    value = np.divide(above, value, out=value.copy(), where=is_fraction)
    places = np.array([_count_digits(text) for text in distinct.to_pylist()])
    return Figures(value, form, *places[indices.to_numpy()].T)


def bound_figures(figures: Figures) -> tuple[Floats, Floats, Floats]:
    """Each figure as a probability or a weight, and the least and most that it may stand for.

    Trailing zeros are often dropped, so 0.25 beside 0.645 stands for 0.250. A column is rounded to
    so many decimals or to so many significant digits, and each figure gets the wider of the two.
    """
    value, form = figures.value, figures.form
    error = np.zeros(len(value))
    for kind in (PLAIN, PERCENT, ONE_IN):
        if (rows := form == kind).any():
            decimals, digits = figures.decimals[rows], figures.digits[rows]
            by_digits = np.where(digits > 0, decimals + digits.max() - digits, decimals.max())
            error[rows] = 0.5 * 10.0 ** -np.minimum(by_digits, decimals.max()).clip(-30, 300)
    bounds = np.array([value, np.maximum(value - error, 0), value + error])
    bounds[:, form == PERCENT] /= 100
    inverse = form == ONE_IN
    bounds[:, inverse] = 1 / np.maximum(bounds[[0, 2, 1]][:, inverse], 1)
    return bounds[0], bounds[1], bounds[2]


def says_percent(name: str) -> bool:
    return bool(re.search(r"(?i)%|percent|pct", name))


def _count_digits(text: str) -> tuple[int, int]:
    """A numeral's decimals, and its significant digits."""
    if not float(text):
        return min(len(text.lower().partition("e")[0].partition(".")[2]), 300), 0
    _, digits, exponent = Decimal(text).as_tuple()
    return -int(exponent), len(digits)
