"""Opening a run: planning it from its first rows, and then reading it once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from gia_dist.engine import Engine
from gia_dist.errors import InputError, SettingError
from gia_dist.runs.date_order import settle_date_order
from gia_dist.runs.description import describe_run
from gia_dist.runs.faults import name_run
from gia_dist.runs.formats.pipes import Pipe
from gia_dist.runs.partition.reducing import Reduction
from gia_dist.runs.partition.scan import Pace, ScannedRun, scan
from gia_dist.runs.plans import ReadPlan, plan_files, plan_frame, plan_pipe
from gia_dist.runs.run import Run
from gia_dist.runs.schema.validation import StepCounts, confirm_reading, confirm_steps
from gia_dist.runs.sources import Listing, is_path, redact, require_unchanged
from gia_dist.runs.tables import read_publish_folder, read_table
from gia_dist.settings.reading import SIDED, ReadingSettings, Side


def plan_run(
    engine: Engine,
    source: Any,
    listing: Listing | None,
    settings: ReadingSettings,
    block_rows: int,
    side: Side | None = None,
) -> ReadPlan | Run:
    """The plan of a run of spins. A table is read at once, and comes back as a run."""
    name = (
        source.name
        if isinstance(source, Pipe)
        else redact(source)
        if is_path(source)
        else "a frame"
    )
    with name_run(name, side):
        if isinstance(source, Pipe):
            plan = plan_pipe(source, settings, block_rows)
        elif listing is None:
            plan = plan_frame(engine, source, settings, block_rows)
        elif listing.modes:
            return read_publish_folder(engine, source, listing, settings, block_rows)
        else:
            plan = plan_files(engine, source, listing, settings, block_rows)
        if table := read_table(engine, plan):
            require_unchanged(source, plan.fingerprint)
            return replace(table, columns=plan.layout.columns, settings=settings.given())
        return settle_date_order(engine, plan)


def read_run(
    engine: Engine, source: Any, plan: ReadPlan, reduction: Reduction, pace: Pace, side: Side | None
) -> tuple[Run, Any]:
    """The run, and a future of its `PartialResult`."""
    layout = plan.layout
    with name_run(plan.source, side):
        found = scan(engine, plan, reduction, pace)
        counts = found.counts
        confirm_reading(layout, counts)
        steps = StepCounts(counts["all rows"], counts["steps"], counts["stranded"])
        notes = confirm_steps(layout, counts, steps)
    require_unchanged(source, plan.fingerprint)
    run = Run(
        reading=describe_run(plan, counts, _describe_units(plan, found), notes),
        steps=steps.steps,
        step_spins=layout.step_spins,
        sessions=counts["sessions"] if "session" in layout.columns else None,
        units=counts["units"],
        in_stakes=layout.scale.in_stakes,
        has_odds=layout.name != "stake" or "weight" in layout.columns,
        is_whole_game=layout.name == "stake" and "weight" in layout.columns,
        draws=found.cutting.draws,
        columns=layout.columns,
        terms={role: layout.fields_of(role) for role in layout.sums},
        unread=dict(layout.unread),
        settings=layout.settings.given(),
    )
    return run, found.future


def _describe_units(plan: ReadPlan, found: ScannedRun) -> str:
    layout, draws = plan.layout, found.cutting.draws
    clauses = ["several bets a round"] if layout.has_several_bets else []
    if draws and draws.are_shared:
        clauses.append("sessions' results go together within a round, so it is tested by round")
    elif found.counts["units"] > found.counts["sessions"]:
        what = "long sessions" if "session" in layout.columns else "no sessions, so"
        clauses.append(f"{what} cut into {found.counts['units']:,} stretches")
    return "; ".join(clauses)


def list_sides(count: int, settings: ReadingSettings) -> Sequence[Side | None]:
    """Of one run; or of a baseline, a candidate and perhaps a control."""
    if count > 1:
        return ["candidate" if index == 1 else "baseline" for index in range(count)]
    for name in SIDED:
        for side in ("baseline", "candidate"):
            if getattr(settings, f"{side}_{name}") is not None:
                raise SettingError(f"--{side}-{name} is for one of two runs. Here, use --{name}.")
    return [None]


def require_comparable(runs: Sequence[ReadPlan | Run], sides: Sequence[Side | None]) -> None:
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
            mend = f"Give it with --{unknown[3]}-stake X"
            if unknown[0].endswith(".gia"):
                mend = "Make that profile again, with --stake X"
            raise InputError(
                f"{known[0]} is read in stakes, but the stake of {unknown[0]} is unknown, so they "
                f"cannot be compared. {mend}."
            )
