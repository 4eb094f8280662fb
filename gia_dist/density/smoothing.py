"""Gaussian kernel density estimates."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gia_dist.array_kernels import exact
from gia_dist.density.samples import NOT_FINITE, check_sample, estimate_deviation, sort_sample
from gia_dist.errors import InputError

# Up to this size every point is summed, as far out as its Gaussian is above zero in float64.
EXACT_POINTS = 2048
EXACT_REACH = 39.0

# Larger samples are binned linearly, which errs by at most 1 / (8 * 32**2) of a point's peak.
NODES_PER_BANDWIDTH = 32
BINNED_REACH = 8.0
MAX_NODES = 1 << 22


def kde(sample: ArrayLike, grid: ArrayLike, bandwidth: float | None = None) -> np.ndarray:
    """Estimate a sample's density with Gaussian kernels.

    Parameters
    ----------
    sample : array-like of float
        One column of finite values.
    grid : array-like of float
        Where to evaluate the density, in any order, spacing and shape.
    bandwidth : float, optional
        The Gaussian's standard deviation. The default is Scott's rule, as in SciPy, except that
        far outliers do not widen it. For a sample with no spread it is the grid's mean step.

    Returns
    -------
    numpy.ndarray
        The density, in the shape of the grid.

    Examples
    --------
    >>> kde([0.0, 2.0], [0.0, 1.0], bandwidth=1).round(3)
    array([0.226, 0.242])
    """
    sample = check_sample(sample)
    points = np.array(grid, dtype=np.float64).reshape(-1)
    if not np.isfinite(points).all():
        raise InputError("The grid must not hold NaN or infinity.")
    if points.size == 0:
        return np.zeros(np.shape(grid))
    if bandwidth is None:
        bandwidth = choose_bandwidth(sample) or np.ptp(points) / max(points.size - 1, 1) or 1.0
    bandwidth = float(bandwidth)
    if not 0 < bandwidth < math.inf:
        raise InputError(f"The bandwidth must be a number above 0; got {bandwidth}.")

    if sample.size <= EXACT_POINTS:
        nodes, weights, reach = sort_sample(sample), np.ones(sample.size), EXACT_REACH
    else:
        reach = BINNED_REACH
        low, high = points.min() - reach * bandwidth, points.max() + reach * bandwidth
        nodes, weights = _bin_sample(sample, low, high, bandwidth / NODES_PER_BANDWIDTH)
    firsts = np.searchsorted(nodes, points - reach * bandwidth)
    lasts = np.searchsorted(nodes, points + reach * bandwidth, side="right")
    sums = np.zeros(points.size)
    _add_gaussians(nodes, weights, points, firsts, lasts, bandwidth, sums)
    return sums.reshape(np.shape(grid)) / (sample.size * bandwidth * math.sqrt(2 * math.pi))


def choose_bandwidth(sample: np.ndarray) -> float:
    """Scott's rule, on the deviation without the outliers. Zero if there is no such spread."""
    return estimate_deviation(sample) * sample.size**-0.2


def _bin_sample(
    sample: np.ndarray, low: float, high: float, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Sorted nodes, and their weights, that stand for the sample between the bounds."""
    if (high - low) / step > MAX_NODES:
        # A lattice this wide would be nearly empty: list only the cells that hold points.
        ordered = sort_sample(sample)
        starts = np.flatnonzero(np.diff(np.floor(ordered / step), prepend=-np.inf))
        counts = np.diff(starts, append=ordered.size).astype(np.float64)
        return np.add.reduceat(ordered, starts) / counts, counts
    cells = np.zeros((int((high - low) / step) + 2, 2))
    if not _fill_cells(sample, low, 1 / step, cells):
        raise InputError(NOT_FINITE)
    counts, shares = cells.T
    weights = counts - shares
    weights[1:] += shares[:-1]
    occupied = np.flatnonzero(weights)
    return low + step * occupied, weights[occupied]


@exact
def _fill_cells(sample: np.ndarray, low: float, scale: float, cells: np.ndarray) -> bool:
    """Count each cell's points and sum their offsets in it; False if any is not finite."""
    end = float(len(cells) - 1)
    for i in range(len(sample)):
        position = (sample[i] - low) * scale
        if 0.0 <= position < end:
            # Through a signed integer, which converts in one instruction.
            cell = np.uint64(np.int64(position))
            cells[cell, 0] += 1.0
            cells[cell, 1] += position - np.floor(position)
        elif not math.isfinite(sample[i]):
            return False
    return True


@exact
def _add_gaussians(
    nodes: np.ndarray,
    weights: np.ndarray,
    points: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    bandwidth: float,
    sums: np.ndarray,
) -> None:
    for i in range(len(points)):
        for node in range(firsts[i], lasts[i]):
            distance = (nodes[node] - points[i]) / bandwidth
            sums[i] += weights[node] * math.exp(-0.5 * distance * distance)
