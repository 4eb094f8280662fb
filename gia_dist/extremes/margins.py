"""Each column's upper tail, as ranks among the training values."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.array_kernels import cut, exact
from gia_dist.arrays import Floats, Integers
from gia_dist.jit import read_only

# This many binary searches advance together, so that their cache misses overlap.
_SEARCHES = 64


@dataclass(frozen=True)
class Margins:
    columns: Floats  # One row for each column of the training data, sorted.
    scale: Floats  # The width of each tail, in the column's units. Infinite for a constant.

    @classmethod
    def fit(cls, rows: Floats) -> "Margins":
        columns = np.array(rows.T, dtype=np.float64, order="C")
        columns.sort(axis=1)
        return cls(columns, np.array([measure_tail_width(column) for column in columns]))

    @property
    def size(self) -> int:
        return self.columns.shape[1]

    def ranks(self, rows: Floats) -> Floats:
        """(n + 1) / (n + 1 - the number of training values strictly below), from 1 to n + 1.

        Counting ties too would make every row extreme in a binary column.
        """
        values = np.array(rows.T, dtype=np.float64, order="C")
        for training, column in zip(self.columns, values, strict=True):
            np.divide(self.size + 1, self.size + 1 - count_below(training, column), out=column)
        return values.T

    def reach(self, rows: Floats, rank: float) -> NDArray[np.bool_]:
        """Whether each row has a rank of at least this (n + 1 at most), which needs no search."""
        ranks = (self.size + 1) / np.arange(self.size + 1, 0, -1)
        below = int(np.searchsorted(ranks, rank))
        beyond = rows > (self.columns[:, below - 1] if below else -np.inf)
        return np.count_nonzero(beyond, axis=1) > 0

    def excess(self, rows: Floats) -> Floats:
        """How far beyond the training maximum, where ranks saturate, in tail widths."""
        excess = np.subtract(rows, self.columns[:, -1], order="F")
        np.maximum(excess, 0, out=excess)
        excess /= self.scale
        return excess


def measure_tail_width(column: Floats) -> float:
    """The mean excess of the largest sqrt(n) values over the next smaller one."""
    first = np.searchsorted(column, column[-math.isqrt(len(column))])
    threshold = column[max(first - 1, 0)]
    above = column[np.searchsorted(column, threshold, side="right") :]
    return float(np.mean(above - threshold)) if len(above) else math.inf


def count_below(ordered: Floats, values: Floats) -> Integers:
    """`np.searchsorted`, several times as fast where the sorted values outgrow the cache."""
    counts = np.empty(len(values), np.int64)
    _search(read_only(ordered), read_only(values), np.empty(_SEARCHES, np.uint64), counts)
    return counts


@exact
def _search(training: Floats, values: Floats, below: NDArray, counts: Integers) -> None:
    for first in range(0, len(values), len(below)):
        batch = cut(values, first, min(first + len(below), len(values)))
        for i in range(len(batch)):
            below[i] = 0
        width = len(training)
        while width > 1:
            half = np.uint64(width // 2)
            for i in range(len(batch)):
                below[i] += half * np.uint64(training[below[i] + half] < batch[i])
            width -= width // 2
        for i in range(len(batch)):
            counts[first + i] = np.int64(below[i]) + (training[below[i]] < batch[i])
