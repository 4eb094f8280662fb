"""Sorting a run by session and order, where its rows really are interleaved."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed

from gia_dist.arrays import Integers, offsets_of
from gia_dist.engine import Engine
from gia_dist.runs.faults import RowError, RowFault
from gia_dist.runs.formats.piece import SourcePiece
from gia_dist.runs.partition.boundaries import PieceStatistics, measure_piece
from gia_dist.runs.partition.bundles import (
    Bundle,
    LoadedPiece,
    PieceReport,
    fault_error,
    list_reports,
    load_piece,
)
from gia_dist.runs.partition.exchange import Split, exchange
from gia_dist.runs.plans import ReadPlan
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.rows import Rows
from gia_dist.runs.sources.files import changed_error

IN_TWO_FILES = "is in two files, and does not carry on from one to the other"
COLUMN_BYTES = 8

Mark = tuple[int, int]


def shuffle(
    engine: Engine, plan: ReadPlan, bundles: Iterable[Bundle], block_rows: int, room: int
) -> tuple[Iterator[Bundle], Counter[str]]:
    """The same rows in ranges of (session, order), so that one long session is shared out too.

    The counts are those of the pieces as they were read.
    """
    layout, counts = plan.layout, Counter[str]()
    pieces: list[SourcePiece] = []
    statistics: list[PieceStatistics] = []
    getters: list[tuple[Callable[[Any], Rows], Any]] = []
    kind = None
    for bundle in bundles:
        room -= bundle.rows * COLUMN_BYTES * len(layout.fields)
        for slot, report in bundle.reports.items():
            counts.update(report.counts)
            if report.statistics and (piece := report.piece):
                pieces.append(piece)
                statistics.append(report.statistics)
                kind = report.kind
                # A stream could be read again only from its start.
                if room >= 0 or plan.data or piece.is_streamed:
                    getters.append((partial(_take_rows, slot), bundle.future))
                else:
                    getters.append((partial(_read_again, piece), None))
    first_rows = offsets_of(np.array([own.rows for own in statistics]))[:-1]
    file_rows = first_rows[np.unique([own.file_number for own in pieces], return_index=True)[1]]
    # Round numbers settle the question themselves: they either repeat or they do not.
    is_open = layout.has_several_bets or (kind != "round numbers" and "session" in layout.columns)
    doubts_ids = is_open and len(file_rows) > 1 and layout.settings.ids is None

    def split_each(split: Split) -> list[Delayed]:
        return [
            dask.delayed(partial(_split_piece, split, int(row), getter))(source)
            for row, (getter, source) in zip(first_rows, getters, strict=True)
        ]

    bounds = _choose_bounds(statistics, first_rows, kind is not None, block_rows)
    finish = dask.delayed(partial(_finish, layout, file_rows if doubts_ids else None))
    graphs = [finish(*shares) for shares in exchange(split_each, bounds, _split, _merge)]
    futures = engine.start([*graphs, *map(dask.delayed(list_reports), graphs)])
    reports = [own for (own,) in engine.gather(futures[len(graphs) :])]
    for report in reports:
        if isinstance(fault := report.fault, RowFault):
            places = np.searchsorted(first_rows, fault.rows, "right") - 1
            rows = [
                (pieces[place], replace(fault, rows=(row - int(first_rows[place]),)))
                for place, row in zip(places, fault.rows, strict=True)
            ]
            raise fault_error(engine, rows, fault)
    found = [Bundle(future, {0: own}) for future, own in zip(futures, reports, strict=False)]
    return (found.pop(0) for _ in reports), counts


def _take_rows(slot: int, loaded: list[LoadedPiece]) -> Rows:
    rows = loaded[slot].rows
    assert rows is not None
    return rows


def _read_again(piece: SourcePiece, _: None) -> Rows:
    if (rows := load_piece(piece, None).rows) is None:
        raise changed_error(piece.name)
    return rows


def _choose_bounds(
    pieces: list[PieceStatistics], first_rows: Integers, has_order: bool, block_rows: int
) -> list[Mark]:
    marks = sorted(
        ((code, place if has_order else place + int(row)), piece.rows / len(piece.marks))
        for piece, row in zip(pieces, first_rows, strict=True)
        for code, place in piece.marks
    )
    below = np.cumsum([rows for _, rows in marks])
    ranges = int(np.ceil(below[-1] / block_rows))
    chosen = np.searchsorted(below, below[-1] * np.arange(1, ranges) / ranges)
    return sorted({marks[index][0] for index in chosen})


def _split_piece(
    split: Split, first_row: int, get_rows: Callable[[Any], Rows], source: Any
) -> list[Rows]:
    rows = get_rows(source)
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


def _merge(*shares: Rows | RowError) -> Rows | RowError:
    """A fault is passed on as a value, to be given its lines by the client."""
    whole = [share for share in shares if isinstance(share, Rows)]
    if len(whole) < len(shares):
        return next(share for share in shares if isinstance(share, RowError))
    try:
        return Rows.concat(whole).sort()
    except RowError as error:
        return RowError(error.fault)


def _finish(
    layout: Layout, file_rows: Integers | None, *shares: Rows | RowError
) -> list[LoadedPiece]:
    rows = _merge(*shares)
    if isinstance(rows, Rows) and file_rows is not None:
        rows = _find_overlap(rows, file_rows) or rows
    if isinstance(rows, RowError):
        return [LoadedPiece(PieceReport(fault=rows.fault))]
    if not len(rows):
        return [LoadedPiece(PieceReport())]
    rows = replace(rows.by_code(), origin=None)
    return [LoadedPiece(PieceReport(statistics=measure_piece(rows, layout)), rows)]


def _find_overlap(rows: Rows, file_rows: Integers) -> RowError | None:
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
