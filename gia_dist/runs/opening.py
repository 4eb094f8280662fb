"""Opening runs: one pass over their rows, after which their blocks can be asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import dask

from gia_dist.engine import Engine
from gia_dist.errors import InputError, SettingError
from gia_dist.runs.block import THESIS_STEP_SPINS
from gia_dist.runs.date_order import settle_date_order
from gia_dist.runs.description import describe_run
from gia_dist.runs.faults import name_run, no_rows_error, quote
from gia_dist.runs.partition.arranging import in_order
from gia_dist.runs.partition.balances import difference_parts
from gia_dist.runs.partition.parts import Part, read_parts
from gia_dist.runs.partition.seams import blocks_of
from gia_dist.runs.partition.sessions import Sessions, linked
from gia_dist.runs.partition.stretches import Cutting, cutting_for
from gia_dist.runs.plans import ReadPlan, list_sources, plan_files, plan_frame
from gia_dist.runs.run import Run
from gia_dist.runs.schema.ordering import Kind
from gia_dist.runs.schema.validation import StepCounts, confirm_reading, confirm_steps
from gia_dist.runs.sources import Listing, is_path, redact, require_unchanged
from gia_dist.runs.tables import read_publish_folder, read_table
from gia_dist.settings import Settings
from gia_dist.settings.reading import SIDED, ReadingSettings, Side


@dataclass(frozen=True)
class _Surveyed:
    plan: ReadPlan
    kind: Kind | None
    parts: list[Part]  # In order.
    sessions: Sessions
    counts: Counter[str]
    notes: list[str]

    @property
    def has_sessions(self) -> bool:
        return "session" in self.plan.layout.columns

    @property
    def step_spins(self) -> int:
        return THESIS_STEP_SPINS if self.plan.layout.scale.is_balance else 1


def open_runs(engine: Engine, sources: Sequence[Any], settings: Settings) -> list[Run]:
    """Check and count the runs together, so that they are cut alike and can be compared.

    They are one run; or a baseline, a candidate and perhaps a control.
    """
    sides, block_rows = _list_sides(len(sources), settings), settings.block_spins
    opened = [
        plan_run(engine, source, listing, settings.for_side(side), block_rows, side)
        for source, listing, side in zip(sources, list_sources(sources), sides, strict=True)
    ]
    _require_comparable(opened, sides)
    plans = {index: plan for index, plan in enumerate(opened) if isinstance(plan, ReadPlan)}
    files = {index: _list_parts(plan) for index, plan in plans.items()}
    read_parts(engine, list(files.values()), block_rows)
    runs = {}
    for index, plan in plans.items():
        with name_run(plan.source, sides[index]):
            runs[index] = _survey(engine, plan, files.pop(index), block_rows)
    if samples := list(runs.values()):
        by_round = all(not run.has_sessions and run.kind == "round numbers" for run in samples)
        cutting = cutting_for([run.sessions for run in samples], samples[0].step_spins, by_round)
    result = [
        run if isinstance(run, Run) else _cut_run(engine, runs[index], cutting, block_rows)
        for index, run in enumerate(opened)
    ]
    for source, run in zip(sources, result, strict=True):
        require_unchanged(source, run.reading.fingerprint)
    return result


def plan_run(
    engine: Engine,
    source: Any,
    listing: Listing | None,
    settings: ReadingSettings,
    block_rows: int,
    side: Side | None = None,
) -> ReadPlan | Run:
    """The plan of a run of spins. A table is read at once, and comes back as a run."""
    with name_run(redact(source) if is_path(source) else "a frame", side):
        if listing is None:
            plan = plan_frame(engine, source, settings, block_rows)
        elif listing.modes:
            return read_publish_folder(engine, source, listing, settings, block_rows)
        else:
            plan = plan_files(engine, source, listing, settings, block_rows)
        return read_table(engine, plan) or settle_date_order(engine, plan)


def _list_sides(count: int, settings: Settings) -> Sequence[Side | None]:
    if count > 1:
        return ["candidate" if index == 1 else "baseline" for index in range(count)]
    for name in SIDED:
        for side in ("baseline", "candidate"):
            if getattr(settings, f"{side}_{name}") is not None:
                raise SettingError(f"--{side}-{name} is for one of two runs. Here, use --{name}.")
    return [None]


def _require_comparable(runs: list[ReadPlan | Run], sides: Sequence[Side | None]) -> None:
    facts = [
        (run.reading.source, run.reading.layout, run.in_stakes, side)
        if isinstance(run, Run)
        else (run.source, run.layout.name, run.layout.scale.in_stakes, side)
        for run, side in zip(runs, sides, strict=True)
    ]
    for a, b in combinations(facts, 2):
        if (a[1] == "thesis") != (b[1] == "thesis"):
            raise InputError(
                f"{a[0]} is in the {a[1]} layout and {b[0]} in the {b[1]} layout, which cannot be "
                "compared: the thesis layout has only a rounded balance for every ten spins. "
                "Write both runs in one layout."
            )
        if a[2] != b[2]:
            known, unknown = (a, b) if a[2] else (b, a)
            raise InputError(
                f"{known[0]} is read in stakes, but the stake of {unknown[0]} is unknown, so they "
                f"cannot be compared. Give it with --{unknown[3]}-stake X."
            )


def _list_parts(plan: ReadPlan) -> list[list[Part]]:
    data = plan.data or [None] * len(plan.chains)
    return [[Part(p, own) for p in chain] for chain, own in zip(plan.chains, data, strict=True)]


def _survey(engine: Engine, plan: ReadPlan, files: list[list[Part]], block_rows: int) -> _Surveyed:
    layout, parts = plan.layout, [part for file in files for part in file]
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.report.counts)
    parts = [part for part in parts if part.report.survey]
    if not parts:
        raise no_rows_error(plan.source)
    if len(kinds := {str(part.report.kind) for part in parts}) > 1:
        raise InputError(
            f"{plan.source} mixes {' and '.join(sorted(kinds))} in column "
            f"{quote(layout.columns['round'])}. Write it in one way."
        )
    kind, parts = parts[0].report.kind, in_order(engine, parts, block_rows)
    confirm_reading(layout, counts)
    if layout.amount == "balance":
        parts, more = difference_parts(engine, parts, layout)
        counts.update(more)
    sessions = linked([part.survey for part in parts], layout.scale.is_balance)
    steps = StepCounts(sessions.rows, sessions.steps, sessions.stranded)
    return _Surveyed(plan, kind, parts, sessions, counts, confirm_steps(layout, counts, steps))


def _cut_run(engine: Engine, run: _Surveyed, cutting: Cutting, block_rows: int) -> Run:
    layout = run.plan.layout
    blocks, units = blocks_of(run.parts, run.sessions, layout.scale, cutting, block_rows)
    if all(part.is_kept for part in run.parts):
        blocks = [dask.delayed(future) for future in engine.start(blocks)]
    sessions = run.sessions.count
    form = ""
    if units > sessions:
        what = "long sessions" if run.has_sessions else "no sessions, so"
        form = f"{what} cut into stretches of {cutting.stretch * run.step_spins:,} spins"
    return Run(
        reading=describe_run(run.plan, run.counts, form, run.notes),
        blocks=blocks,
        steps=run.sessions.steps,
        step_spins=run.step_spins,
        sessions=sessions if run.has_sessions else None,
        units=units,
        in_stakes=layout.scale.in_stakes,
        has_odds=layout.name != "stake" or "weight" in layout.columns,
        is_whole_game=layout.name == "stake" and "weight" in layout.columns,
    )
