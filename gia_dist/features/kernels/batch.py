"""Series laid end to end, with the steps that several families share."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gia_dist.arrays import offsets_of


class SeriesBatch:
    """Series `i` is `values[offsets[i]:offsets[i + 1]]`; none is empty.

    NumPy sorts, sums and transforms each run of equally long series as one matrix. That is fast,
    and it rounds as tsfresh does, so a value that ties with the mean falls on the same side.
    """

    def __init__(self, values: np.ndarray, lengths: np.ndarray) -> None:
        self.values = values
        self.lengths = lengths
        self.offsets = offsets_of(lengths)
        self.longest = int(lengths.max())
        starts = np.flatnonzero(np.diff(lengths, prepend=0, append=0))
        self._runs = list(pairwise(starts.tolist()))
        self._bounds = list(pairwise(self.offsets[starts].tolist()))

        self.means = self.sum_each(values) / lengths
        self.centred = values - np.repeat(self.means, lengths)
        self.variances = self.sum_each(self.centred**2) / lengths
        self.ordered = values.copy()
        for _, matrix in self.split_matrices(self.ordered):
            matrix.sort()
        # The logarithm of every count that a series can give; 0 stands in for that of 0.
        self.logs = np.log(np.maximum(np.arange(self.longest + 1), 1))

    def split_matrices(self, points: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Each run of equally long series: which they are, and a view with one a row."""
        for (first, last), (start, end) in zip(self._runs, self._bounds, strict=True):
            yield slice(first, last), points[start:end].reshape(last - first, -1)

    def sum_each(self, points: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [np.add.reduce(matrix, 1) for _, matrix in self.split_matrices(points)]
        )
