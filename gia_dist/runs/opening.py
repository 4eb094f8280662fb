"""Opening runs: one pass over their rows, after which their blocks can be asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dask
import numpy as np

from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.results.base import Reading
from gia_dist.runs.block import THESIS_STEP_SPINS
from gia_dist.runs.description import describe_reading
from gia_dist.runs.faults import quote
from gia_dist.runs.partition.arranging import in_order
from gia_dist.runs.partition.parts import Part, Report, read_parts
from gia_dist.runs.partition.seams import blocks_of
from gia_dist.runs.partition.sessions import Sessions, linked
from gia_dist.runs.partition.steps import Scale
from gia_dist.runs.partition.stretches import Cutting, cutting_for
from gia_dist.runs.plans import ReadPlan, plan_runs
from gia_dist.runs.run import PrizeTable, Run
from gia_dist.runs.schema.loading import Options
from gia_dist.runs.schema.validation import choose_scale, questions
from gia_dist.settings import Settings


@dataclass(frozen=True)
class _Surveyed:
    plan: ReadPlan
    reports: list[Report]  # Of the pieces with rows, as they were read.
    parts: list[Part]  # In order.
    sessions: Sessions
    counts: Counter[str]
    scale: Scale

    @property
    def is_table(self) -> bool:
        return len({weight for report in self.reports for weight in report.weight_range}) > 1

    @property
    def has_sessions(self) -> bool:
        return "session" in self.plan.layout.columns

    @property
    def step_spins(self) -> int:
        return THESIS_STEP_SPINS if self.scale.is_balance else 1


def open_runs(engine: Engine, sources: Sequence[Any], settings: Settings) -> list[Run]:
    """Check and count the runs together, so that they are cut alike and can be compared."""
    options = Options(
        settings.stake, settings.na_is_loss, settings.ids == "per-file", settings.block_spins
    )
    plans = plan_runs(engine, sources, settings)
    read_parts(engine, [plan.files for plan in plans], options)
    runs = [_surveyed(engine, plan, options, settings) for plan in plans]
    samples = [run for run in runs if not run.is_table] or runs
    by_round = all(not r.has_sessions and r.reports[0].kind == "round numbers" for r in samples)
    cutting = cutting_for([run.sessions for run in samples], runs[0].step_spins, by_round)
    return [
        _exact(run, settings) if run.is_table else _sample(engine, run, cutting, options, settings)
        for run in runs
    ]


def _surveyed(engine: Engine, plan: ReadPlan, options: Options, settings: Settings) -> _Surveyed:
    parts = [part for file in plan.files for part in file]
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.report.counts)
    parts = [part for part in parts if part.report.survey]
    if not parts:
        raise InputError(f"{plan.source} has a header but no rows. Write or copy it again.")
    reports = [part.report for part in parts]
    if len(kinds := {str(report.kind) for report in reports}) > 1:
        raise InputError(
            f"{plan.source} mixes {' and '.join(sorted(kinds))} in column "
            f"{quote(plan.layout.columns['round'])}. Write it in one way."
        )
    parts = in_order(engine, parts, options, settings)
    scale = choose_scale(plan.layout, counts, settings.stake)
    sessions = linked([part.survey for part in parts], scale.is_balance)
    _require_steps(plan, sessions)
    # Without its parts, the plan does not hold on to rows that a shuffle has copied.
    plan.files.clear()
    return _Surveyed(plan, reports, parts, sessions, counts, scale)


def _require_steps(plan: ReadPlan, sessions: Sessions) -> None:
    columns = plan.layout.columns
    if plan.layout.name == "thesis" and sessions.steps < sessions.rows / 2:
        raise InputError(
            f"{plan.source}: column {quote(columns['round'])} must count each session's points "
            "1, 2, 3..., but most rows follow a gap. Number them so."
        )
    if not sessions.steps:
        raise InputError(
            f"{plan.source} has no spins: every stake in column {quote(columns['stake'])} is 0. "
            "Name the right column with --column stake=NAME."
        )


def _sample(
    engine: Engine, run: _Surveyed, cutting: Cutting, options: Options, settings: Settings
) -> Run:
    blocks, units = blocks_of(run.parts, run.sessions, run.scale, cutting, options)
    if all(part.is_kept for part in run.parts):
        blocks = [dask.delayed(future) for future in engine.start(blocks)]
    sessions = run.sessions.count
    form = ""
    if units > sessions:
        what = "long sessions" if run.has_sessions else "no sessions, so"
        form = f"{what} cut into stretches of {cutting.stretch * run.step_spins:,} spins"
    return Run(
        reading=_reading(run, settings, form),
        blocks=blocks,
        steps=run.sessions.steps,
        step_spins=run.step_spins,
        sessions=sessions if run.has_sessions else None,
        units=units,
        in_stakes=run.scale.in_stakes,
        has_odds=run.plan.layout.name != "stake" or "weight" in run.plan.layout.columns,
        is_whole_game="weight" in run.plan.layout.columns,
    )


def _exact(run: _Surveyed, settings: Settings) -> Run:
    weights: Counter[float] = Counter()
    for report in run.reports:
        weights.update(report.weights)
    payout, weight = np.array(sorted((+weights).items())).T
    chance = weight / weight.sum()
    table = PrizeTable((payout - run.scale.stake) / run.scale.stake, chance, chance, chance, None)
    form = f"{run.sessions.rows:,} weighted outcomes, so an exact distribution"
    reading = _reading(run, settings, form)
    return Run(reading, [], 0, 1, None, 0, in_stakes=True, tables={"": table}, is_whole_game=True)


def _reading(run: _Surveyed, settings: Settings, form: str) -> Reading:
    plan = run.plan
    notes = [*plan.notes, *questions(plan.layout, run.counts, run.sessions)]
    if settings.stake and "stake" in plan.layout.columns:
        notes.append("--stake was not used, as the run has its own stakes.")
    sentence = describe_reading(plan, run.scale, settings.stake, form)
    return Reading(plan.source, plan.layout.name, sentence, plan.fingerprint, notes)
