"""Reading a run that is a prize table, a Stake lookup table or a Stake publish folder."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.engine import Engine
from gia_dist.errors import InputError
from gia_dist.results.base import Reading
from gia_dist.runs.description import describe_run
from gia_dist.runs.faults import DoubtError, no_rows_error, quote
from gia_dist.runs.plans import ReadPlan, map_pieces, plan_files
from gia_dist.runs.run import PrizeTable, Run
from gia_dist.runs.schema.amounts import read_amounts
from gia_dist.runs.schema.chances import read_figures
from gia_dist.runs.schema.layouts import Layout
from gia_dist.runs.schema.numerals import RawColumns
from gia_dist.runs.schema.ordering import read_order
from gia_dist.runs.schema.tables import TableRows, build_tables, load_table_rows, merge_prizes
from gia_dist.runs.schema.validation import confirm_reading, count_payouts
from gia_dist.runs.sources import Listing, redact
from gia_dist.settings.reading import ReadingSettings

MAX_TABLE_ROWS = 10_000_000


@dataclass(frozen=True)
class _Lookup:
    """What is kept of a piece of a Stake lookup table."""

    payouts: Floats  # Distinct,
    weights: Floats  # and the sum of each one's weights.
    weight_range: tuple[float, float]
    id_runs: Integers  # The first and last of each run of consecutive ids.
    counts: Counter[str]


def read_table(engine: Engine, plan: ReadPlan) -> Run | None:
    """None for a run of spins, and for a lookup table of equal weights, which is read as one."""
    if plan.layout.name == "table":
        return _read_prize_table(engine, plan)
    if plan.layout.name != "stake" or "weight" not in plan.layout.columns:
        return None
    table, counts, is_weighted = _read_lookup(engine, plan)
    if not is_weighted:
        return None
    form = f"{counts['rows']:,} weighted outcomes, so an exact distribution"
    return _make_run(describe_run(plan, counts, form), {"": table}, is_whole_game=True)


def read_publish_folder(
    engine: Engine, source: Any, listing: Listing, settings: ReadingSettings, block_rows: int
) -> Run:
    if settings.stake or settings.by:
        raise InputError(
            f"{redact(source)} is a Stake publish folder, whose index gives its modes and their "
            f"costs. Leave out {'--stake' if settings.stake else '--by'}."
        )
    tables = {}
    for mode, file in zip(listing.modes, listing.files, strict=False):
        own = ReadingSettings(layout="stake", stake=mode.cost)
        plan = plan_files(engine, file.name, Listing([file]), own, block_rows)
        if "weight" not in plan.layout.columns:
            raise InputError(f"{file.name} has no weights: expected rows of id,weight,payout.")
        tables[mode.name] = _read_lookup(engine, plan)[0]
    costs = ", ".join(f"{quote(mode.name)} costs {mode.cost:g}" for mode in listing.modes)
    sentence = (
        f"a Stake publish folder: each mode's lookup table is an exact distribution; {costs}."
    )
    reading = Reading(redact(source), "stake", sentence, listing.fingerprint)
    return _make_run(reading, tables, is_whole_game=True)


def _read_prize_table(engine: Engine, plan: ReadPlan) -> Run:
    parts, counts = [], Counter[str]()
    for part, empty in map_pieces(engine, plan, _load_prizes):
        parts += [part] if part else []
        counts.update(empty=empty, rows=len(part.net) if part else 0)
        if counts["rows"] > MAX_TABLE_ROWS:
            raise DoubtError(
                f"the prize table has more rows than the limit of {MAX_TABLE_ROWS:,}. Add up the "
                "rows of equal prizes."
            )
    if not parts:
        raise no_rows_error(plan.source)
    rows = TableRows.concat(parts)
    counts.update(rows.counts)
    confirm_reading(plan.layout, counts)
    tables = build_tables(rows, plan.layout)
    if spins := sum(table.spins or 0 for table in tables.values()):
        kind = f"a sample of {spins:,} spins with no order"
    elif any((table.low < table.high).any() for table in tables.values()):
        kind = "a distribution whose figures stand for what rounds to them"
    else:
        kind = "an exact distribution"
    form = f"{counts['rows']:,} rows, which give {kind}"
    if any(table.net[0] == -1 for table in tables.values()) and rows.net.min() > -1:
        form += ", with the rest of the probability for a lost bet"
    return _make_run(describe_run(plan, counts, form), tables, is_whole_game=False)


def _read_lookup(engine: Engine, plan: ReadPlan) -> tuple[PrizeTable, Counter[str], bool]:
    """The table, its counts, and whether its weights differ."""
    parts, counts = [], Counter[str]()
    for part, empty in map_pieces(engine, plan, _load_lookup):
        parts += [part] if part else []
        counts.update(part.counts if part else {}, empty=empty)
    if not parts:
        raise no_rows_error(plan.source)
    confirm_reading(plan.layout, counts)
    is_weighted = len({weight for part in parts for weight in part.weight_range}) > 1
    runs = np.concatenate([part.id_runs for part in parts])
    runs = runs[np.argsort(runs[:, 0])]
    repeats = runs[1:, 0][runs[1:, 0] <= runs[:-1, 1]]
    if len(repeats) and is_weighted and plan.layout.settings.ids != "per-file":
        raise InputError(
            f"{plan.source} has the id {repeats[0]} twice, but each row of a lookup table is an "
            "outcome of its own. Give one mode's table, or the publish folder with its index.json."
        )
    payouts = np.concatenate([part.payouts for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    if not weights.any():
        raise InputError(f"{plan.source} has no weight above 0, so no outcome can happen.")
    stake = plan.layout.scale.stake
    table = merge_prizes((payouts - stake) / stake, np.array([weights] * 3), total=weights.sum())
    return table, counts, is_weighted


def _load_prizes(cells: RawColumns, layout: Layout) -> tuple[TableRows | None, int]:
    return load_table_rows(cells, layout) if len(cells.table) else None, cells.empty_rows


def _load_lookup(cells: RawColumns, layout: Layout) -> tuple[_Lookup | None, int]:
    if not len(cells.table):
        return None, cells.empty_rows
    money, weight = read_amounts(cells, layout), read_figures(cells, layout).value
    ids = np.sort(read_order(cells.table[layout.columns["round"]], layout, cells.notation)[0])
    breaks = np.flatnonzero(np.diff(ids) != 1)
    runs = np.column_stack([ids[np.append(0, breaks + 1)], ids[np.append(breaks, -1)]])
    payouts = np.unique(money.amount)
    weights = np.bincount(np.searchsorted(payouts, money.amount), weight).astype(float)
    counts = money.counts + count_payouts(money.amount, weight) + Counter(rows=len(ids))
    return _Lookup(payouts, weights, (weight.min(), weight.max()), runs, counts), cells.empty_rows


def _make_run(reading: Reading, tables: dict[str, PrizeTable], is_whole_game: bool) -> Run:
    return Run(reading=reading, tables=tables, is_whole_game=is_whole_game)
