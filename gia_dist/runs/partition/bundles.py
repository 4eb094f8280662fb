"""Loading a run's pieces in their order, a few tasks ahead of whatever uses them."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pyarrow as pa
from dask.delayed import Delayed

from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.runs.faults import RowError, RowFault, quote
from gia_dist.runs.formats.piece import SourcePiece
from gia_dist.runs.partition.boundaries import PieceStatistics, measure_piece
from gia_dist.runs.plans import ReadPlan
from gia_dist.runs.schema.loading import load_rows
from gia_dist.runs.schema.ordering import Kind
from gia_dist.runs.schema.rows import Rows

# A task costs more than a small file does, so one task takes up to so many.
MOST_PIECES = 16


@dataclass(frozen=True)
class PieceReport:
    """A fault comes back as a value, so that the first in the run is the one that is shown."""

    piece: SourcePiece | None = None  # With its true bounds. None past a file's end, or shuffled.
    fault: RowFault | InputError | None = None
    statistics: PieceStatistics | None = None  # None where there are no rows.
    kind: Kind | None = None
    counts: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class LoadedPiece:
    report: PieceReport
    rows: Rows | None = None

    def __sizeof__(self) -> int:
        return self.rows.__sizeof__() if self.rows else 0


@dataclass(frozen=True)
class Bundle:
    """Consecutive pieces that one task loaded."""

    future: Any  # Of a list of `LoadedPiece`.
    reports: dict[int, PieceReport]  # By their places in that list.

    @property
    def filled(self) -> dict[int, PieceStatistics]:
        return {slot: own.statistics for slot, own in self.reports.items() if own.statistics}

    @property
    def rows(self) -> int:
        return sum(own.rows for own in self.filled.values())


@dataclass(frozen=True)
class _Item:
    piece: SourcePiece | None  # None: whatever follows in the same file, if anything does.
    data: Any = None
    follows: bool = False  # It is of the same file as the item before.


@dataclass
class _Task:
    items: list[_Item]
    loaded: Any
    reports: Any
    is_chained: bool  # It was told where the piece before it ended.
    taken: int = 0


def load_bundles(engine: Engine, plan: ReadPlan, task_rows: int, ahead: int) -> Iterator[Bundle]:
    """It raises the first fault."""
    planned = _group(_list_items(engine, plan), task_rows)
    tasks: deque[_Task] = deque()
    latest: Any = None  # The reports of the task that was planned last.
    last = PieceReport()
    while True:
        while len(tasks) < ahead and (items := next(planned, None)):
            first = items[0]
            is_chained = first.follows and (first.piece is None or first.piece.is_streamed)
            tasks.append(_start(engine, items, latest if is_chained else None))
            latest = tasks[-1].reports
        item = tasks[0].items[tasks[0].taken] if tasks else _Item(None)
        if not item.follows and _goes_on(last):
            tasks.appendleft(_start(engine, [_Item(None, follows=True)], [last]))
        elif not tasks:
            return
        task = tasks[0]
        [reports] = engine.gather([task.reports])
        is_guess = task.items[task.taken].follows and not task.is_chained
        if is_guess and _after(last, reports[0].piece) is not reports[0].piece:
            # It began at a line break that has turned out to lie within quotes.
            task = tasks[0] = _start(engine, task.items, [last])
            [reports] = engine.gather([task.reports])
        taken: dict[int, PieceReport] = {}
        for slot in range(task.taken, len(reports)):
            if taken and not task.items[slot].follows and _goes_on(last):
                break
            taken[slot] = last = _require_sound(engine, reports[slot])
        task.taken += len(taken)
        if task.taken == len(reports):
            tasks.popleft()
        yield Bundle(task.loaded, taken)


def _after(last: PieceReport, planned: SourcePiece | None) -> SourcePiece | None:
    return last.piece.next_piece(planned) if last.piece and not last.fault else None


def _goes_on(last: PieceReport) -> bool:
    return _after(last, None) is not None


def _list_items(engine: Engine, plan: ReadPlan) -> Iterator[_Item]:
    data = plan.data or [None] * len(plan.chains)
    if isinstance(data[0], Delayed):
        data = engine.start(data)  # Together, since a frame's partitions may share work.
    for chain, own in zip(plan.chains, data, strict=True):
        yield from (_Item(piece, own, follows=bool(index)) for index, piece in enumerate(chain))
        yield from [_Item(None, follows=True)] * chain[-1].likely_followers
    for piece, text in plan.pipe.read_on(plan.layout) if plan.pipe else ():
        # In a task's arguments, the text would stay with the scheduler until the job ends.
        yield _Item(piece, engine.scatter(text))


def _group(items: Iterator[_Item], task_rows: int) -> Iterator[list[_Item]]:
    group: list[_Item] = []
    rows = size = 0
    for item in items:
        size = item.piece.rows if item.piece else size
        if group and (rows + size / 2 > task_rows or len(group) == MOST_PIECES):
            yield group
            group, rows = [], 0
        group.append(item)
        rows += size
    yield group


def _start(engine: Engine, items: list[_Item], before: Any) -> _Task:
    load = partial(_load_each, [replace(item, data=None) for item in items])
    if isinstance(before, list):
        load, arguments = partial(load, before), []
    else:
        arguments = [before]
    loaded = engine.submit(load, *arguments, *(item.data for item in items))
    return _Task(items, loaded, engine.submit(list_reports, loaded), before is not None)


def _load_each(
    items: list[_Item], before: list[PieceReport] | None, *data: Any
) -> list[LoadedPiece]:
    loaded, last = [], before[-1] if before else None
    for item, own in zip(items, data, strict=True):
        piece = _after(last, item.piece) if last and item.follows else item.piece
        loaded.append(load_piece(piece, own) if piece else LoadedPiece(PieceReport()))
        last = loaded[-1].report
    return loaded


def load_piece(piece: SourcePiece, data: Any) -> LoadedPiece:
    try:
        piece, parse = piece.fetch(data)
        cells = parse()
        counts = Counter(empty=cells.empty_rows)
        if not cells.table.num_rows:
            return LoadedPiece(PieceReport(piece, counts=counts))
        found = load_rows(cells, piece.layout, piece.name, piece.file_number)
    except RowError as error:
        return LoadedPiece(PieceReport(piece.holding(data), error.fault))
    except InputError as error:
        return LoadedPiece(PieceReport(piece, error))
    except pa.ArrowException as error:
        fault = InputError(f"{piece.name} cannot be parsed: {quote(error, 200)}.")
        return LoadedPiece(PieceReport(piece, fault))
    counts.update(found.counts)
    statistics = measure_piece(found.rows, piece.layout)
    return LoadedPiece(PieceReport(piece, None, statistics, found.kind, counts), found.rows)


def list_reports(loaded: list[LoadedPiece]) -> list[PieceReport]:
    return [own.report for own in loaded]


def _require_sound(engine: Engine, report: PieceReport) -> PieceReport:
    if isinstance(fault := report.fault, InputError):
        raise fault
    if fault and report.piece:
        each = [replace(fault, rows=(row,)) for row in fault.rows] or [fault]
        raise fault_error(engine, [(report.piece, one) for one in each], fault)
    return report


def fault_error(
    engine: Engine, rows: Sequence[tuple[SourcePiece, RowFault]], fault: RowFault
) -> InputError:
    """It names the file and the line of each of the fault's rows."""
    lines = engine.gather([engine.submit(partial(piece.locate, own)) for piece, own in rows])
    places = [f"{piece.name}, {line}" for (piece, _), line in zip(rows, lines, strict=True)]
    if len(places) == 1:
        return InputError(f"{places[0]}: {fault.problem}")
    who = "the run" if fault.session is None else f"session {fault.session[:80]!r}"
    mend = (
        "Add --ids per-file if each file has sessions of its own, or --ids global if an id is "
        "one session in every file and no round repeats."
        if len({piece.file_number for piece, _ in rows}) > 1
        else "Remove the repeat, or name the columns that tell these rows apart with --column "
        "session=NAME and --column round=NAME (round=none keeps the rows' own order). If they are "
        "several bets of one round, name the kind of bet with --by."
    )
    return InputError(f"{' and '.join(places)}: {who} {fault.problem}. {mend}")
