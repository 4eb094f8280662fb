"""What the sorted values tell: extremes, repeats, quantiles, and the changes between quantiles."""

import numpy as np

from gia_dist.array_kernels import exact, exact_inner, inlined, summing_inner
from gia_dist.features import names
from gia_dist.features.kernels.batch import SeriesBatch
from gia_dist.features.names import DRIFT_BINS, LARGEST_VALUES

DECILES = np.array(names.DECILES)
CORRIDOR_EDGES = np.array(names.CORRIDOR_EDGES)
RANGE_SHARES = names.RANGE_SHARE_STEP * np.arange(20)


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    _locate_extremes(batch.values, batch.ordered, batch.offsets, table)
    _count_repeats(batch.ordered, batch.offsets, table)
    _measure_quantiles(
        batch.values, batch.ordered, batch.offsets, np.empty(len(CORRIDOR_EDGES)), table
    )


def bin_drift(batch: SeriesBatch) -> np.ndarray:
    """For each series and quantile bin: the count, sum and summed next change of its points.

    All are zero where two edges of the bins tie.
    """
    # As in pandas.qcut, a level that floating point cannot hold is rounded up.
    steps = np.arange(DRIFT_BINS + 1)
    levels = np.linspace(0, 1, DRIFT_BINS + 1)
    levels = np.where(DRIFT_BINS * levels == steps, levels, np.nextafter(levels, 1))
    bins = np.zeros((len(batch.lengths), DRIFT_BINS, 3))
    scratch = np.empty(batch.longest), np.empty(len(levels))
    _bin_changes(batch.values, batch.ordered, batch.offsets, levels, *scratch, bins)
    return bins


@exact_inner
def _interpolate_quantile(ordered: np.ndarray, level: float) -> float:
    position = (len(ordered) - 1) * level
    below = int(position)
    low, high = ordered[below], ordered[min(below + 1, len(ordered) - 1)]
    share = position - below
    # From the nearer end, as NumPy does it.
    return low + (high - low) * share if share < 0.5 else high - (high - low) * (1 - share)


@exact
def _locate_extremes(
    values: np.ndarray, ordered: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> None:
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        rising = ordered[offsets[i] : offsets[i + 1]]
        n = len(x)
        low, high = rising[0], rising[n - 1]
        row.minimum, row.maximum, row.absolute_maximum = low, high, max(-low, high)
        first_low = first_high = n
        last_low = last_high = 0
        for t in range(n):
            if x[t] == low:
                first_low, last_low = min(first_low, t), t
            if x[t] == high:
                first_high, last_high = min(first_high, t), t
        row.first_location_of_minimum = first_low / n
        row.first_location_of_maximum = first_high / n
        row.last_location_of_minimum = (last_low + 1) / n
        row.last_location_of_maximum = (last_high + 1) / n
        row.has_duplicate_min = first_low < last_low
        row.has_duplicate_max = first_high < last_high

        if n > LARGEST_VALUES:
            total, left, right = 0.0, 0, n - 1
            for _ in range(LARGEST_VALUES):
                negative = -rising[left] > rising[right]
                total += max(-rising[left], rising[right])
                left, right = left + negative, right - 1 + negative
            row.mean_n_absolute_max[0] = total / LARGEST_VALUES


@exact
def _count_repeats(ordered: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(table)):
        rising, row = ordered[offsets[i] : offsets[i + 1]], table[i]
        n = len(rising)
        # A repeat equals the point before it; the first repeat of a value marks it as recurring.
        repeats = recurring = 0
        repeats_sum = recurring_sum = 0.0
        was_repeat = False
        for t in range(n - 1):
            is_repeat = rising[t + 1] == rising[t]
            is_first = is_repeat > was_repeat
            repeats += is_repeat
            recurring += is_first
            repeats_sum += is_repeat * rising[t]
            recurring_sum += is_first * rising[t]
            was_repeat = is_repeat
        row.has_duplicate = repeats > 0
        row.ratio_value_number_to_time_series_length = (n - repeats) / n
        row.percentage_of_reoccurring_values_to_all_values = recurring / (n - repeats)
        row.percentage_of_reoccurring_datapoints_to_all_datapoints = (repeats + recurring) / n
        row.sum_of_reoccurring_values = recurring_sum
        row.sum_of_reoccurring_data_points = repeats_sum + recurring_sum


@inlined
def _is_inside(start: float, end: float, low: float, high: float) -> float:
    return 1.0 if (start >= low) & (start <= high) & (end >= low) & (end <= high) else 0.0


@summing_inner
def _measure_corridor(x: np.ndarray, low: float, high: float, found: np.ndarray) -> None:
    """Mean and variance of the changes, then of their sizes, that stay between the bounds."""
    count = total = sizes = 0.0
    for t in range(len(x) - 1):
        inside = _is_inside(x[t], x[t + 1], low, high)
        change = inside * (x[t + 1] - x[t])
        count += inside
        total += change
        sizes += abs(change)
    count = max(count, 1.0)
    mean, mean_size = total / count, sizes / count
    spread = 0.0
    for t in range(len(x) - 1):
        inside = _is_inside(x[t], x[t + 1], low, high)
        excess = inside * (abs(x[t + 1] - x[t]) - mean_size)
        spread += excess * excess
    found[0], found[2], found[3] = mean, mean_size, spread / count
    found[1] = spread / count + (mean_size - mean) * (mean_size + mean)


@exact
def _measure_quantiles(
    values: np.ndarray,
    ordered: np.ndarray,
    offsets: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
) -> None:
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        rising = ordered[offsets[i] : offsets[i + 1]]
        row.median = (rising[(len(x) - 1) // 2] + rising[len(x) // 2]) / 2
        for slot in range(len(DECILES)):
            row.quantile[slot] = _interpolate_quantile(rising, DECILES[slot])

        extent, lean = row.maximum - row.minimum, abs(row["mean"] - row.median)
        for slot in range(len(row.symmetry_looking)):
            row.symmetry_looking[slot] = lean < RANGE_SHARES[slot] * extent
        for slot in range(len(row.large_standard_deviation)):
            limit = RANGE_SHARES[slot + 1] * extent
            row.large_standard_deviation[slot] = row.standard_deviation > limit

        for edge in range(len(edges)):
            edges[edge] = _interpolate_quantile(rising, CORRIDOR_EDGES[edge])
        slot = 0
        for low in range(len(edges)):
            for high in range(low + 1, len(edges)):
                _measure_corridor(x, edges[low], edges[high], row.change_quantiles[slot:])
                slot += 4


@exact
def _bin_changes(
    values: np.ndarray,
    ordered: np.ndarray,
    offsets: np.ndarray,
    levels: np.ndarray,
    scratch: np.ndarray,
    edges: np.ndarray,
    bins: np.ndarray,
) -> None:
    for i in range(len(bins)):
        x, rising = values[offsets[i] : offsets[i + 1]], ordered[offsets[i] : offsets[i + 1]]
        steps = len(x) - 1
        if steps == 0:
            continue
        # The last point has no next change, so it is left out of the quantiles.
        for t in range(steps):
            scratch[t] = rising[t] if rising[t] < x[steps] else rising[t + 1]
        distinct = True
        for edge in range(len(edges)):
            edges[edge] = _interpolate_quantile(scratch[:steps], levels[edge])
            if edge and edges[edge] == edges[edge - 1]:
                distinct = False
                break
        for t in range(steps * distinct):
            place = 0
            for edge in range(1, DRIFT_BINS):
                place += edges[edge] < x[t]
            bins[i, place, 0] += 1
            bins[i, place, 1] += x[t]
            bins[i, place, 2] += x[t + 1] - x[t]
