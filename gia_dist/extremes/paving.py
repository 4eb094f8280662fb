"""Minimum-volume sets of directions, on a sphere that is paved with d J^(d-1) equal cubes."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.cells import Cells

_CANDIDATE_DIVISIONS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)


@dataclass(frozen=True)
class Paving:
    divisions: int  # J
    cells: Cells
    members: Cells | None  # The cells that are joined into the set. None for the whole sphere.

    @classmethod
    def fit(cls, ranks: Floats, divisions: int, wanted: float) -> "Paving":
        """Join the heaviest cells until, of as many new rows, they would hold the wanted number.

        Some new rows fall in cells that are empty now. Discounting each count (Ney, Essen and
        Kneser 1994) allows for that, and changes nothing where no row is alone in its cell.
        """
        cells = Cells.from_places(_locate_cells(ranks, divisions))
        heaviest = np.argsort(-cells.counts, kind="stable")
        ones, twos = (int(np.sum(cells.counts == count)) for count in (1, 2))
        held = np.cumsum(cells.counts[heaviest] - ones / max(ones + 2 * twos, 1))
        if len(held) and held[-1] < wanted:
            return cls(divisions, cells, None)
        joined = np.searchsorted(held, wanted) + 1
        return cls(divisions, cells, cells.take(np.sort(heaviest[:joined])))

    @property
    def volume(self) -> float:
        """The set's share of the sphere."""
        if self.members is None:
            return 1.0
        return len(self.members) / count_cells(self.cells.places.shape[1], self.divisions)

    @property
    def penalised_volume(self) -> float:
        """The volume plus twice the error that the mass of a union of cells may have.

        That error is the paving's Rademacher complexity (Scott and Nowak 2006), plus Good and
        Turing's estimate of the mass in empty cells. A VC bound would always choose J = 1.
        """
        counts = self.cells.counts
        error = (np.sqrt(counts).sum() / 2 + np.count_nonzero(counts == 1)) / max(counts.sum(), 1)
        return self.volume + 2 * float(error)

    def count(self, ranks: Floats) -> Integers:
        return self.cells.count(_locate_cells(ranks, self.divisions))

    def contains(self, ranks: Floats) -> NDArray[np.bool_]:
        if self.members is None:
            return np.ones(len(ranks), dtype=bool)
        return self.members.find(_locate_cells(ranks, self.divisions)) >= 0


def list_divisions(divisions: int | str) -> tuple[int, ...]:
    if divisions == "auto":
        return _CANDIDATE_DIVISIONS
    return (int(check_scalar(divisions, "divisions", Integral, min_val=1, max_val=10_000)),)


def count_cells(dimension: int, divisions: int) -> float:
    # Kept finite, since a few hundred columns are enough to overflow.
    return dimension * float(min(divisions ** (dimension - 1), 10**200))


def compute_vc_tolerance(k: float, dimension: int, divisions: int, confidence: float) -> float:
    """The slides' psi: with this confidence, the set's mass is short by at most twice it."""
    complexity = math.sqrt(count_cells(dimension, divisions) * math.log(dimension * k + 1))
    return math.sqrt(dimension / k) * (2 * complexity + 3 * math.sqrt(-math.log1p(-confidence)))


def _locate_cells(ranks: Floats, divisions: int) -> NDArray[np.uint16]:
    """The cube along each axis, with the axis of the sphere's face marked by J itself."""
    angles = ranks / ranks.max(axis=1, keepdims=True)
    places = np.minimum((angles * divisions).astype(np.uint16), divisions - 1)
    places[np.arange(len(ranks)), angles.argmax(axis=1)] = divisions
    return places
