"""The loops that reduce every spin to sums by group.

A context is something known before a spin is played, such as the losing streak so far. Sums of
the outcome by context do not depend on when players choose to stop.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.hashing import GOLDEN
from gia_dist.jit import kernel

Codes = NDArray[np.uint32]  # Unsigned, so that numba checks no index for a wrap-around.
Hashes = NDArray[np.uint64]

# The contexts. In each, category 0 takes the steps that have too little history.
PREVIOUS, LAGGED, STREAK, SINCE_BIG, POSITION, PERIOD, STAKE, BY, ENDING = range(9)
# Then one for each (score, steps) here; 0 steps means the whole session so far.
WINDOWS = ((0, 8), (0, 32), (0, 128), (1, 16), (1, 128), (0, 0), (1, 0))
_WINDOWS = np.array(WINDOWS)
FIRST_WINDOW = 9
CONTEXTS = FIRST_WINDOW + len(WINDOWS)
HEAT_BANDS = 11  # Whole deviations from -5 to 5.

# A context's columns: the count, then the scores.
COUNT, LEVEL, CLIPPED, BIG = range(4)
# The sums kept for each group and each cell, after the counts of the outcome classes.
NET, CLIPPED_NET, CLIPPED_SQUARE, SQUARE, STAKED, MONEY_NET = range(6)
AMOUNTS = 6

WIN_STREAKS = 8
LONGEST_GAP = 2048
# The first length in each band: exact at first, as a pity timer fires at one length.
LOSS_STREAK_EDGES = np.unique(
    np.append(np.arange(1, 32), np.geomspace(32, LONGEST_GAP, 19).round())
)
SINCE_BIG_EDGES = np.unique(np.geomspace(1, LONGEST_GAP, 23).round())
_STREAK_BAND = np.concatenate(
    [
        np.arange(1, WIN_STREAKS + 1),
        [0],
        WIN_STREAKS + np.searchsorted(LOSS_STREAK_EDGES, np.arange(1, LONGEST_GAP + 1), "right"),
    ]
)
_SINCE_BIG_BAND = np.searchsorted(SINCE_BIG_EDGES, np.arange(LONGEST_GAP + 1), side="right")

PHRASE_BITS = 72.0  # Two of a million phrases then agree by chance once in 10**10 runs.
PHRASE_STEPS = 32


@intrinsic
def _add(_: Any, table: Any, index: Any, values: Any) -> Any:
    """`table.flat[index:][:len(values)] += values` in one instruction, which LLVM will not find."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, start, parts = arguments
        vector_type = ir.VectorType(ir.DoubleType(), values.count)
        vector = ir.Constant(vector_type, ir.Undefined)
        for lane in range(values.count):
            part = builder.extract_value(parts, lane)
            vector = builder.insert_element(vector, part, ir.IntType(32)(lane))
        data = context.make_array(table)(context, builder, array).data
        target = builder.bitcast(builder.gep(data, [start]), vector_type.as_pointer())
        builder.store(builder.fadd(builder.load(target, align=8), vector), target, align=8)

    return types.void(table, types.intp, values), build


@kernel
def band_of(values: Floats, edges: Floats) -> Codes:
    """`np.searchsorted(edges, values)`, with a cache, since games repeat few values."""
    bands = np.empty(len(values), np.uint32)
    cached_bits = np.full(4096, np.uint64(0xFFFFFFFFFFFFFFFF))
    cached_band = np.zeros(4096, np.uint32)
    all_bits = values.view(np.uint64)
    for step in range(len(values)):
        bits = all_bits[step]
        slot = (bits * GOLDEN) >> np.uint64(52)
        if cached_bits[slot] != bits:
            low, high = 0, len(edges)
            while low < high:
                middle = (low + high) // 2
                if edges[middle] < values[step]:
                    low = middle + 1
                else:
                    high = middle
            cached_bits[slot], cached_band[slot] = bits, low
        bands[step] = cached_band[slot]
    return bands


@kernel
def add_bands(offsets: Integers, starts: Integers, edges: Integers, bands: Codes) -> None:
    """The band of each step's position in its session."""
    for unit in range(len(starts)):
        band = 0
        for step in range(offsets[unit], offsets[unit + 1]):
            while band + 1 < len(edges) and edges[band + 1] <= starts[unit] + step - offsets[unit]:
                band += 1
            bands[step] = band


@kernel
def add_outcomes(
    net: Floats,
    stake: Floats,
    classes: Codes,
    cells: Codes,
    offsets: Integers,
    rows: Integers,
    clip: tuple[float, float],
    centre: float,
    by_group: Floats,
    by_cell: Floats,
    cell_steps: Codes,
    class_money: Floats,
) -> None:
    width = by_group.shape[1]
    for unit in range(len(rows)):
        row = rows[unit]
        for step in range(np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])):
            result, outcome, cell = net[step], classes[step], cells[step]
            staked = stake[step] if len(stake) else 1.0
            clipped = min(max(result, clip[0]), clip[1])
            amounts = (result, clipped, (clipped - centre) ** 2, result**2, staked, staked * result)
            by_group[row, outcome] += 1
            by_cell[cell, outcome] += 1
            _add(by_group, (row + 1) * width - AMOUNTS, amounts)
            _add(by_cell, (cell + 1) * width - AMOUNTS, amounts)
            cell_steps[row, cell] += 1
            class_money[outcome] += staked * (result + 1)


@kernel
def add_contexts(
    net: Floats,
    classes: Codes,
    cells: Codes,
    offsets: Integers,
    starts: Integers,
    rows: Integers,
    level: Floats,
    tier: Integers,
    clip: tuple[float, float],
    centre: Floats,
    spread: Floats,
    lag: int,
    period: int,
    cell_levels: Integers,
    cell_scores: Floats,
    first_column: Integers,
    table: Floats,
) -> None:
    """Add each step's scores to its category in every context.

    `tier` is 0 for a class that lost, 1 for one that won and 2 for a big win.
    """
    totals = np.zeros((2, 256))  # Rings of running totals, in deviations.
    tiers = np.zeros(256, np.int64)
    inverse_spread = 1 / spread[0], 1 / spread[1]
    mean = centre[0], centre[1]
    first = np.empty(CONTEXTS, np.int64)
    for unit in range(len(rows)):
        for context in range(CONTEXTS):
            first[context] = 4 * (rows[unit] * table.shape[1] + first_column[context])
        length, place = offsets[unit + 1] - offsets[unit], starts[unit] % period
        losses = wins = since_big = 0
        # A stretch does not know how long the streaks were that it began in.
        streak_known = gap_known = int(starts[unit] == 0)
        totals[0, 0] = totals[1, 0] = 0.0
        for done in range(length):
            step = np.uint64(offsets[unit] + done)
            outcome, cell = classes[step], cells[step]
            won, big = min(tier[outcome], 1), tier[outcome] >> 1
            scores = (
                1.0,
                level[outcome] - cell_scores[cell, 0],
                min(max(net[step], clip[0]), clip[1]) - cell_scores[cell, 1],
                big - cell_scores[cell, 2],
            )
            # Outcomes are random, so a branch on one would be mispredicted half the time.
            streak = _STREAK_BAND[np.uint64(WIN_STREAKS + min(losses, LONGEST_GAP) - wins)]
            gap = _SINCE_BIG_BAND[np.uint64(min(since_big, LONGEST_GAP))]
            previous, lagged = tiers[(done - 1) & 255], min(tiers[(done - lag) & 255], 1)
            _add(table, first[PREVIOUS] + 4 * (1 + previous) * (done > 0), scores)
            _add(table, first[LAGGED] + 4 * (1 + lagged) * (done >= lag), scores)
            _add(table, first[STREAK] + 4 * streak * streak_known, scores)
            _add(table, first[SINCE_BIG] + 4 * gap * gap_known, scores)
            _add(table, first[POSITION] + 4 * (1 + cell_levels[cell, 0]), scores)
            _add(table, first[STAKE] + 4 * (1 + cell_levels[cell, 1]), scores)
            _add(table, first[BY] + 4 * (1 + cell_levels[cell, 2]), scores)
            _add(table, first[PERIOD] + 4 * (1 + place), scores)
            _add(table, first[ENDING] + 4 * min(length - done, 4), scores)
            so_far = 1 / math.sqrt(max(done, 1))
            for window in range(len(_WINDOWS)):
                score, steps = _WINDOWS[window, 0], _WINDOWS[window, 1]
                total = totals[score, done & 255]
                if steps:
                    heat = (total - totals[score, (done - steps) & 255]) * (1 / math.sqrt(steps))
                else:
                    heat = total * so_far
                band = 1 + min(max(int(heat + HEAT_BANDS / 2), 0), HEAT_BANDS - 1)
                _add(
                    table, first[FIRST_WINDOW + window] + 4 * band * (done >= max(steps, 8)), scores
                )

            now, following = done & 255, (done + 1) & 255
            totals[0, following] = totals[0, now] + (scores[1] - mean[0]) * inverse_spread[0]
            totals[1, following] = totals[1, now] + (scores[2] - mean[1]) * inverse_spread[1]
            tiers[now] = tier[outcome]
            streak_known |= (done > 0) & (won != min(previous, 1))
            gap_known |= big
            losses, wins = (losses + 1) * (1 - won), min(wins + 1, WIN_STREAKS) * won
            since_big = since_big * (1 - big) + 1
            place = place + 1 if place + 1 < period else 0


@kernel
def find_phrases(
    classes: Codes, offsets: Integers, tier: Integers, surprise: Floats
) -> tuple[Hashes, Integers]:
    """Hashes of runs of outcomes too unlikely to recur by chance, and the unit of each.

    A phrase opens with its unit or with a big win, so copies match wherever they begin.
    """
    hashes = np.empty(len(classes) // PHRASE_STEPS, np.uint64)
    units = np.empty(len(hashes), np.int64)
    found = 0
    for unit in range(len(offsets) - 1):
        digest, bits, steps = GOLDEN, 0.0, 0
        for step in range(offsets[unit], offsets[unit + 1]):
            outcome = classes[step]
            if steps or step == offsets[unit] or tier[outcome] == 2:
                digest = (digest ^ (digest >> np.uint64(29)) ^ np.uint64(outcome)) * GOLDEN
                # A session that never wins is odd, but is no copy of another such.
                bits += surprise[outcome] * (steps == 0 or outcome != classes[step - 1])
                steps += 1
                if bits >= PHRASE_BITS and steps >= PHRASE_STEPS:
                    hashes[found], units[found] = digest, unit
                    found += 1
                    digest, bits, steps = GOLDEN, 0.0, 0
    return hashes[:found], units[:found]
