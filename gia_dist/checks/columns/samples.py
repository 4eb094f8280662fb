"""One run's logged columns, with its sample laid out row by row."""

from dataclasses import dataclass, replace

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.checks.columns.kernels import Bytes
from gia_dist.hashing import factorize_floats
from gia_dist.lazy import cached
from gia_dist.profiles.columns import (
    COLUMN_GROUPS,
    STEPS,
    ColumnStatistics,
    ValueCounts,
    coarsen_keys,
    groups_of,
)
from gia_dist.profiles.crosstab import Crosstab
from gia_dist.runs.block import Block
from gia_dist.runs.logged import BLANK, Column, Slot, is_number
from gia_dist.runs.run import Run
from gia_dist.runs.schema.layouts import normalise_name

# Where fewer of the rows than this have a spin before them, sessions are too short to go by.
FEW_SUCCESSORS = 0.1


@dataclass(frozen=True)
class LoggedRun:
    run: Run
    statistics: ColumnStatistics

    @property
    def block(self) -> Block:
        return self.statistics.sample.block

    @property
    def rows(self) -> int:
        return len(self.block.net)

    @property
    def steps(self) -> Floats:
        """Of the whole run, by group."""
        return self.statistics.totals[:, STEPS]

    @cached
    def names(self) -> dict[str, str]:
        """Of its columns, by their normalised names, in which two runs agree."""
        return {normalise_name(name): name for name, _ in self.statistics.counts}

    def column(self, slot: Slot) -> Column:
        assert self.block.logged is not None
        return self.block.logged.column(self._own(slot))

    def counts(self, slot: Slot) -> ValueCounts:
        axes = {"group": np.arange(0), "value": np.empty(0), "sum": np.arange(2)}
        none = ValueCounts(Crosstab(axes, np.zeros((0, 0, 2), np.int64)), 0, 0 * self.steps, {})
        return self.statistics.counts.get(self._own(slot), none)

    def count_on(self, counts: ValueCounts, keys: Floats) -> Floats:
        """Group x key x (steps, wins). The first key is the blank."""
        table = counts.table.on(group=np.arange(COLUMN_GROUPS), value=keys).values.astype(float)
        table[:, 0] = self.statistics.totals - table.sum(axis=1)
        return table

    @cached
    def groups(self) -> Bytes:
        return np.repeat(groups_of(self.block).astype(np.uint8), self.block.lengths)

    @cached
    def follows(self) -> np.ndarray:
        """The rows whose spin before is the row before."""
        block, found = self.block, np.ones(self.rows, bool)
        goes_on = block.codes[1:] == block.codes[:-1]
        goes_on &= block.starts[1:] == (block.starts + block.lengths)[:-1]
        found[block.offsets[:-1]] = np.append(False, goes_on)
        return found

    @cached
    def neighbours(self) -> np.ndarray:
        """For each row but the first, whether it shows how a column moves from the row before."""
        follows = self.follows[1:]
        return follows if follows.sum() >= FEW_SUCCESSORS * self.rows else np.ones_like(follows)

    @cached
    def wins(self) -> Floats:
        """In stakes, or in the file's own amounts where the stake is unknown."""
        return self.block.net + self.run.in_stakes

    @property
    def unit(self) -> float:
        return float(self.run.settings.get("unit", 1))

    @cached
    def stakes(self) -> Floats:
        """In the file's money, which the logged columns are in too. One number if all are equal."""
        stake = self.block.stake
        if stake is None or (stake == stake[0]).all():
            stake = np.array([self.run.settings.get("stake", 1.0)]) if stake is None else stake[:1]
        return stake / self.unit

    @cached
    def staked(self) -> Floats:
        """Of the whole run, by group, in the file's money."""
        has_stakes = self.block.stake is not None
        return self.statistics.staked / self.unit if has_stakes else self.steps * self.stakes

    def _own(self, slot: Slot) -> Slot:
        return self.names.get(normalise_name(slot[0]), slot[0]), slot[1]


def numbers_of(column: Column) -> Floats:
    """Each row's number, with 0 for a blank or a text."""
    return np.where(is_number(column.keys), column.keys, 0.0).take(column.codes)


def column_of(keys: Floats) -> Column:
    """From each row's key, to six digits."""
    codes, distinct = factorize_floats(keys)
    return Column(codes, coarsen_keys(distinct, 0)).compact()


def divide(column: Column, divisors: Floats) -> Column:
    """By one number, or by one for each row."""
    keys = column.keys if len(divisors) == 1 else column.keys.take(column.codes)
    keys = np.where(is_number(keys), keys / divisors, keys)
    divided = replace(column, keys=coarsen_keys(keys, 0)) if len(divisors) == 1 else column_of(keys)
    return replace(divided, labels=column.labels)


def take_steps(column: Column, follows: np.ndarray) -> Column:
    """How far each row's number is from the one before, without the noise of floating point."""
    numbers = numbers_of(column)
    return column_of(np.where(follows, np.diff(numbers, prepend=0).round(6), BLANK))
