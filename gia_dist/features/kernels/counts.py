"""Counts of points, crossings, streaks, peaks and leading digits."""

import math
from functools import cache

import numpy as np

from gia_dist.array_kernels import exact
from gia_dist.features import names
from gia_dist.features.kernels.batch import SeriesBatch

SIGMAS = np.array(names.SIGMAS, dtype=np.float64)
CROSSED_LEVELS = np.array(names.CROSSED_LEVELS, dtype=np.float64)
# For `count_above`, `count_below`, `value_count` and `range_count`, with both ends included.
BOUNDS = np.array(
    [
        (0, math.inf),
        (-math.inf, 0),
        *((level, level) for level in names.LEVELS),
        *((low, math.nextafter(high, -math.inf)) for low, high in names.RANGES),
    ]
)
PEAK_SUPPORTS = np.array(names.PEAK_SUPPORTS)
BENFORD = np.log10(1 + 1 / np.arange(1, 10))


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    bounds = np.broadcast_to(BOUNDS, (len(table), *BOUNDS.shape)).copy()
    counts = _count_within(batch.values, batch, bounds)
    table["count_above"], table["count_below"] = np.hsplit(
        counts[:, :2] / batch.lengths[:, None], 2
    )
    table["value_count"], table["range_count"] = np.hsplit(counts[:, 2:], [len(names.LEVELS)])
    bounds = np.zeros((len(table), len(SIGMAS), 2))
    bounds[:, :, 1] = table["standard_deviation"][:, None] * SIGMAS
    beyond = batch.lengths[:, None] - _count_within(np.abs(batch.centred), batch, bounds)
    table["ratio_beyond_r_sigma"] = beyond / batch.lengths[:, None]
    _count_crossings(batch.values, batch.offsets, table)
    _measure_streaks(batch.centred, batch.offsets, table)
    _count_peaks(batch.values, batch.offsets, np.empty(batch.longest, np.int64), table)

    digits = np.zeros((len(table), len(BENFORD)))
    _count_leading_digits(batch.ordered, batch.offsets, _list_digit_edges(), digits)
    digits -= digits.mean(axis=1, keepdims=True)
    law = BENFORD - BENFORD.mean()
    spreads = np.sqrt((digits**2).sum(axis=1) * (law @ law))
    table["benford_correlation"] = (digits * law).sum(axis=1) / spreads


@cache
def _list_digit_edges() -> np.ndarray:
    """Where the first decimal digit changes. Parsed, so that 0.3 starts with a 3 as it prints."""
    return np.array([float(f"{d}e{power}") for power in range(-323, 309) for d in range(1, 10)])


def _count_within(points: np.ndarray, batch: SeriesBatch, bounds: np.ndarray) -> np.ndarray:
    """For each series and each of its pairs of bounds, both of which are included."""
    counts = np.empty(bounds.shape[:2])
    _count_between(points, batch.offsets, bounds, counts)
    return counts


@exact
def _count_between(
    points: np.ndarray, offsets: np.ndarray, bounds: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(counts)):
        x = points[offsets[i] : offsets[i + 1]]
        for slot in range(counts.shape[1]):
            low, high, count = bounds[i, slot, 0], bounds[i, slot, 1], 0
            for t in range(len(x)):
                count += (x[t] >= low) & (x[t] <= high)
            counts[i, slot] = count


@exact
def _count_crossings(values: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        n = len(x)
        for slot in range(len(CROSSED_LEVELS)):
            crossings = 0
            for t in range(n - 1):
                crossings += (x[t] > CROSSED_LEVELS[slot]) != (x[t + 1] > CROSSED_LEVELS[slot])
            row.number_crossing_m[slot] = crossings


@exact
def _measure_streaks(centred: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(table)):
        x, row = centred[offsets[i] : offsets[i + 1]], table[i]
        above = below = streak_above = streak_below = longest_above = longest_below = 0
        for t in range(len(x)):
            above += x[t] > 0
            below += x[t] < 0
            streak_above = (streak_above + 1) * (x[t] > 0)
            streak_below = (streak_below + 1) * (x[t] < 0)
            longest_above = max(longest_above, streak_above)
            longest_below = max(longest_below, streak_below)
        row.count_above_mean = above
        row.count_below_mean = below
        row.longest_strike_above_mean = longest_above
        row.longest_strike_below_mean = longest_below


@exact
def _count_peaks(
    values: np.ndarray, offsets: np.ndarray, places: np.ndarray, table: np.ndarray
) -> None:
    for i in range(len(table)):
        x, peaks = values[offsets[i] : offsets[i + 1]], table[i].number_peaks
        found = 0
        for t in range(len(x) - 2):
            places[found] = t + 1
            found += (x[t + 1] > x[t]) & (x[t + 1] > x[t + 2])
        # Each further step outwards keeps the places that still stand above both sides.
        reach = 1
        for slot in range(len(PEAK_SUPPORTS)):
            while found and reach < PEAK_SUPPORTS[slot]:
                reach += 1
                kept = 0
                for peak in range(found):
                    t = places[peak]
                    if reach <= t < len(x) - reach:
                        places[kept] = t
                        kept += (x[t] > x[t - reach]) & (x[t] > x[t + reach])
                found = kept
            peaks[slot] = found


@exact
def _count_leading_digits(
    ordered: np.ndarray, offsets: np.ndarray, edges: np.ndarray, digits: np.ndarray
) -> None:
    # Sorted values have neighbouring edges, so each search starts where the last one ended.
    edge = len(edges) // 2
    for i in range(len(digits)):
        for t in range(offsets[i], offsets[i + 1]):
            size = abs(ordered[t])
            if size >= edges[0]:
                while size < edges[edge]:
                    edge -= 1
                while size >= edges[edge + 1]:
                    edge += 1
                digits[i, edge % len(BENFORD)] += 1
