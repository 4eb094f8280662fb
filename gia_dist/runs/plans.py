"""From a source to its pieces, before any of them is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations
from typing import Any

from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.runs.faults import quote
from gia_dist.runs.formats.detection import plan_file
from gia_dist.runs.formats.frames import plan_frame
from gia_dist.runs.formats.piece import SourcePiece
from gia_dist.runs.partition.parts import BUNDLE, Part
from gia_dist.runs.schema.layouts import Layout, normalise_name
from gia_dist.runs.sources import Listing, is_path, list_files, redact
from gia_dist.settings import Settings

# The client looks into so many files itself; the workers share out any more.
FEW_FILES = 8


@dataclass(frozen=True)
class ReadPlan:
    source: str
    fingerprint: str | None
    files: list[list[Part]]
    heads: list[SourcePiece]  # The first piece of each file.
    notes: list[str]

    @property
    def layout(self) -> Layout:
        return self.heads[0].layout


def plan_runs(engine: Engine, sources: Sequence[Any], settings: Settings) -> list[ReadPlan]:
    listings = [list_files(source) if is_path(source) else None for source in sources]
    for (a, a_files), (b, b_files) in combinations(zip(sources, listings, strict=True), 2):
        if a_files and b_files:
            _require_other_files(a_files, b_files)
        elif a is b:
            raise InputError("The same frame was given for two runs. Give two different runs.")
    plans = [
        _of_files(engine, source, files, settings) if files else _of_frame(source, settings)
        for source, files in zip(sources, listings, strict=True)
    ]
    for a, b in combinations(plans, 2):
        if (a.layout.name == "thesis") != (b.layout.name == "thesis"):
            raise InputError(
                f"{a.source} is in the {a.layout.name} layout and {b.source} in the "
                f"{b.layout.name} layout, which cannot be compared: the thesis layout has only a "
                "rounded balance for every ten spins. Write both runs in one layout."
            )
    return plans


def _require_other_files(a: Listing, b: Listing) -> None:
    seen = {file.identity for file in a.files}
    for file in b.files:
        if file.identity in seen:
            raise InputError(
                f"The same file, {file.name}, was given for two runs. Give two different runs."
            )


def _of_frame(frame: Any, settings: Settings) -> ReadPlan:
    pieces, data = plan_frame(frame, settings)
    parts = [Part(piece, partition) for piece, partition in zip(pieces, data, strict=True)]
    return ReadPlan(pieces[0].name, None, [parts], pieces[:1], [])


def _of_files(engine: Engine, source: Any, found: Listing, settings: Settings) -> ReadPlan:
    # The other settings may hold a frame or an estimator, which no task should carry.
    names = ("layout", "column", "by", "block_spins")
    reading = Settings(**{name: getattr(settings, name) for name in names})
    looks = [partial(plan_file, file, index, reading) for index, file in enumerate(found.files)]
    if len(looks) <= FEW_FILES:
        files = [look() for look in looks]
    else:
        size = min(BUNDLE, -(-len(looks) // engine.threads))
        shares = [partial(_each, looks[i : i + size]) for i in range(0, len(looks), size)]
        files = list(chain(*engine.gather(list(map(engine.submit, shares)))))
    heads = [pieces[0] for pieces in files]
    for head in heads[1:]:
        _require_alike(heads[0], head)
    notes = [note for head in heads for note in head.notes]
    if len(notes) > 3:
        notes[2:] = [f"Lines above the table were skipped in {len(notes) - 2:,} more files."]
    if found.ignored:
        others = f", and {len(found.ignored) - 1:,} more" if len(found.ignored) > 1 else ""
        notes.append(f"Did not read {quote(found.ignored[0])}{others}.")
    parts = [[Part(piece) for piece in pieces] for pieces in files]
    return ReadPlan(redact(source), found.fingerprint, parts, heads, notes)


def _each(looks: Sequence[Callable[[], list[SourcePiece]]]) -> list[list[SourcePiece]]:
    return [look() for look in looks]


def _require_alike(a: SourcePiece, b: SourcePiece) -> None:
    def columns(piece: SourcePiece) -> dict[str, str]:
        return {role: normalise_name(name) for role, name in piece.layout.columns.items()}

    def listed(piece: SourcePiece) -> str:
        return f"{piece.name} has {', '.join(map(quote, piece.columns))}"

    if a.layout.name != b.layout.name or columns(a) != columns(b):
        raise InputError(
            f"The files of one run must have the same columns, but {listed(a)} and {listed(b)}. "
            "Narrow the run with a glob, such as 'run/*.csv'."
        )
