"""How far apart two samples' distributions lie."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gia_dist.array_kernels import exact
from gia_dist.density.samples import are_equal, sort_sample
from gia_dist.density.smoothing import BINNED_REACH, choose_bandwidth, kde

GRID_POINTS_PER_BANDWIDTH = 4
# A value that holds more than this share of a sample is a point mass, which no kernel should blur.
POINT_MASS = 0.8
# In bandwidths from the median. Further out, floating point could not lay a grid around a value.
FARTHEST = 1e12


def wasserstein(a: ArrayLike, b: ArrayLike) -> float:
    """Compute the exact Wasserstein-1 (earth mover's) distance between two samples.

    Parameters
    ----------
    a, b : array-like of float
        Two columns of finite values, of any sizes.

    Returns
    -------
    float
        The area between their distribution functions, in the units of the values.

    Examples
    --------
    >>> wasserstein([0, 1], [2, 3, 4])
    2.5
    """
    return _integrate_quantile_gap(sort_sample(a), sort_sample(b))


def jensen_shannon(a: ArrayLike, b: ArrayLike) -> float:
    """Compute the Jensen-Shannon divergence between two samples' kernel density estimates.

    An outlier counts only by its share of its sample. A value that makes up over four fifths of
    either sample is compared as a point mass, and the other values as densities.

    Parameters
    ----------
    a, b : array-like of float
        Two columns of finite values, of any sizes.

    Returns
    -------
    float
        The divergence in nats, from 0 for equal densities to ln 2 for disjoint ones.

    Examples
    --------
    >>> round(jensen_shannon([1, 2, 3], [101, 102, 103]), 3)
    0.693
    """
    samples = [sort_sample(a), sort_sample(b)]
    sizes = np.array([[len(sample)] for sample in samples])
    counts = []
    while (value := _find_point_mass(samples)) is not None:
        matches = [are_equal(sample, value) for sample in samples]
        counts.append(np.array([[match.sum()] for match in matches]))
        samples = [sample[~match] for sample, match in zip(samples, matches, strict=True)]
    rest = np.array([[len(sample)] for sample in samples])
    counts.append(rest * _smooth_on_one_grid(samples) if rest.all() else rest)

    masses = np.hstack(counts) / sizes
    ratios = np.divide(2 * masses, masses.sum(axis=0), out=np.ones_like(masses), where=masses > 0)
    return float(np.clip(np.sum(masses * np.log(ratios)) / 2, 0.0, math.log(2)))


def _find_point_mass(samples: list[np.ndarray]) -> float | None:
    for ordered in filter(len, samples):
        median = ordered[len(ordered) // 2]
        if are_equal(ordered, median).mean() > POINT_MASS or not choose_bandwidth(ordered):
            return median
    return None


def _smooth_on_one_grid(samples: list[np.ndarray]) -> np.ndarray:
    """A row for each sorted sample: the shares of its KDE that lie around each grid point."""
    bandwidths = [choose_bandwidth(ordered) for ordered in samples]
    samples = [
        ordered.clip(*ordered[len(ordered) // 2] + FARTHEST * bandwidth * np.array([-1, 1]))
        for ordered, bandwidth in zip(samples, bandwidths, strict=True)
    ]
    # Each density brings its own grid, since one may be a thousand times the narrower.
    grid = np.union1d(*map(_cover_sample, samples, bandwidths))
    widths = np.minimum(np.gradient(grid), max(bandwidths))
    masses = np.array([kde(samples[side], grid, bandwidths[side]) * widths for side in (0, 1)])
    return masses / masses.sum(axis=1, keepdims=True)


def _cover_sample(ordered: np.ndarray, bandwidth: float) -> np.ndarray:
    """Even steps wherever the KDE is above zero, and none across the gaps around outliers."""
    step = bandwidth / GRID_POINTS_PER_BANDWIDTH
    margin = int(BINNED_REACH + 1)
    median = ordered[len(ordered) // 2]
    cells = np.floor((ordered - median) / bandwidth)
    occupied = cells[np.flatnonzero(np.diff(cells, prepend=-np.inf))]
    reached = np.unique(occupied[:, None] + np.arange(-margin, margin + 1))
    return (
        median + (bandwidth * reached[:, None] + np.arange(0, bandwidth - step / 2, step)).ravel()
    )


@exact
def _integrate_quantile_gap(a: np.ndarray, b: np.ndarray) -> float:
    # Mass is counted in whole units of 1 / (len(a) * len(b)), so that no step is lost to rounding.
    i = j = moved = 0
    area = 0.0
    while i < len(a):
        end_a, end_b = (i + 1) * len(b), (j + 1) * len(a)
        end = end_a if end_a < end_b else end_b
        area += (end - moved) * abs(a[i] - b[j])
        moved = end
        i += end_a == end
        j += end_b == end
    return area / moved
