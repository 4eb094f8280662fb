"""The loops that reduce every spin to sums by group.

A context is something known before a spin is played, such as the losing streak so far. Sums of
the outcome by context do not depend on when players choose to stop.
"""

import math

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.adding import add_to_rows
from gia_dist.hashing import GOLDEN
from gia_dist.jit import kernel, kernel_with

Codes = NDArray[np.uint32]  # Unsigned, so that numba checks no index for a wrap-around.

# The contexts. In each, category 0 takes the steps that have too little history.
PREVIOUS, LAGGED, STREAK, SINCE_BIG, POSITION, PERIOD, STAKE, BY, ENDING = range(9)
# Then one for each (score, steps) here; 0 steps means the whole session so far.
WINDOWS = ((0, 8), (0, 32), (0, 128), (1, 16), (1, 128), (0, 0), (1, 0))
_WINDOWS = np.array(WINDOWS)
_WINDOW_COUNT = len(WINDOWS)
FEWEST_STEPS = 8  # Before a window has a heat. None is shorter.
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
            add_to_rows(by_group, 1, (row * width,), (width - AMOUNTS,), amounts)
            add_to_rows(by_cell, 1, (cell * width,), (width - AMOUNTS,), amounts)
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
    longest = 0
    for unit in range(len(rows)):
        longest = max(longest, offsets[unit + 1] - offsets[unit])
    scores = np.empty((longest, 3))
    totals = np.zeros((2, longest))  # Of the first two scores before each step, in deviations.
    heats = np.empty((_WINDOW_COUNT, longest), np.uint8)
    tiers = np.zeros(256, np.int64)  # A ring.
    inverse_spread = 1 / spread[0], 1 / spread[1]
    mean = centre[0], centre[1]
    first = to_fixed_tuple(first_column, CONTEXTS)
    for unit in range(len(rows)):
        start, length = np.uint64(offsets[unit]), offsets[unit + 1] - offsets[unit]
        level_total = clipped_total = 0.0
        for step in range(np.uint64(length)):
            outcome, cell = classes[start + step], cells[start + step]
            own_level = level[outcome] - cell_scores[cell, 0]
            clipped = min(max(net[start + step], clip[0]), clip[1]) - cell_scores[cell, 1]
            scores[step, 0], scores[step, 1] = own_level, clipped
            scores[step, 2] = (tier[outcome] >> 1) - cell_scores[cell, 2]
            totals[0, step], totals[1, step] = level_total, clipped_total
            level_total += (own_level - mean[0]) * inverse_spread[0]
            clipped_total += (clipped - mean[1]) * inverse_spread[1]
        _find_heats(totals, length, heats)

        own = table[rows[unit]]
        place = starts[unit] % period
        losses = wins = since_big = 0
        # A stretch does not know how long the streaks were that it began in.
        streak_known = gap_known = int(starts[unit] == 0)
        for done in range(length):
            at = np.uint64(done)
            outcome, cell = classes[start + at], cells[start + at]
            won, big = min(tier[outcome], 1), tier[outcome] >> 1
            sums = (1.0, scores[at, 0], scores[at, 1], scores[at, 2])
            # Outcomes are random, so a branch on one would be mispredicted half the time.
            streak = _STREAK_BAND[np.uint64(WIN_STREAKS + min(losses, LONGEST_GAP) - wins)]
            gap = _SINCE_BIG_BAND[np.uint64(min(since_big, LONGEST_GAP))]
            previous, lagged = tiers[(done - 1) & 255], min(tiers[(done - lag) & 255], 1)
            categories = (
                (1 + previous) * (done > 0),
                (1 + lagged) * (done >= lag),
                streak * streak_known,
                gap * gap_known,
                1 + cell_levels[cell, 0],
                1 + place,
                1 + cell_levels[cell, 1],
                1 + cell_levels[cell, 2],
                min(length - done, 4),
                # One for each of the WINDOWS. A loop over them costs a fifth of the kernel's time.
                *(heats[0, at], heats[1, at], heats[2, at], heats[3, at]),
                *(heats[4, at], heats[5, at], heats[6, at]),
            )
            add_to_rows(own, 4, first, categories, sums)

            tiers[done & 255] = tier[outcome]
            streak_known |= (done > 0) & (won != min(previous, 1))
            gap_known |= big
            losses, wins = (losses + 1) * (1 - won), min(wins + 1, WIN_STREAKS) * won
            since_big = since_big * (1 - big) + 1
            place = place + 1 if place + 1 < period else 0


@kernel_with(_nrt=False, fastmath={"nnan", "nsz"})
def _find_heats(totals: Floats, length: int, heats: NDArray[np.uint8]) -> None:
    """Each window's category at each step of a unit, in loops that vectorise."""
    for window in range(_WINDOW_COUNT):
        score, steps = _WINDOWS[window, 0], _WINDOWS[window, 1]
        ready = min(max(steps, FEWEST_STEPS), length)
        for at in range(np.uint64(ready)):
            heats[window, at] = 0
        now, before, bands = totals[score, ready:], totals[score], heats[window, ready:length]
        if steps:
            scale = 1 / math.sqrt(steps)
            for at in range(len(bands)):
                bands[at] = _heat_band((now[at] - before[at]) * scale)
        else:
            for at in range(len(bands)):
                bands[at] = _heat_band(now[at] * (1 / math.sqrt(np.int32(ready + at))))


@kernel_with(inline="always")
def _heat_band(heat: float) -> np.int32:
    return np.int32(min(max(heat + HEAT_BANDS / 2, 0.0), HEAT_BANDS - 1.0)) + np.int32(1)
