"""A run reduced to sums that merge, whatever the blocks were."""

from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, Integers, pooled
from gia_dist.checks import tally_kernels as kernels
from gia_dist.checks.outcomes import just_above
from gia_dist.checks.phrases import Hashes, find_phrases
from gia_dist.checks.plan import Plan
from gia_dist.hashing import mix
from gia_dist.jit import read_only
from gia_dist.runs.block import Block


@dataclass(frozen=True)
class Tally:
    groups: Integers  # The occupied groups, which are the rows of the next three.
    by_group: Floats  # The count of each outcome class, then the amounts.
    cell_steps: kernels.Codes
    contexts: Floats  # Group x category x (count and scores).
    by_cell: Floats  # Columns as in `by_group`.
    class_money: Floats
    lowest: float
    highest: float
    phrases: Hashes  # A row of hashes over a row of their units' keys.

    def __sizeof__(self) -> int:
        return sum(getattr(part, "nbytes", 0) for part in vars(self).values())

    @property
    def steps(self) -> Floats:
        return self.cell_steps.sum(axis=1, dtype=float)

    @property
    def class_counts(self) -> Floats:
        return self.by_cell[:, : -kernels.AMOUNTS].sum(axis=0)

    def amount(self, which: int) -> Floats:
        return self.by_group[:, which - kernels.AMOUNTS]

    def context(self, plan: Plan, which: int) -> Floats:
        """Group x category x (count and scores), without the steps that had too little history."""
        first = _first_columns(plan)
        return self.contexts[:, first[which] + 1 : first[which + 1]]


def _first_columns(plan: Plan) -> Integers:
    sizes = np.full(kernels.CONTEXTS, kernels.HEAT_BANDS)
    sizes[[kernels.PREVIOUS, kernels.LAGGED, kernels.ENDING]] = 3, 2, 4
    sizes[kernels.STREAK] = kernels.WIN_STREAKS + len(kernels.LOSS_STREAK_EDGES)
    sizes[kernels.SINCE_BIG] = len(kernels.SINCE_BIG_EDGES)
    sizes[[kernels.POSITION, kernels.STAKE, kernels.BY]] = plan.cells
    sizes[kernels.PERIOD] = plan.period.steps
    return np.append(0, np.cumsum(sizes + 1))


def class_tiers(plan: Plan) -> Integers:
    outcomes = plan.outcomes
    tops = np.append(outcomes.edges, np.inf)
    won, big = tops > just_above(np.array([[outcomes.won_above], [outcomes.big_above]]))
    return won.astype(np.int64) + (won & big)


def tally(block: Block, plan: Plan) -> Tally:
    outcomes = plan.outcomes
    net, offsets, starts = map(read_only, (block.net, block.offsets, block.starts))
    stake = read_only(np.empty(0) if block.stake is None else block.stake)
    of_unit = block.groups(plan.seed)
    is_occupied = np.bincount(of_unit) > 0
    groups, rows = np.flatnonzero(is_occupied), (np.cumsum(is_occupied) - 1)[of_unit]
    classes = kernels.band_of(net, outcomes.edges)
    cells = pooled(len(net), np.uint32)
    kernels.add_bands(offsets, starts, plan.position_edges, cells)
    if len(plan.stake_edges):
        cells = cells * plan.cells[1] + kernels.band_of(stake, plan.stake_edges)
    if block.by is not None and plan.by_values:
        cells = cells * plan.cells[2] + plan.by_levels(block.by)

    cell_count, width = int(np.prod(plan.cells)), len(outcomes.level) + kernels.AMOUNTS
    first_columns, tiers = _first_columns(plan), class_tiers(plan)
    hashes, units = find_phrases(classes, offsets, tiers, outcomes.surprise)
    kept = mix(hashes) / 2.0**64 <= plan.phrase_share
    # Arrow's memory is aligned, so that no category's sums straddle two lines of the cache.
    contexts = pooled(len(groups) * first_columns[-1] * 4, float).reshape(-1, first_columns[-1], 4)
    contexts.fill(0)
    sums = Tally(
        groups=groups,
        by_group=np.zeros((len(groups), width)),
        cell_steps=np.zeros((len(groups), cell_count), np.uint32),
        contexts=contexts,
        by_cell=np.zeros((cell_count, width)),
        class_money=np.zeros(len(outcomes.level)),
        lowest=float(net.min(initial=np.inf)),
        highest=float(net.max(initial=-np.inf)),
        phrases=np.array([hashes[kept], block.keys[units[kept]]]),
    )
    kernels.add_outcomes(
        *(net, stake, classes, cells, offsets, rows, outcomes.clip, outcomes.centre[1]),
        *(sums.by_group, sums.by_cell, sums.cell_steps, sums.class_money),
    )
    cell_levels = np.array(np.unravel_index(np.arange(cell_count), plan.cells)).T.copy()
    cell_scores = np.zeros((cell_count, 3)) if plan.cell_scores is None else plan.cell_scores
    kernels.add_contexts(
        *(net, classes, cells, offsets, starts, rows),
        *(outcomes.level, tiers, outcomes.clip, outcomes.centre, outcomes.spread),
        *(plan.lag.steps, plan.period.steps, cell_levels, cell_scores),
        *(first_columns, sums.contexts),
    )
    return sums


def merge_tallies(parts: list[Tally]) -> Tally:
    groups = np.unique(np.concatenate([part.groups for part in parts]))

    def by_row(name: str) -> np.ndarray:
        first = getattr(parts[0], name)
        total = np.zeros((len(groups), *first.shape[1:]), first.dtype)
        for part in parts:
            total[np.searchsorted(groups, part.groups)] += getattr(part, name)
        return total

    return Tally(
        groups=groups,
        by_group=by_row("by_group"),
        cell_steps=by_row("cell_steps"),
        contexts=by_row("contexts"),
        by_cell=np.sum([part.by_cell for part in parts], axis=0),
        class_money=np.sum([part.class_money for part in parts], axis=0),
        lowest=min(part.lowest for part in parts),
        highest=max(part.highest for part in parts),
        phrases=np.concatenate([part.phrases for part in parts], axis=1),
    )
