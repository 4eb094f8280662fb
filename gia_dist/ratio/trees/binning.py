"""Features as one byte each, by rank."""

import numpy as np
from numpy.typing import NDArray

from gia_dist.jit import kernel, read_only

EDGES = 255
SAMPLE_ROWS = 4096


def fit_bin_edges(matrix: NDArray[np.floating]) -> NDArray[np.float32]:
    """255 quantiles of each column, a row a column."""
    if len(matrix) > SAMPLE_ROWS:
        matrix = matrix[np.random.default_rng(0).choice(len(matrix), SAMPLE_ROWS, replace=False)]
    ordered = np.array(matrix.T, dtype=np.float32, order="C")
    ordered.sort(axis=1)
    edges = np.take(ordered, np.arange(1, EDGES + 1) * len(matrix) // (EDGES + 1), axis=1)
    _straddle_ties(edges, np.nextafter(edges, np.float32(-np.inf)))
    return edges


def apply_bins(matrix: NDArray[np.floating], edges: NDArray[np.float32]) -> NDArray[np.uint8]:
    """How many of its column's edges lie below each value."""
    codes = np.empty(matrix.shape, dtype=np.uint8)
    _count_edges_below(read_only(np.asarray(matrix, np.float32)), read_only(edges), codes)
    return codes


def compute_column_aucs(codes: NDArray[np.uint8], labels: NDArray[np.int64]) -> NDArray[np.float64]:
    """The AUC of each column alone. Rows labelled neither 0 nor 1 are left out."""
    counts = np.zeros((2, codes.shape[1], EDGES + 1), dtype=np.int32)
    _count_codes(read_only(codes), read_only(labels), counts)
    first, second = counts / counts[:, :1].sum(axis=2, keepdims=True)
    return (second * (first.cumsum(axis=1) - first / 2)).sum(axis=1)


@kernel
def _straddle_ties(edges: NDArray[np.float32], just_below: NDArray[np.float32]) -> None:
    """Put a common value amid its equal edges, so that rare ones on either side stay apart."""
    for column in range(len(edges)):
        start = 0
        for stop in range(1, EDGES + 1):
            if stop == EDGES or edges[column, stop] != edges[column, start]:
                for i in range(start, (start + stop) // 2):
                    edges[column, i] = just_below[column, i]
                start = stop


@kernel
def _count_edges_below(
    matrix: NDArray[np.float32], edges: NDArray[np.float32], codes: NDArray[np.uint8]
) -> None:
    rows, columns = matrix.shape
    # Sixteen columns at a time keep their edges in the nearest cache.
    for start in range(0, columns, 16):
        for row in range(rows):
            for column in range(np.uint64(start), np.uint64(min(start + 16, columns))):
                value, below = matrix[row, column], np.uint64(0)
                for level in range(8):
                    step = np.uint64(128 >> level)
                    below += step * np.uint64(edges[column, below + step - np.uint64(1)] < value)
                codes[row, column] = below


@kernel
def _count_codes(
    codes: NDArray[np.uint8], labels: NDArray[np.int64], counts: NDArray[np.int32]
) -> None:
    for row in range(len(codes)):
        if labels[row] == 0 or labels[row] == 1:
            for column in range(codes.shape[1]):
                counts[labels[row], column, codes[row, column]] += 1
