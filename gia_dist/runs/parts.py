"""Reading every piece of the runs once, and keeping its rows where memory allows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import dask
import pyarrow as pa
from dask.delayed import Delayed

from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.runs.faults import Fault, RowError, quoted
from gia_dist.runs.formats.piece import Piece
from gia_dist.runs.ids import Codes
from gia_dist.runs.loading import Options, loaded
from gia_dist.runs.ordering import Kind
from gia_dist.runs.questions import tally_of
from gia_dist.runs.rows import Rows
from gia_dist.runs.survey import Survey, survey_of

MEMORY_SHARE = 0.2
COLUMN_BYTES = 8


@dataclass(frozen=True)
class Report:
    """A fault comes back as a value, so that the first in the file is the one that is shown."""

    piece: Piece | None = None  # With its true bounds. A shuffled part has none.
    fault: Fault | InputError | None = None
    survey: Survey | None = None  # None where there are no rows.
    kind: Kind | None = None
    counts: Counter[str] = field(default_factory=Counter)
    weights: dict[float, float] = field(default_factory=dict)
    weight_range: tuple[float, float] = (1.0, 1.0)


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
    piece: Piece | None
    data: Any = None  # A frame's partition.
    is_kept: bool = True
    held: Any = None  # A future of Held.
    report: Report = field(default_factory=Report)

    @property
    def survey(self) -> Survey:
        assert self.report.survey is not None
        return self.report.survey


def read_parts(engine: Engine, runs: Sequence[list[list[Part]]], options: Options) -> None:
    """Read each file of each run. A compressed file gains its parts as they are found."""
    files = [file for run in runs for file in run]
    room = MEMORY_SHARE * engine.memory
    all_fit = sum(_size(part) for file in files for part in file) <= room
    while unread := [part for file in files for part in file if part.held is None]:
        kept = sum(_size(part) for file in files for part in file if part.held is not None)
        for part in unread:
            part.is_kept = part.data is not None or (all_fit and kept <= room)
        # A pandas frame travels inside the graph, since scattered data would die with its worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            loads = [
                dask.delayed(partial(_load, part.piece, options, part.is_kept))(part.data)
                for part in unread
                if part.piece
            ]
            hold(engine, unread, loads)
        for file in files:
            file[:] = _checked(engine, file)


def hold(engine: Engine, parts: Sequence[Part], graphs: list[Delayed]) -> None:
    """Compute each part's Held, and fetch its report."""
    reports = [dask.delayed(_report_of)(graph) for graph in graphs]
    futures = engine.start([*graphs, *reports])
    outcomes = zip(parts, futures, engine.gather(futures[len(graphs) :]), strict=False)
    for part, future, report in outcomes:
        part.piece, part.held, part.report = report.piece, future, report


def on_rows(
    parts: Sequence[Part], functions: Sequence[Callable[[Rows], Any]], options: Options
) -> list[Delayed]:
    """Each function of its part's rows, which are read again unless they were kept."""
    graphs: list[Delayed] = []
    for part, function in zip(parts, functions, strict=True):
        if part.is_kept:
            graphs.append(dask.delayed(partial(_on_kept, function))(part.held))
            continue
        assert part.piece is not None
        before = parts[len(graphs) - 1] if graphs else None
        follows = before and before.piece and before.piece.file_number == part.piece.file_number
        after = graphs[-1] if follows and part.piece.is_streamed else None
        read = partial(_on_read, function, part.piece, options, part.survey.rows)
        graphs.append(dask.delayed(read)(after))
    return graphs


def located(engine: Engine, faults: Sequence[tuple[Piece, Fault]]) -> list[str]:
    """The file and the line of each fault."""
    places = engine.gather([engine.submit(partial(piece.place, fault)) for piece, fault in faults])
    return [f"{piece.name}, {place}" for (piece, _), place in zip(faults, places, strict=True)]


def fault_error(places: list[str], fault: Fault, several_files: bool = False) -> InputError:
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
    rows = part.report.survey.rows if part.report.survey else part.piece.rows
    return rows * COLUMN_BYTES * len(part.piece.columns)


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
        piece = part.piece.followed_by(planned.piece if planned else None)
        if piece is None:
            return
        part = planned if planned and piece is planned.piece else Part(piece)
    yield part
    yield from rest


def _load(piece: Piece, options: Options, keep: bool, data: Any) -> Held:
    try:
        piece, parse = piece.fetch(data)
        cells = parse()
        counts = Counter(empty=cells.empty_rows)
        if not cells.table.num_rows:
            return Held(Report(piece, counts=counts))
        found = loaded(cells, piece, options)
    except RowError as error:
        return Held(Report(piece, error.fault))
    except InputError as error:
        return Held(Report(piece, error))
    except pa.ArrowException as error:
        cause = quoted(error, 200)
        return Held(Report(piece, InputError(f"{piece.name} cannot be parsed: {cause}.")))
    counts.update(found.counts + tally_of(found.rows, piece.layout))
    survey = survey_of(found.rows, piece.layout.name == "thesis")
    report = Report(piece, None, survey, found.kind, counts, found.weights, found.weight_range)
    return Held(report, found.rows.codes, found.rows if keep else None)


def _report_of(held: Held) -> Report:
    return held.report


def _on_kept(function: Callable[[Rows], Any], held: Held) -> Any:
    assert held.rows is not None
    return function(held.rows)


def _on_read(
    function: Callable[[Rows], Any], piece: Piece, options: Options, count: int, after: Any
) -> Any:
    """`after` only makes the pieces of a compressed file run in their order."""
    changed = InputError(f"{piece.name} changed while it was read. Run again once it is complete.")
    cells = piece.fetch(None)[1]
    try:
        rows = loaded(cells(), piece, options).rows
    except (RowError, ValueError):
        raise changed from None
    if len(rows) != count:
        raise changed
    return function(rows)
