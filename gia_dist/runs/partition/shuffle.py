"""Sorting a run by session and order, where its rows really are interleaved."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import dask
import numpy as np

from gia_dist.arrays import Integers
from gia_dist.engine import Engine
from gia_dist.runs.faults import RowError
from gia_dist.runs.partition.exchange import Split, exchanged
from gia_dist.runs.partition.parts import Held, Part, Report, hold, on_rows
from gia_dist.runs.partition.survey import survey_of
from gia_dist.runs.schema.rows import Rows

IN_TWO_FILES = "is in two files, and does not carry on from one to the other"

Mark = tuple[int, int]


def shuffled(
    engine: Engine,
    parts: list[Part],
    first_rows: Integers,
    file_rows: Integers | None,
    block_rows: int,
) -> list[Part]:
    """The same rows in ranges of (session, order), so that one long session is shared out too.

    `first_rows` number the parts' rows through the run. With `file_rows`, the first row of each
    file, a session that does not carry on from file to file is a fault.
    """
    assert parts[0].piece is not None
    is_balance = parts[0].piece.layout.name == "thesis"

    def first(split: Split) -> list:
        functions = [partial(_numbered, split, int(row)) for row in first_rows]
        return on_rows([[part] for part in parts], functions)

    shares = exchanged(first, _bounds(parts, first_rows, block_rows), _split, _merged)
    graphs = [dask.delayed(partial(_sorted, is_balance, file_rows))(*part) for part in shares]
    outputs = [Part(None) for _ in graphs]
    hold(engine, [[part] for part in outputs], graphs)
    return outputs


def _bounds(parts: list[Part], first_rows: Integers, block_rows: int) -> list[Mark]:
    has_order = parts[0].report.kind is not None
    marks = sorted(
        (
            (code, place if has_order else place + int(row)),
            part.survey.rows / len(part.survey.marks),
        )
        for part, row in zip(parts, first_rows, strict=True)
        for code, place in part.survey.marks
    )
    below = np.cumsum([rows for _, rows in marks])
    ranges = int(np.ceil(below[-1] / block_rows))
    chosen = np.searchsorted(below, below[-1] * np.arange(1, ranges) / ranges)
    return sorted({marks[index][0] for index in chosen})


def _numbered(split: Split, first_row: int, rows: Rows) -> list[Rows]:
    return split(replace(rows, origin=rows.origins + first_row))


def _split(bounds: Sequence[Mark], rows: Rows | RowError) -> list[Rows | RowError]:
    if isinstance(rows, RowError):
        return [rows] * (len(bounds) + 1)
    rows = rows.by_code()
    cuts = [0, *(_rows_below(rows, *bound) for bound in bounds), len(rows)]
    return [rows.between(start, stop) for start, stop in pairwise(cuts)]


def _rows_below(rows: Rows, code: int, place: int) -> int:
    fragment = int(np.searchsorted(rows.codes, np.uint64(code)))
    start = int(rows.offsets[fragment])
    if fragment == len(rows.codes) or rows.codes[fragment] != np.uint64(code):
        return start
    places = rows.origins if rows.order is None else rows.order
    return start + int(np.searchsorted(places[start : rows.offsets[fragment + 1]], place))


def _merged(*shares: Rows | RowError) -> Rows | RowError:
    """A fault is passed on as a value, to be given its lines by the client."""
    whole = [share for share in shares if isinstance(share, Rows)]
    if len(whole) < len(shares):
        return next(share for share in shares if isinstance(share, RowError))
    try:
        return Rows.concat(whole).sort()
    except RowError as error:
        return RowError(error.fault)


def _sorted(is_balance: bool, file_rows: Integers | None, *shares: Rows | RowError) -> list[Held]:
    rows = _merged(*shares)
    if isinstance(rows, Rows) and file_rows is not None:
        rows = _overlap(rows, file_rows) or rows
    if isinstance(rows, RowError):
        return [Held(Report(fault=rows.fault))]
    if not len(rows):
        return [Held(Report())]
    rows = rows.by_code()
    return [Held(Report(survey=survey_of(rows, is_balance)), None, replace(rows, origin=None))]


def _overlap(rows: Rows, file_rows: Integers) -> RowError | None:
    files = np.searchsorted(file_rows, rows.origins, "right")
    is_new = np.ones(len(rows), np.bool_)
    is_new[1:] = files[1:] != files[:-1]
    is_new[rows.offsets[:-1]] = True
    visits = np.flatnonzero(is_new)
    # With an order, a session may pass through files, but never come back to one.
    keys = rows.fragment_of(visits) * (len(file_rows) + 1)
    keys += 0 if rows.order is None else files[visits]
    again = np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
    return rows.clash(IN_TWO_FILES, visits[again[0]] - 1, visits[again[0]]) if len(again) else None
