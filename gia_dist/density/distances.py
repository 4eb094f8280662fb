"""How far apart two samples' distributions lie."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gia_dist.density.samples import as_sample, sorted_sample
from gia_dist.density.smoothing import BINNED_REACH, kde, scott_bandwidth
from gia_dist.jit import kernel

GRID_POINTS_PER_BANDWIDTH = 4


def wasserstein(a: ArrayLike, b: ArrayLike) -> float:
    """The exact Wasserstein-1 (earth mover's) distance between two samples of any sizes."""
    return _area_between_quantiles(sorted_sample(a), sorted_sample(b))


def jensen_shannon(a: ArrayLike, b: ArrayLike) -> float:
    """The Jensen-Shannon divergence between two samples' KDEs, in nats: from 0 to ln 2."""
    samples = as_sample(a), as_sample(b)
    bandwidths = [scott_bandwidth(sample) for sample in samples]
    if not all(bandwidths):
        # A point mass overlaps nothing but itself.
        same = not any(bandwidths) and math.isclose(samples[0][0], samples[1][0], rel_tol=1e-12)
        return 0.0 if same else math.log(2)

    # Each density brings its own grid, since one may be a thousand times the narrower.
    grid = np.union1d(*map(_grid, samples, bandwidths))
    widths = np.gradient(grid)
    masses = np.array([kde(samples[side], grid, bandwidths[side]) * widths for side in (0, 1)])
    masses /= masses.sum(axis=1, keepdims=True)
    ratios = np.divide(2 * masses, masses.sum(axis=0), out=np.ones_like(masses), where=masses > 0)
    return float(np.clip(np.sum(masses * np.log(ratios)) / 2, 0.0, math.log(2)))


def _grid(sample: np.ndarray, bandwidth: float) -> np.ndarray:
    margin = (BINNED_REACH + 1) * bandwidth
    low, high = sample.min() - margin, sample.max() + margin
    return np.linspace(low, high, int(GRID_POINTS_PER_BANDWIDTH * (high - low) / bandwidth))


@kernel
def _area_between_quantiles(a: np.ndarray, b: np.ndarray) -> float:
    # Mass is counted in whole units of 1 / (len(a) * len(b)), so that no step is lost to rounding.
    i = j = moved = 0
    area = 0.0
    while i < len(a):
        end_a, end_b = (i + 1) * len(b), (j + 1) * len(a)
        end = min(end_a, end_b)
        area += (end - moved) * abs(a[i] - b[j])
        moved = end
        i += end_a == end
        j += end_b == end
    return area / moved
