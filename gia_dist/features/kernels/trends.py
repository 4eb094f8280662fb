"""Straight lines fitted to a series, and to aggregates of its chunks."""

import math

import numpy as np
from scipy.special import stdtr

from gia_dist.array_kernels import Count, exact, exact_inner
from gia_dist.features import names
from gia_dist.features.kernels.batch import SeriesBatch

CHUNK_LENGTHS = np.array(names.CHUNK_LENGTHS)
AGGREGATES = 4


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    _fit_trends(batch.values, batch.offsets, np.empty((AGGREGATES, batch.longest)), table)
    r, freedom = table["linear_trend"][:, 1], batch.lengths - 2.0
    p_values = 2 * stdtr(freedom, -np.abs(r) * np.sqrt(freedom / ((1 - r) * (1 + r))))
    # Two points fit any line: SciPy gives 1 where they are level, and 0 otherwise.
    table["linear_trend"][:, 0] = np.where(freedom == 0, np.isnan(r), p_values)


@exact_inner
def _fit_line(y: np.ndarray, found: np.ndarray, stride: Count) -> None:
    """Write the correlation, intercept, slope and the slope's error, `stride` apart."""
    n = float(len(y))
    # Measured from the first point, a level series has no spread at all, not a rounding error.
    mean = 0.0
    for t in range(len(y)):
        mean += y[t] - y[0]
    mean = mean / n + y[0]
    middle, time_squares = (n - 1) / 2, n * (n * n - 1) / 12
    squares = products = 0.0
    for t in range(len(y)):
        squares += (y[t] - mean) * (y[t] - mean)
        products += (y[t] - mean) * (t - middle)
    r = products / math.sqrt(time_squares * squares)
    if abs(r) > 1:
        r = math.copysign(1.0, r)
    slope = products / time_squares
    found[0] = r
    found[stride] = mean - slope * middle
    found[2 * stride] = slope
    found[3 * stride] = 0.0 if n == 2 else math.sqrt((1 - r * r) * squares / time_squares / (n - 2))


@exact_inner
def _aggregate(x: np.ndarray, size: int, aggregates: np.ndarray) -> int:
    """Each chunk's maximum, minimum, mean and variance; returns how many chunks there are."""
    chunks = (len(x) + size - 1) // size
    for place in range(chunks):
        chunk = x[place * size : (place + 1) * size]
        high = low = chunk[0]
        total = squares = 0.0
        for t in range(len(chunk)):
            high = chunk[t] if chunk[t] > high else high
            low = chunk[t] if chunk[t] < low else low
            total += chunk[t]
        mean = total / len(chunk)
        for t in range(len(chunk)):
            squares += (chunk[t] - mean) * (chunk[t] - mean)
        aggregates[0, place] = high
        aggregates[1, place] = low
        aggregates[2, place] = mean
        aggregates[3, place] = squares / len(chunk)
    return chunks


@exact
def _fit_trends(
    values: np.ndarray, offsets: np.ndarray, aggregates: np.ndarray, table: np.ndarray
) -> None:
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        _fit_line(x, row.linear_trend[1:], np.int64(1))
        stride = len(CHUNK_LENGTHS) * AGGREGATES
        for slot in range(len(CHUNK_LENGTHS)):
            if CHUNK_LENGTHS[slot] < len(x):
                chunks = _aggregate(x, CHUNK_LENGTHS[slot], aggregates)
                for kind in range(AGGREGATES):
                    found = row.agg_linear_trend[slot * AGGREGATES + kind :]
                    _fit_line(aggregates[kind][:chunks], found, stride)
