"""The loops that reduce every spin to sums by group.

A context is something known before a spin is played, such as the losing streak so far. Sums of
the outcome by context do not depend on when players choose to stop.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gia_dist.jit import kernel, kernel_with
from gia_dist.runs.block import Floats, Integers

Codes = NDArray[np.int32]
Hashes = NDArray[np.uint64]

# The contexts. In each, category 0 takes the steps that have too little history.
PREVIOUS, LAGGED, STREAK, SINCE_BIG, POSITION, PERIOD, STAKE, BY, ENDING = range(9)
# Then one for each (score, steps) here; 0 steps means the whole session so far.
WINDOWS = ((0, 8), (0, 32), (0, 128), (1, 16), (1, 128), (0, 0), (1, 0))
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
_LOSS_STREAK_BAND = np.searchsorted(LOSS_STREAK_EDGES, np.arange(LONGEST_GAP + 1), side="right")
_SINCE_BIG_BAND = np.searchsorted(SINCE_BIG_EDGES, np.arange(LONGEST_GAP + 1), side="right")

PHRASE_BITS = 72.0  # Two of a million phrases then agree by chance once in 10**10 runs.
PHRASE_STEPS = 32
_ODD = np.uint64(0x9E3779B97F4A7C15)


@kernel
def band_of(values: Floats, edges: Floats) -> Codes:
    """`np.searchsorted(edges, values)`, with a cache, since games repeat few values."""
    bands = np.empty(len(values), np.int32)
    cached_bits = np.full(4096, np.uint64(0xFFFFFFFFFFFFFFFF))
    cached_band = np.zeros(4096, np.int32)
    all_bits = values.view(np.uint64)
    for step in range(len(values)):
        bits = all_bits[step]
        slot = (bits * _ODD) >> np.uint64(52)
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
    first = by_group.shape[1] - AMOUNTS
    for unit in range(len(rows)):
        row = rows[unit]
        for step in range(offsets[unit], offsets[unit + 1]):
            result, outcome, cell = net[step], classes[step], cells[step]
            staked = stake[step] if len(stake) else 1.0
            clipped = min(max(result, clip[0]), clip[1])
            amounts = (result, clipped, (clipped - centre) ** 2, result**2, staked, staked * result)
            by_group[row, outcome] += 1
            by_cell[cell, outcome] += 1
            for amount in range(AMOUNTS):
                by_group[row, first + amount] += amounts[amount]
                by_cell[cell, first + amount] += amounts[amount]
            cell_steps[row, cell] += 1
            class_money[outcome] += staked * (result + 1)


@kernel_with(inline="always")
def _heat(excess: float, scale: float) -> int:
    return 1 + int(min(max(excess * scale + HEAT_BANDS / 2, 0.0), HEAT_BANDS - 1.0))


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
    history = np.zeros((256, 2))  # A ring of running totals, in deviations.
    category = np.zeros(CONTEXTS, np.int64)
    for unit in range(len(rows)):
        row, first, length = rows[unit], offsets[unit], offsets[unit + 1] - offsets[unit]
        place = starts[unit] % period
        streak = 0  # Losses so far, or minus the wins.
        since_big = 0
        # A stretch does not know how long the streaks were that it began in.
        streak_known = gap_known = starts[unit] == 0
        history[0, 0] = history[0, 1] = 0.0
        for done in range(length):
            step = first + done
            outcome, cell = classes[step], cells[step]
            category[PREVIOUS] = 1 + tier[classes[step - 1]] if done else 0
            category[LAGGED] = 1 + min(tier[classes[step - lag]], 1) if done >= lag else 0
            losing = WIN_STREAKS + _LOSS_STREAK_BAND[min(max(streak, 0), LONGEST_GAP)]
            winning = WIN_STREAKS + 1 + max(streak, -WIN_STREAKS)
            category[STREAK] = (losing if streak > 0 else winning) * (streak_known & (done > 0))
            category[SINCE_BIG] = _SINCE_BIG_BAND[min(since_big, LONGEST_GAP)] * gap_known
            category[POSITION] = 1 + cell_levels[cell, 0]
            category[STAKE] = 1 + cell_levels[cell, 1]
            category[BY] = 1 + cell_levels[cell, 2]
            category[PERIOD] = 1 + place
            category[ENDING] = 1 + min(length - done - 1, 3)
            for window in range(len(WINDOWS)):
                score, steps = WINDOWS[window]
                total = history[done & 255, score]
                if steps:
                    total -= history[(done - steps) & 255, score]
                heat = _heat(total, 1 / math.sqrt(steps if steps else max(done, 1)))
                category[FIRST_WINDOW + window] = heat if done >= max(steps, 8) else 0

            won = level[outcome] - cell_scores[cell, 0]
            paid = min(max(net[step], clip[0]), clip[1]) - cell_scores[cell, 1]
            big = (tier[outcome] == 2) - cell_scores[cell, 2]
            for context in range(CONTEXTS):
                column = np.uint64(first_column[context] + category[context])
                table[row, column, COUNT] += 1.0
                table[row, column, LEVEL] += won
                table[row, column, CLIPPED] += paid
                table[row, column, BIG] += big

            history[(done + 1) & 255, 0] = history[done & 255, 0] + (won - centre[0]) / spread[0]
            history[(done + 1) & 255, 1] = history[done & 255, 1] + (paid - centre[1]) / spread[1]
            following = min(streak, 0) - 1 if tier[outcome] else max(streak, 0) + 1
            streak_known |= following * streak < 0
            gap_known |= tier[outcome] == 2
            streak = following
            since_big = 1 if tier[outcome] == 2 else since_big + 1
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
        digest, bits, steps = _ODD, 0.0, 0
        for step in range(offsets[unit], offsets[unit + 1]):
            outcome = classes[step]
            if steps or step == offsets[unit] or tier[outcome] == 2:
                digest = (digest ^ (digest >> np.uint64(29)) ^ np.uint64(outcome)) * _ODD
                bits += surprise[outcome]
                steps += 1
                if bits >= PHRASE_BITS and steps >= PHRASE_STEPS:
                    hashes[found], units[found] = digest, unit
                    found += 1
                    digest, bits, steps = _ODD, 0.0, 0
    return hashes[:found], units[:found]
