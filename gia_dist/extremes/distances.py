"""Squared distances from many rows to a few thousand fixed points, by one matrix product."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats

# So many distances stay in the processor's cache.
_BATCH = 2**18


@dataclass(frozen=True)
class Landmarks:
    """Trees are no help against many ties or many columns, and the points are few."""

    terms: Floats  # -2 p, |p|^2 and 1, with a column for each point p.

    @classmethod
    def of(cls, points: Floats) -> "Landmarks":
        return cls(np.vstack([-2 * points.T, (points**2).sum(axis=1), np.ones(len(points))]))

    def reduce(self, rows: Floats, summary: Callable[[Floats], Floats]) -> Floats:
        """The summary of each row's squared distances, which it may overwrite."""
        padded = np.column_stack([rows, np.ones(len(rows)), (rows**2).sum(axis=1)])
        size = max(_BATCH // self.terms.shape[1], 1)
        starts = range(0, len(rows), size)
        return np.concatenate([summary(padded[i : i + size] @ self.terms) for i in starts])
