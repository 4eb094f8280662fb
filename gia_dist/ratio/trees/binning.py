"""Binning each feature to one byte.

A tree draws its cuts evenly among the bins, so the bins decide where it looks. Bins of equal count
seldom part the largest prize from the rest. Ours are mostly of equal width, like scikit-learn's
cuts, and partly even in the logit of the rank, which resolves both tails and a crowded centre.
"""

import numpy as np
from numpy.typing import NDArray

from gia_dist.array_kernels import exact
from gia_dist.jit import read_only
from gia_dist.ratio.trees import simd

EDGES = 255
SAMPLE_ROWS = 4096
SHARE_BY_VALUE = 0.75


def fit_bin_edges(matrix: NDArray[np.floating]) -> NDArray[np.float32]:
    """255 rising edges for each column, with a row for each column."""
    sample = matrix
    if len(matrix) > SAMPLE_ROWS:
        sample = matrix[np.random.default_rng(0).choice(len(matrix), SAMPLE_ROWS, replace=False)]
    ordered = np.empty((matrix.shape[1], len(sample) + 2), np.float32)
    ordered[:, -2], ordered[:, -1] = matrix.min(axis=0), matrix.max(axis=0)
    # In strips, which keeps the transposition within the cache.
    for start in range(0, len(sample), 128):
        strip = sample[start : start + 128]
        ordered[:, start : start + len(strip)] = strip.T
    ordered.sort(axis=1)

    logits = np.log(np.arange(2, len(sample) + 4) / np.arange(len(sample) + 3, 1, -1))
    by_rank = (1 - SHARE_BY_VALUE) * (logits - logits[0]) / np.ptp(logits)
    levels = np.arange(1, EDGES + 1) / (EDGES + 1)
    edges = np.empty((len(ordered), EDGES), np.float32)
    for column, row in zip(ordered, edges, strict=True):
        values = column.astype(np.float64)
        by_value = (values - values[0]) * (SHARE_BY_VALUE / (values[-1] - values[0] or 1))
        row[:] = np.interp(levels, by_value + by_rank, values)
    return _straddle_ties(edges)


def apply_bins(matrix: NDArray[np.floating], edges: NDArray[np.float32]) -> NDArray[np.uint8]:
    """How many of its column's edges lie below each value."""
    codes = np.empty(matrix.shape, dtype=np.uint8)
    fine = np.full((len(edges), EDGES + 1), np.inf, np.float32)
    fine[:, :EDGES] = edges
    _count_edges_below(
        read_only(np.asarray(matrix, np.float32)), fine[:, 15::16].copy(), fine, codes
    )
    return codes


def compute_column_aucs(codes: NDArray[np.uint8], labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """The AUC of each column alone. Rows labelled neither 0 nor 1 are left out."""
    counts = np.zeros((2, codes.shape[1], EDGES + 1), dtype=np.int32)
    _count_codes(read_only(codes), read_only(labels), counts)
    first, second = counts / counts[:, :1].sum(axis=2, keepdims=True)
    return (second * (first.cumsum(axis=1) - first / 2)).sum(axis=1)


def _straddle_ties(edges: NDArray[np.float32]) -> NDArray[np.float32]:
    """Put a common value amid its equal edges, so that rare ones on either side stay apart."""
    is_first = np.ones(edges.shape, dtype=bool)
    is_first[:, 1:] = edges[:, 1:] != edges[:, :-1]
    bounds = np.append(np.flatnonzero(is_first), edges.size)
    middles = np.repeat((bounds[:-1] + bounds[1:]) // 2, np.diff(bounds))
    is_lower = (np.arange(edges.size) < middles).reshape(edges.shape)
    return np.where(is_lower, np.nextafter(edges, np.float32(-np.inf)), edges)


@exact
def _count_edges_below(
    matrix: NDArray[np.float32],
    coarse: NDArray[np.float32],
    fine: NDArray[np.float32],
    codes: NDArray[np.uint8],
) -> None:
    """Two vector comparisons a value: with every 16th edge, and then with the 16 that are left."""
    rows, columns = matrix.shape
    # Sixteen columns at a time keep their edges in the nearest cache.
    for start in range(0, columns, 16):
        for row in range(rows):
            for column in range(start, min(start + 16, columns)):
                value = matrix[row, np.uint64(column)]
                below = 16 * simd.count_smaller(coarse, 16 * column, value)
                below += simd.count_smaller(fine, (EDGES + 1) * column + below, value)
                codes[row, np.uint64(column)] = below


@exact
def _count_codes(
    codes: NDArray[np.uint8], labels: NDArray[np.int64], counts: NDArray[np.int32]
) -> None:
    for row in range(len(codes)):
        if labels[row] == 0 or labels[row] == 1:
            for column in range(codes.shape[1]):
                counts[labels[row], column, codes[row, column]] += 1
