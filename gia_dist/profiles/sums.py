"""Exact sums over every step of a run. They add up, whatever the blocks were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gia_dist.arrays import Floats
from gia_dist.jit import read_only
from gia_dist.lazy import cached
from gia_dist.profiles import grid, kernels
from gia_dist.profiles.coding import SUM_GROUPS, CodedBlock, Context
from gia_dist.profiles.crosstab import (
    Crosstab,
    Factor,
    add_crosstabs,
    count,
    count_each,
    cross,
    union,
)
from gia_dist.runs.block import Block

# An axis with more keys than this goes to its next coarser level, if it has one.
MOST_KEYS = {"amount": 200_000, "stake": 48, "by": 64}
COARSEST = {"amount": 1, "stake": 3, "by": 1}


@dataclass(frozen=True)
class Sums:
    """The tables, by name, are these and one for each context:

    name                  axes                       values
    prizes                group, prize               steps
    amounts               amount, sum                steps, and their stakes
    stake, by, position   group, itself, outcome     steps
    bet amounts           group, stake, by, sum      `kernels.STEPS` and the rest
    position amounts      group, position, sum       the same
    bet prizes            stake, by, prize           steps
    position prizes       position, prize            steps
    bet positions         stake, by, position        steps
    """

    tables: dict[str, Crosstab]
    levels: dict[str, int]  # How far each axis of `MOST_KEYS` was coarsened.
    single_spins: bool
    lowest: float
    highest: float

    def __sizeof__(self) -> int:
        return sum(table.values.nbytes for table in self.tables.values())

    @cached
    def by_group(self) -> Floats:
        """A row for each of `kernels.STEPS` and the rest, and a column for each group."""
        amounts = self.tables["bet amounts"].on(group=np.arange(SUM_GROUPS))
        return amounts.total("group", "sum").T

    @property
    def steps(self) -> int:
        return int(self.tables["amounts"].values[:, 0].sum())

    def keys(self, axis: str) -> np.ndarray:
        return next(table.axes[axis] for table in self.tables.values() if axis in table.axes)

    def coarsen(self, levels: Mapping[str, int]) -> "Sums":
        tables = dict(self.tables)
        for axis, level in levels.items():
            for name, table in tables.items():
                if level > self.levels[axis] and axis in table.axes:
                    keys = _coarse_keys(axis, table.axes[axis], level, self.single_spins)
                    tables[name] = table.rekey(axis, keys)
        return Sums(
            tables, self.levels | dict(levels), self.single_spins, self.lowest, self.highest
        )


def count_sums(coded: CodedBlock, contexts: Sequence[Context]) -> Sums:
    block, offsets, groups = coded.block, coded.offsets, coded.groups
    prizes, classes, position = coded.prizes, coded.classes, coded.positions
    (stake, stake_level), (by, by_level) = _stake_factor(coded), _by_factor(block)
    amounts = _count_amounts(coded)
    tables = {
        "prizes": count(offsets, groups, prize=prizes),
        "amounts": amounts,
        "position amounts": _sum_amounts(coded, position=position),
        "position prizes": count(offsets, None, position=position, prize=prizes),
    }
    usable = [own for own in contexts if coded.single_spins or not own.needs_single_spins]
    rows = chain([{"position": position}], ({"category": coded.categorize(own)} for own in usable))
    names = ["position", *(context.name for context in usable)]
    tables.update(zip(names, count_each(offsets, groups, rows, "outcome", classes), strict=True))
    bets = {"stake": stake, "by": by}
    tables["bet amounts"] = (
        _sum_amounts(coded, **bets)
        if _vary(bets)
        else _with_constants(tables["position amounts"], bets, "sum")
    )
    for name, factor in bets.items():
        tables[name] = _split(coded, tables["position"], {name: factor}, outcome=classes)
    tables["bet prizes"] = _split(coded, tables["position prizes"], bets, prize=prizes)
    tables["bet positions"] = _split(coded, tables["position prizes"], bets, position=position)
    seen = amounts.axes["amount"]
    levels = {"amount": 0, "stake": stake_level, "by": by_level}
    sums = Sums(tables, levels, coded.single_spins, float(seen[0]), float(seen[-1]))
    return sums.coarsen(common_levels([sums]))


def add_sums(parts: Sequence[Sums]) -> Sums:
    levels = common_levels(parts)
    parts = [part.coarsen(levels) for part in parts]
    may_overflow = sum(part.steps for part in parts) >= 2**32
    tables = {
        name: add_crosstabs(
            [part.tables[name] for part in parts], float if may_overflow else table.values.dtype
        )
        for name, table in parts[0].tables.items()
        if all(name in part.tables for part in parts)
    }
    lowest, highest = min(part.lowest for part in parts), max(part.highest for part in parts)
    return Sums(tables, levels, parts[0].single_spins, lowest, highest)


def common_levels(parts: Sequence[Sums]) -> dict[str, int]:
    """The finest levels at which the parts' keys, all together, are few enough."""
    return {
        axis: _finest_level(
            axis,
            union([part.keys(axis) for part in parts]),
            max(part.levels[axis] for part in parts),
            parts[0].single_spins,
        )
        for axis in MOST_KEYS
    }


def _stake_factor(coded: CodedBlock) -> tuple[Factor, int]:
    """Also the level of its bands."""
    codes, stakes = coded.stakes
    if codes is None:
        return Factor(None, stakes), 0
    level = _finest_level("stake", stakes, 0, True)
    return Factor.through(codes, grid.band_stakes(stakes, level)), level


def _by_factor(block: Block) -> tuple[Factor, int]:
    """Also its level, which is 1 where the values are too many to be told apart."""
    one_key = Factor(None, np.array([""]))
    if block.by is None:
        return one_key, 0
    codes = block.by.indices.cast(pa.int32()).to_numpy().view(np.uint32)
    used = np.flatnonzero(np.bincount(codes))
    names = pc.dictionary_encode(block.by.dictionary.take(used).cast(pa.string()))
    if len(names.dictionary) > MOST_KEYS["by"]:
        return one_key, 1
    keys = np.array(names.dictionary.to_pylist())
    order = np.argsort(keys)
    ranks = np.zeros(used[-1] + 1, np.int64)
    ranks[used] = np.argsort(order)[names.indices.to_numpy()]
    return Factor(Factor.through(codes, ranks).codes, keys[order]), 0


def _finest_level(axis: str, keys: np.ndarray, level: int, single_spins: bool) -> int:
    while (
        level < COARSEST[axis]
        and len(keys) > MOST_KEYS[axis]
        and len(np.unique(_coarse_keys(axis, keys, level, single_spins))) > MOST_KEYS[axis]
    ):
        level += 1
    return level


def _coarse_keys(axis: str, keys: np.ndarray, level: int, single_spins: bool) -> np.ndarray:
    if not level:
        return keys
    if axis == "by":
        return np.full(len(keys), "")
    return grid.band_stakes(keys, level) if axis == "stake" else grid.prize_of(keys, single_spins)


def _split(coded: CodedBlock, known: Crosstab, by: dict[str, Factor], **last: Factor) -> Crosstab:
    """A margin of a known table, split by more factors. Constant ones need no new count."""
    if not _vary(by):
        return _with_constants(known, by, *last)
    return count(coded.offsets, coded.groups if "group" in known.axes else None, **by, **last)


def _vary(factors: dict[str, Factor]) -> bool:
    return any(factor.codes is not None for factor in factors.values())


def _with_constants(known: Crosstab, constants: dict[str, Factor], last: str) -> Crosstab:
    """The margin on its groups and one more axis, with an axis between them for each constant."""
    axes = {name: keys for name, keys in known.axes.items() if name == "group"}
    axes |= {name: factor.keys for name, factor in constants.items()} | {last: known.axes[last]}
    totals = known.total("group", last).astype(known.values.dtype)
    return Crosstab(axes, totals.reshape([len(keys) for keys in axes.values()]))


def _stakes(block: Block) -> Floats:
    return read_only(np.empty(0) if block.stake is None else block.stake)


def _count_amounts(coded: CodedBlock) -> Crosstab:
    codes, amounts = coded.amounts
    steps, staked = np.zeros(len(amounts), np.int64), np.zeros(len(amounts))
    if coded.stakes[0] is None:
        kernels.sum_by_code(codes, read_only(np.empty(0)), steps, staked)
        staked = steps * coded.stakes[1]
    else:
        kernels.sum_by_code(codes, _stakes(coded.block), steps, staked)
    sums = np.column_stack([steps, staked])
    return Crosstab({"amount": amounts, "sum": np.arange(2)}, sums).rekey("amount", amounts)


def _sum_amounts(coded: CodedBlock, **factors: Factor) -> Crosstab:
    block, groups = coded.block, coded.groups
    first, *rest = factors.values()
    cells = cross(first, *rest) if rest else first
    values = np.zeros((len(groups.keys), len(cells.keys), kernels.AMOUNTS))
    kernels.sum_amounts(
        coded.offsets,
        groups.expand(len(block)),
        cells.expand(len(block.net)),
        read_only(block.net),
        _stakes(block),
        values,
    )
    axes = {"group": groups.keys} | {name: factor.keys for name, factor in factors.items()}
    axes["sum"] = np.arange(kernels.AMOUNTS)
    return Crosstab(axes, values.reshape([len(keys) for keys in axes.values()]))
