"""Checking a sample, and measuring its spread without its outliers."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gia_dist.array_kernels import summing
from gia_dist.errors import InputError
from gia_dist.jit import read_only

NOT_FINITE = "A sample must not hold NaN or infinity."

# An outlier lies beyond the first or ninth decile by this many times the distance between them:
# 11.5 deviations from the mean of a normal sample. So many points are enough to place the deciles.
FENCE = 4
DECILE_POINTS = 4096
# A spread under this share of the values is only rounding.
ROUNDING = 1e-13


def check_sample(values: ArrayLike) -> np.ndarray:
    """A flat, read-only view. Callers check for NaN in a pass that they make anyway."""
    sample = np.ascontiguousarray(values, dtype=np.float64)
    if sample.size == 0 or sample.size != max(sample.shape):
        raise InputError(f"A sample must be one non-empty column; got the shape {sample.shape}.")
    return read_only(sample.reshape(-1))


def sort_sample(values: ArrayLike) -> np.ndarray:
    ordered = np.sort(check_sample(values))
    if not np.isfinite(ordered[[0, -1]]).all():
        raise InputError(NOT_FINITE)
    return ordered


def estimate_deviation(sample: np.ndarray) -> float:
    """The standard deviation without the outliers. Zero if nearly all the values are one."""
    if sample.size > DECILE_POINTS:
        ordered = np.sort(
            sample[np.random.default_rng(0).integers(sample.size, size=DECILE_POINTS)]
        )
    else:
        ordered = np.sort(sample)
    # Where most values are equal, as most wins are 0, percentiles take the place of the deciles.
    for tail in (len(ordered) // 10, len(ordered) // 100):
        low, high = float(ordered[tail]), float(ordered[-1 - tail])
        if not are_equal(low, high):
            break
    centre, reach = float(ordered[len(ordered) // 2]), FENCE * (high - low)
    unit = reach or 1.0  # So that squares neither overflow nor vanish.
    bounds = low - reach, high + reach
    deviation = unit * _measure_deviation(read_only(sample), centre, 1 / unit, *bounds)
    if not math.isfinite(deviation):
        raise InputError(NOT_FINITE)
    return deviation if deviation > ROUNDING * abs(centre) else 0.0


def are_equal(values: ArrayLike, value: float) -> np.ndarray:
    """But for rounding."""
    return np.isclose(values, value, rtol=10 * ROUNDING, atol=0)


@summing
def _measure_deviation(
    sample: np.ndarray, centre: float, scale: float, low: float, high: float
) -> float:
    """Of the values within the bounds, times `scale`, or NaN if any value is not finite."""
    # One pass; measuring from a point of the sample keeps a large mean from cancelling.
    count = total = squares = 0.0
    for i in range(len(sample)):
        inside = 1.0 if (sample[i] >= low) & (sample[i] <= high) else 0.0
        offset = (sample[i] - centre) * (scale if inside else 0.0)
        count += inside
        total += offset
        squares += offset * offset
    return math.sqrt((squares - total * total / count) / (count - 1 if count > 1 else 1.0))
