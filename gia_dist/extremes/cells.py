"""Counts in a grid so large that only its occupied cells are stored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Integers
from gia_dist.hashing import mix


@dataclass(frozen=True)
class Cells:
    """A cell is a row of small whole numbers or booleans: its place along each axis."""

    keys: NDArray[np.uint64]  # Rising.
    places: NDArray
    counts: Integers

    @classmethod
    def from_places(cls, places: NDArray) -> "Cells":
        keys, first, counts = np.unique(_hash_cells(places), return_index=True, return_counts=True)
        return cls(keys, places[first], counts)

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, cells: NDArray) -> "Cells":
        """The cells that a mask, or rising indices, choose."""
        return Cells(self.keys[cells], self.places[cells], self.counts[cells])

    def find(self, places: NDArray) -> Integers:
        """The index of each row's cell, or -1 where that cell is empty."""
        if len(self) == 0:
            return np.full(len(places), -1)
        keys = _hash_cells(places)
        nearest = np.minimum(np.searchsorted(self.keys, keys), len(self) - 1)
        return np.where(self.keys[nearest] == keys, nearest, -1)

    def count(self, places: NDArray) -> Integers:
        """How many training rows share each row's cell."""
        return np.append(self.counts, 0)[self.find(places)]


def _hash_cells(places: NDArray) -> NDArray[np.uint64]:
    # A hash, since numbering the cells would overflow from about 64 axes on.
    weights = mix(np.arange(1, places.shape[1] + 1, dtype=np.uint64))
    keys = np.zeros(len(places), dtype=np.uint64)
    for weight, axis in zip(weights, places.T, strict=True):
        keys += weight * axis.astype(np.uint64)
    return keys
