"""From a source to its layout and its pieces, having read only its first rows."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, combinations, islice
from typing import Any

import dask
import pyarrow as pa
from dask.delayed import Delayed

from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.runs.faults import RowError, no_rows_error, quote
from gia_dist.runs.formats.detection import open_reader
from gia_dist.runs.formats.frames import FrameReader, convert_frame
from gia_dist.runs.formats.piece import Chain, FileReader, SourcePiece, add_partitions
from gia_dist.runs.formats.pipes import Pipe, PipeReader
from gia_dist.runs.schema.columns import Header, NoAmountsError, match_columns
from gia_dist.runs.schema.first_rows import FIRST_ROWS, FirstRows
from gia_dist.runs.schema.inference import infer_layout
from gia_dist.runs.schema.layouts import Layout, normalise_name
from gia_dist.runs.schema.logged_choice import choose_logged, match_logged
from gia_dist.runs.schema.lookalikes import refuse_ledger
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.sources import File, Listing, is_path, list_files, redact
from gia_dist.settings.reading import ReadingSettings

# The client looks into so many files itself; the workers share out any more.
FEW_FILES = 8
FILES_A_TASK = 16
FIRST_COLUMNS = 64  # Of those with no role, so many are looked at.

FirstReader = Callable[[list[str]], Iterator[RawColumns]]
_STAKE_FILE = re.compile(r"(?i)(?:books|lookuptable)_(.+?)(?:_\d+)?\.")


@dataclass(frozen=True)
class ReadPlan:
    source: str  # As messages show it.
    fingerprint: str | None
    layout: Layout
    chains: list[Chain]
    first_rows: FirstRows
    data: list[Any] = field(default_factory=list)  # Of a frame: the partition of each chain.
    notes: list[str] = field(default_factory=list)
    pipe: PipeReader | None = None  # It gives the pieces that follow the chains.

    @property
    def sure_rows(self) -> int:
        """Of the pieces whose size is known, or nearly."""
        if self.data and isinstance(self.data[0], Delayed):
            return 0
        pieces = [piece for chain in self.chains for piece in chain if not piece.is_streamed]
        return sum(piece.rows * (1 + piece.likely_followers) for piece in pieces)

    @property
    def formats(self) -> list[str]:
        """Of each file."""
        return list({pieces[0].file_number: pieces[0].format for pieces in self.chains}.values())


def list_sources(sources: Sequence[Any]) -> list[Listing | None]:
    """The files of each source; None for a frame or a pipe."""
    listings = [list_files(source) if is_path(source) else None for source in sources]
    for (a, a_files), (b, b_files) in combinations(zip(sources, listings, strict=True), 2):
        if a_files and b_files:
            seen = {file.identity for file in a_files.files}
            if name := next((file.name for file in b_files.files if file.identity in seen), None):
                raise InputError(
                    f"The same file, {name}, was given for two runs. Give two different runs."
                )
        elif isinstance(a, Pipe) and isinstance(b, Pipe) and a.name == b.name:
            raise InputError(f"Only one of the runs can come from {a.name}.")
        elif a is b:
            raise InputError("The same frame was given for two runs. Give two different runs.")
    return listings


def plan_frame(engine: Engine, frame: Any, settings: ReadingSettings, block_rows: int) -> ReadPlan:
    reader = FrameReader(frame)

    def read_first(names: list[str]) -> Iterator[RawColumns]:
        convert = partial(convert_frame, names=names, rows=FIRST_ROWS)
        if not reader.is_lazy:
            yield convert(reader.select(names, FIRST_ROWS))
            return
        for partition in reader.select(names).to_delayed():
            yield from engine.gather(engine.start([dask.delayed(convert)(partition)]))

    _, layout, rows = settle_layout(reader.header, settings, read_first)
    pieces, data = reader.plan(layout, layout.fit_rows(block_rows))
    return ReadPlan(reader.header.source, None, layout, [[piece] for piece in pieces], rows, data)


def plan_pipe(pipe: Pipe, settings: ReadingSettings, block_rows: int) -> ReadPlan:
    reader = PipeReader(pipe, settings, block_rows)
    _, layout, rows = settle_layout(
        reader.header, settings, lambda names: iter([reader.read_first(names, FIRST_ROWS)])
    )
    # A table is read whole before anything else is done with it.
    is_table = layout.name == "table" or (layout.name == "stake" and "weight" in layout.columns)
    first = list(islice(reader.read_on(layout), None if is_table else 1))
    if not first:
        raise no_rows_error(pipe.name)
    chains, data = [[piece] for piece, _ in first], [text for _, text in first]
    return ReadPlan(pipe.name, None, layout, chains, rows, data, list(reader.notes), reader)


def plan_files(
    engine: Engine, source: Any, listing: Listing, settings: ReadingSettings, block_rows: int
) -> ReadPlan:
    files = listing.files
    readers: dict[int, FileReader | None] = {}

    def open_readers() -> Iterator[FileReader]:
        for number, file in enumerate(files):
            if number not in readers:
                readers[number] = open_reader(file, settings)
            if reader := readers[number]:
                yield reader

    def read_first(names: list[str]) -> Iterator[RawColumns]:
        keys = set(map(normalise_name, names))
        for reader in open_readers():
            own = [
                name for name in dict.fromkeys(reader.header.names) if normalise_name(name) in keys
            ]
            yield add_partitions(reader.read_first(own, FIRST_ROWS), reader.file)

    if (first := next(open_readers(), None)) is None:
        raise InputError(f"{redact(source)} is empty. Write or copy it again.")
    named, layout, rows = settle_layout(first.header, settings, read_first)
    if layout.name == "stake":
        _require_one_mode(files, source)
    plan = partial(_plan_file, first.header.source, named, layout, block_rows)
    found = [plan(number, reader) for number, reader in readers.items()]
    rest = list(enumerate(files))[len(readers) :]
    if len(files) <= FEW_FILES:
        found += _plan_each(plan, settings, rest)
    elif rest:
        size = min(FILES_A_TASK, -(-len(rest) // engine.threads))
        shares = [
            partial(_plan_each, plan, settings, rest[i : i + size])
            for i in range(0, len(rest), size)
        ]
        found += chain(*engine.gather(list(map(engine.submit, shares))))
    notes = [note for _, own in found for note in own]
    if len(notes) > 3:
        notes[2:] = [f"Lines above the table were skipped in {len(notes) - 2:,} more files."]
    chains = [pieces for own, _ in found for pieces in own]
    return ReadPlan(redact(source), listing.fingerprint, layout, chains, rows, notes=notes)


def settle_layout(
    header: Header, settings: ReadingSettings, read_first: FirstReader
) -> tuple[Layout, Layout, FirstRows]:
    """The layout by the names alone, the one that the first rows settle, and those rows.

    `read_first` gives the first rows of these columns from each part of the run in turn.
    """

    def gather(wanted: list[str]) -> FirstRows:
        others = [name for name in header.names if name][:FIRST_COLUMNS]
        parts: list[RawColumns] = []
        for part in read_first(list(dict.fromkeys([*wanted, *others])) or list(header.names[:1])):
            parts.append(part)
            sizes = [len(part.table) for part in parts]
            if sum(sizes) >= FIRST_ROWS or sum(map(bool, sizes)) >= FEW_FILES:
                break
        return FirstRows([part for part in parts if len(part.table)] or parts[:1])

    try:
        named = match_columns(header, settings)
    except NoAmountsError:
        refuse_ledger(header, gather([]), None)
        raise
    is_settled = named.name == "thesis" or (named.name == "stake" and header.is_named)
    rows = FirstRows([]) if is_settled else gather(named.fields)
    return named, choose_logged(header, infer_layout(header, named, rows), rows), rows


def map_pieces(
    engine: Engine, plan: ReadPlan, function: Callable[[RawColumns, Layout], Any]
) -> Iterator[Any]:
    """The function of each piece's columns, one piece after another and on a worker."""
    for index, planned in enumerate(plan.chains):
        data, rest = plan.data[index] if plan.data else None, iter(planned)
        piece: SourcePiece | None = next(rest)
        while piece is not None:
            task = dask.delayed(partial(_apply, function, piece))(data)
            [(piece, result)] = engine.gather(engine.start([task]))
            if isinstance(result, InputError):
                raise result
            yield result
            assert piece is not None
            piece = piece.next_piece(next(rest, None))


def _apply(function: Callable[..., Any], piece: SourcePiece, data: Any) -> tuple[SourcePiece, Any]:
    """An error comes back as a value, which a worker does not log."""
    try:
        piece, parse = piece.fetch(data)
        try:
            return piece, function(parse(), piece.layout)
        except RowError as error:
            fault = error.fault
            return piece, InputError(
                f"{piece.name}, {piece.holding(data).locate(fault)}: {fault.problem}"
            )
    except InputError as error:
        return piece, error
    except pa.ArrowException as error:
        return piece, InputError(f"{piece.name} cannot be parsed: {quote(error, 200)}.")


def _plan_each(
    plan: Callable[..., Any], settings: ReadingSettings, files: list[tuple[int, File]]
) -> list[tuple[list[Chain], tuple[str, ...]]]:
    return [plan(number, open_reader(file, settings)) for number, file in files]


def _plan_file(
    first: str,
    named: Layout,
    layout: Layout,
    block_rows: int,
    number: int,
    reader: FileReader | None,
) -> tuple[list[Chain], tuple[str, ...]]:
    """The file's pieces and notes. It may spell the names of the run's columns in its own way."""
    if reader is None:
        return [], ()
    own = match_columns(reader.header, layout.settings)

    def list_keys(found: Layout) -> dict[str, str]:
        # A column that the first rows showed to be of no use need not be in every file.
        unused = named.columns.keys() - layout.columns.keys()
        return {r: normalise_name(name) for r, name in found.columns.items() if r not in unused}

    if own.name != named.name or list_keys(own) != list_keys(named):
        a, b = (", ".join(map(quote, found.fields)) for found in (named, own))
        raise InputError(
            f"The files of one run must have the same columns, but {first} has {a} and "
            f"{reader.file.name} has {b}. Narrow the run with a glob, such as 'run/*.csv'."
        )
    columns = {role: own.columns[role] for role in layout.columns}
    logged = match_logged(reader.header, layout)
    layout = replace(layout, columns=columns, sums=own.sums, logged=logged)
    chains = reader.plan(layout, layout.fit_rows(block_rows))
    return [[replace(p, file_number=number) for p in pieces] for pieces in chains], reader.notes


def _require_one_mode(files: list[File], source: Any) -> None:
    names = [_STAKE_FILE.match(posixpath.basename(file.path)) for file in files]
    if len(modes := sorted({match[1] for match in names if match})) > 1:
        raise InputError(
            f"{redact(source)} holds several of a Stake game's modes, such as {quote(modes[0])} "
            f"and {quote(modes[1])}, each with a cost of its own. Give the publish folder that has "
            "their index.json; or one mode's file, with its cost as --stake."
        )
