"""What a profile holds of the logged columns: each one's counts, and a sample of whole rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.arrays import Floats, allocate
from gia_dist.jit import read_only
from gia_dist.profiles import column_kernels, grid
from gia_dist.profiles.column_kernels import Codes
from gia_dist.profiles.crosstab import Crosstab, add_crosstabs, union
from gia_dist.profiles.samples import Sample, in_order, up_to
from gia_dist.runs.block import Block
from gia_dist.runs.logged import (
    FIRST_TEXT,
    ROUND,
    Column,
    LoggedColumns,
    Slot,
    is_number,
    merge_labels,
)

# Half as many as the sums have, since a run may log hundreds of columns.
COLUMN_GROUPS = 128
# A column with more values is counted at its next level. Many columns share one allowance.
MOST_VALUES, FEWEST_VALUES, ALL_VALUES = 1024, 128, 65_536
DIGITS = (6, 3, 2, 1)  # That numbers keep at each level. Past the first, texts are hashed to
TEXT_BUCKETS = 64
# Wins are capped, since one jackpot would hide all else, and summed in whole ticks of a stake.
WIN_CAP, TICKS = 20, 100
SAMPLE_STEPS, SAMPLE_CELLS, SAMPLE_BYTES = 2_000_000, 32_000_000, 32_000_000

STEPS, WINS = range(2)
_STEP_BITS = 28


@dataclass(frozen=True)
class ValueCounts:
    """Of one column. Its blanks are the steps that are not counted here."""

    table: Crosstab  # Group x value x (`STEPS`, and `WINS` in ticks).
    level: int
    sums: Floats  # Of its numbers, by group.
    labels: dict[float, str]

    def at_level(self, level: int) -> "ValueCounts":
        if level <= self.level:
            return self
        table = self.table.rekey("value", coarsen_keys(self.table.axes["value"], level))
        return replace(self, table=table, level=level)

    @classmethod
    def merge(cls, parts: Sequence["ValueCounts"], most: int) -> "ValueCounts":
        keys = union([part.table.axes["value"] for part in parts])
        level = _finest_level(keys, most, max(part.level for part in parts))
        table = add_crosstabs([part.at_level(level).table for part in parts], np.int64)
        sums = np.sum([part.sums for part in parts], axis=0)
        return cls(table, level, sums, merge_labels(part.labels for part in parts))


@dataclass(frozen=True)
class ColumnStatistics:
    counts: dict[Slot, ValueCounts]
    totals: Floats  # Group x (`STEPS`, `WINS`), of all steps.
    staked: Floats  # By group.
    sample: Sample  # It does not depend on `--sample-spins`.
    unread: dict[str, str]

    def __sizeof__(self) -> int:
        tables = sum(own.table.values.nbytes for own in self.counts.values())
        return tables + sum(block.nbytes for block in self.sample.parts)

    @classmethod
    def of(cls, block: Block, single_spins: bool, cutoff: int) -> "ColumnStatistics":
        assert block.logged is not None
        groups, offsets = groups_of(block), read_only(block.offsets)
        weights = allocate(len(block.net), np.uint64)
        # Where the stake is unknown, a win is one that gains.
        wins = block.net if single_spins else (block.net > 0) - 1.0
        column_kernels.pack_wins(read_only(wins), WIN_CAP, TICKS, _STEP_BITS, weights)
        columns = {slot: own for slot, own in block.logged.columns.items() if slot != ROUND}
        most = _most_values(len(columns))
        counts = {
            slot: _count(own, offsets, groups, weights, most) for slot, own in columns.items()
        }
        packed = np.zeros(COLUMN_GROUPS, np.uint64)
        np.add.at(packed, groups, np.add.reduceat(weights, offsets[:-1]))
        stakes = (
            block.lengths if block.stake is None else np.add.reduceat(block.stake, offsets[:-1])
        )
        return cls(
            counts,
            _unpack(packed).astype(float),
            np.bincount(groups, stakes, COLUMN_GROUPS).astype(float),
            Sample((up_to(block, cutoff),), cutoff, _sample_steps(len(counts))),
            block.logged.unread,
        )

    @classmethod
    def merge(cls, parts: Sequence["ColumnStatistics"]) -> "ColumnStatistics":
        unread = {name: why for part in parts for name, why in part.unread.items()}
        slots = dict.fromkeys(slot for own in parts for slot in own.counts if slot[0] not in unread)
        most = _most_values(len(slots))
        counts = {
            slot: ValueCounts.merge([own.counts[slot] for own in parts if slot in own.counts], most)
            for slot in slots
        }
        totals, staked = (
            np.sum([getattr(part, name) for part in parts], axis=0) for name in ("totals", "staked")
        )
        return cls(counts, totals, staked, Sample.merge([part.sample for part in parts]), unread)

    def finish(self) -> "ColumnStatistics":
        """Columns of many different values take more room, so their sample is smaller."""
        sample = self.sample.finish(min(self.sample.most_steps, _sample_steps(len(self.counts))))
        while True:
            block = self._compact(sample.block)
            sample, logged = replace(sample, parts=(block,)), block.logged
            assert logged is not None
            keys = np.array([len(own.keys) for own in logged.columns.values()])
            size = logged.rows * np.ceil(np.log2(keys)).sum() / 8 + 8 * keys.sum()
            if size <= SAMPLE_BYTES or len(block) == 1:
                return replace(self, sample=sample)
            sample = sample.finish(
                int(0.9 * min(logged.rows, sample.most_steps) * SAMPLE_BYTES / size)
            )

    def with_units(self, units: Block) -> "ColumnStatistics":
        """With these in its sample too, which is then no random one."""
        block = self._compact(in_order([self.sample.block, units]))
        return replace(self, sample=replace(self.sample, parts=(block,)))

    def _compact(self, block: Block) -> Block:
        assert block.logged is not None
        slots = [*self.counts, *block.logged.columns.keys() & {ROUND}]
        columns = {slot: block.logged.column(slot).compact() for slot in slots}
        return replace(block, logged=LoggedColumns(block.logged.rows, columns, self.unread))


def groups_of(block: Block) -> Codes:
    return (block.hashes(0) % np.uint64(COLUMN_GROUPS)).astype(np.uint16)


def coarsen_keys(keys: Floats, level: int) -> Floats:
    """The levels nest: past the first, numbers are cut towards 0."""
    numbers = is_number(keys)
    coarse = keys.copy()
    coarse[numbers] = grid.round_amounts(keys[numbers])
    if level:
        coarse[numbers] = grid.cut_digits(coarse[numbers], DIGITS[level])
        texts = keys >= FIRST_TEXT
        coarse[texts] = (
            np.floor(keys[texts] / FIRST_TEXT * TEXT_BUCKETS) * FIRST_TEXT / TEXT_BUCKETS
        )
    return coarse


def _most_values(columns: int) -> int:
    return min(max(ALL_VALUES // max(columns, 1), FEWEST_VALUES), MOST_VALUES)


def _sample_steps(columns: int) -> int:
    return min(SAMPLE_STEPS, SAMPLE_CELLS // max(columns, 1))


def _finest_level(keys: Floats, most: int, level: int) -> int:
    keys = keys[keys > -FIRST_TEXT]
    while level < len(DIGITS) - 1 and len(keys) > most:
        if len(keys := np.unique(coarsen_keys(keys, level))) <= most:
            break
        level += 1
    return level


def _count(
    column: Column, offsets: np.ndarray, groups: Codes, weights: np.ndarray, most: int
) -> ValueCounts:
    codes, keys, level = read_only(column.codes), column.keys, 0
    is_used = np.ones(len(keys), bool)
    if len(keys) > most:
        is_used = column_kernels.mark_used(codes, len(keys))
        level = _finest_level(keys[is_used], most, 0)
    values, own = np.unique(coarsen_keys(keys[is_used], level), return_inverse=True)
    places = np.zeros(len(keys), np.uint16)
    places[is_used] = own
    packed, sums = np.zeros((COLUMN_GROUPS, len(values)), np.uint64), np.zeros(COLUMN_GROUPS)
    numbers = np.where(is_number(keys), keys, 0.0)
    column_kernels.count_values(offsets, groups, codes, places, numbers, weights, packed, sums)
    rows = np.flatnonzero(packed.any(axis=1))
    kept = packed.any(axis=0) & (values > -FIRST_TEXT)
    axes = {"group": rows, "value": values[kept], "sum": np.arange(2)}
    table = Crosstab(axes, _unpack(packed[rows][:, kept]))
    return ValueCounts(table, level, sums, dict(column.labels))


def _unpack(packed: np.ndarray) -> np.ndarray:
    parts = packed & np.uint64(2**_STEP_BITS - 1), packed >> np.uint64(_STEP_BITS)
    return np.stack(parts, axis=-1).view(np.int64)
