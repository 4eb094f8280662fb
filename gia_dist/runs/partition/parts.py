"""Reading every piece of the runs once, and keeping its rows where memory allows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import call
from typing import Any

import dask
import pyarrow as pa
from dask.delayed import Delayed

from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.runs.faults import RowError, RowFault, quote
from gia_dist.runs.formats.piece import SourcePiece, batch_sizes
from gia_dist.runs.partition.survey import Survey, survey_of
from gia_dist.runs.schema.ids import Codes
from gia_dist.runs.schema.loading import load_rows
from gia_dist.runs.schema.ordering import Kind
from gia_dist.runs.schema.rows import Rows
from gia_dist.runs.sources.files import changed_error

MEMORY_SHARE = 0.2
COLUMN_BYTES = 8
# A task costs more than a small file does, so one task takes up to so many.
BUNDLE = 16
TASKS_A_THREAD = 64


@dataclass(frozen=True)
class Report:
    """A fault comes back as a value, so that the first in the file is the one that is shown."""

    piece: SourcePiece | None = None  # With its true bounds. A shuffled part has none.
    fault: RowFault | InputError | None = None
    survey: Survey | None = None  # None where there are no rows.
    kind: Kind | None = None
    counts: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Held:
    """What stays on the worker."""

    report: Report
    codes: Codes | None = None
    rows: Rows | None = None

    def __sizeof__(self) -> int:
        return self.rows.__sizeof__() if self.rows else getattr(self.codes, "nbytes", 0)


@dataclass
class Part:
    piece: SourcePiece | None
    data: Any = None  # A frame's partition.
    is_kept: bool = True
    held: Any = None  # A future of the Helds of its bundle,
    slot: int = 0  # and which of them is its own.
    report: Report = field(default_factory=Report)

    @property
    def rows(self) -> int:
        """An estimate, until it is read."""
        known = self.report.survey or self.piece
        return known.rows if known else 0

    @property
    def survey(self) -> Survey:
        assert self.report.survey is not None
        return self.report.survey


def read_parts(engine: Engine, runs: Sequence[list[list[Part]]], block_rows: int) -> None:
    """Read each file of each run. A compressed file gains its parts as they are found."""
    files = [file for run in runs for file in run]
    room = MEMORY_SHARE * engine.memory
    all_fit = sum(_size(part) for file in files for part in file) <= room
    while unread := [part for file in files for part in file if part.held is None]:
        kept = sum(_size(part) for file in files for part in file if part.held is not None)
        for part in unread:
            part.is_kept = part.data is not None or (all_fit and kept <= room)
        bundles = bundled(unread, _task_rows(unread, engine.threads, block_rows))
        # A pandas frame travels inside the graph, since scattered data would die with its worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            hold(engine, bundles, [_loading(bundle) for bundle in bundles])
        for file in files:
            file[:] = _checked(engine, file)


def _task_rows(parts: list[Part], threads: int, block_rows: int) -> float:
    """Rows that are not kept take no memory, so their tasks may be as few as the threads allow."""
    passing = 0 if any(part.is_kept for part in parts) else sum(part.rows for part in parts)
    return max(block_rows / 2, passing / (threads * TASKS_A_THREAD))


def bundled(parts: list[Part], rows: float) -> list[list[Part]]:
    """The parts that share a task of about so many rows. One of unknown size has its own."""
    sizes = [max(part.rows or 2 * rows, rows / BUNDLE) for part in parts]
    return [parts[run.start : run.stop] for run in batch_sizes(sizes, rows)]


def hold(engine: Engine, bundles: Sequence[list[Part]], graphs: list[Delayed]) -> None:
    """Compute each bundle's Helds, and fetch their reports."""
    futures = engine.start([*graphs, *map(dask.delayed(_reports_of), graphs)])
    outcomes = zip(bundles, futures, engine.gather(futures[len(graphs) :]), strict=False)
    for bundle, future, reports in outcomes:
        for slot, (part, report) in enumerate(zip(bundle, reports, strict=True)):
            part.piece, part.held, part.slot, part.report = report.piece, future, slot, report


def on_rows(
    bundles: Sequence[list[Part]], functions: Sequence[Callable[..., Any]]
) -> list[Delayed]:
    """Each function of its bundle's rows, part by part. Those not kept are read again."""
    graphs: list[Delayed] = []
    for index, (bundle, function) in enumerate(zip(bundles, functions, strict=True)):
        before, first = bundles[index - 1][-1].piece, bundle[0].piece
        follows = index and before and first and before.file_number == first.file_number
        after = graphs[-1] if follows and first and first.is_streamed else None
        getters = [_getter(part) for part in bundle]
        inputs = [part.held if part.is_kept else after for part in bundle]
        graphs.append(dask.delayed(partial(_on_each, function, getters))(*inputs))
    return graphs


def located(engine: Engine, faults: Sequence[tuple[SourcePiece, RowFault]]) -> list[str]:
    """The file and the line of each fault."""
    places = engine.gather([engine.submit(partial(piece.locate, fault)) for piece, fault in faults])
    return [f"{piece.name}, {place}" for (piece, _), place in zip(faults, places, strict=True)]


def fault_error(places: list[str], fault: RowFault, several_files: bool = False) -> InputError:
    if len(places) == 1:
        return InputError(f"{places[0]}: {fault.problem}")
    who = "the run" if fault.session is None else f"session {fault.session[:80]!r}"
    mend = (
        "Add --ids per-file if each file has sessions of its own, or --ids global if an id is "
        "one session in every file and no round repeats."
        if several_files
        else "Remove the repeat, or name the columns that tell these rows apart with --column "
        "session=NAME and --column round=NAME (round=none keeps the rows' own order)."
    )
    return InputError(f"{' and '.join(places)}: {who} {fault.problem}. {mend}")


def _size(part: Part) -> int:
    assert part.piece is not None
    return part.rows * COLUMN_BYTES * len(part.piece.layout.fields)


def _checked(engine: Engine, file: list[Part]) -> Iterator[Part]:
    """The file's parts, with any that must be read (again) next. It raises the first fault."""
    rest = iter(file)
    part = next(rest)
    while part.held is not None:
        assert part.piece is not None
        if isinstance(fault := part.report.fault, InputError):
            raise fault
        if fault:
            each = [replace(fault, rows=(row,)) for row in fault.rows] or [fault]
            raise fault_error(located(engine, [(part.piece, one) for one in each]), fault)
        yield part
        planned = next(rest, None)
        piece = part.piece.next_piece(planned.piece if planned else None)
        if piece is None:
            return
        part = planned if planned and piece is planned.piece else Part(piece)
    yield part
    yield from rest


def _loading(bundle: list[Part]) -> Delayed:
    loads = [partial(_load, part.piece, part.is_kept) for part in bundle if part.piece]
    return dask.delayed(partial(_load_each, loads))(*(part.data for part in bundle))


def _load_each(loads: Sequence[Callable[[Any], Held]], *data: Any) -> list[Held]:
    return list(map(call, loads, data))


def _load(piece: SourcePiece, keep: bool, data: Any) -> Held:
    try:
        piece, parse = piece.fetch(data)
        cells = parse()
        counts = Counter(empty=cells.empty_rows)
        if not cells.table.num_rows:
            return Held(Report(piece, counts=counts))
        found = load_rows(cells, piece.layout, piece.name, piece.file_number)
    except RowError as error:
        return Held(Report(piece, error.fault))
    except InputError as error:
        return Held(Report(piece, error))
    except pa.ArrowException as error:
        cause = quote(error, 200)
        return Held(Report(piece, InputError(f"{piece.name} cannot be parsed: {cause}.")))
    counts.update(found.counts)
    survey = survey_of(found.rows, piece.layout.name == "thesis")
    report = Report(piece, None, survey, found.kind, counts)
    return Held(report, found.rows.codes, found.rows if keep else None)


def _reports_of(helds: list[Held]) -> list[Report]:
    return [held.report for held in helds]


def _getter(part: Part) -> Callable[[Any], Rows]:
    if part.is_kept:
        return partial(_kept, part.slot)
    assert part.piece is not None
    return partial(_read_again, part.piece, part.rows)


def _on_each(function: Callable[..., Any], getters: list[Callable], *inputs: Any) -> Any:
    return function(*map(call, getters, inputs))


def _kept(slot: int, helds: list[Held]) -> Rows:
    rows = helds[slot].rows
    assert rows is not None
    return rows


def _read_again(piece: SourcePiece, count: int, after: Any) -> Rows:
    """`after` only makes the pieces of a compressed file run in their order."""
    changed = changed_error(piece.name)
    cells = piece.fetch(None)[1]
    try:
        rows = load_rows(cells(), piece.layout, piece.name, piece.file_number).rows
    except (RowError, ValueError):
        raise changed from None
    if len(rows) != count:
        raise changed
    return rows
