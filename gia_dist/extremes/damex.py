"""DAMEX: the groups of columns that are extreme together (Goix, Sabourin and Clémençon 2017)."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.cells import Cells
from gia_dist.extremes.paving import Paving, candidate_divisions
from gia_dist.extremes.polar import PolarDetector
from gia_dist.extremes.ranks import tail_names


class Damex(PolarDetector):
    """An extreme row is abnormal if it is very large, or large in an unusual set of columns.

    That set is its face, and the score is the face's mass over the radius.

    Parameters
    ----------
    mass : The share of new extremes that `predict` accepts, and that each angular set holds.
    k : A row is extreme from a radius of n / k. Default: sqrt(n).
    epsilon : A column is large from a rank of epsilon n / k. By default it is the paper's 0.01,
        raised, to 0.3 at most, until an unrelated column strays into only 1 face in 5.
    min_share : Faces with less than this share of the mean mass are dropped as noise.
    divisions : J, or "auto", to fit an angular set within each group. The score then also falls
        with the mass of the row's cell, relative to the heaviest cell of its group.
    tails : "upper", "lower" or "both". With both, column j's lower tail is column d + j.

    Attributes
    ----------
    groups_ : The angular mass of each kept face, by its columns, heaviest first.
    group_names_ : The same faces, by the names of their columns.
    epsilon_ : The value used.
    threshold_, n_extremes_ : The radius from which rows are extreme, and how many were.
    """

    _power = 1

    def __init__(
        self,
        mass: float = 0.95,
        *,
        k: float | None = None,
        epsilon: float | None = None,
        min_share: float = 0.1,
        divisions: int | str | None = None,
        tails: str = "upper",
    ) -> None:
        self.mass = mass
        self.k = k
        self.epsilon = epsilon
        self.min_share = min_share
        self.divisions = divisions
        self.tails = tails

    def _fit_directions(self, ranks: Floats) -> None:
        check_scalar(self.min_share, "min_share", Real, min_val=0)
        self.epsilon_ = self._epsilon(ranks.shape[1])
        faces = Cells.of(self._large(ranks))
        self.faces_ = faces.take(faces.counts * len(faces) >= self.min_share * len(ranks))
        self.groups_ = {
            tuple(np.flatnonzero(self.faces_.places[face]).tolist()): float(
                self.faces_.counts[face] / self.k_
            )
            for face in np.argsort(-self.faces_.counts, kind="stable")
        }
        names = tail_names(self, self.tails)
        self.group_names_ = [tuple(names[list(group)]) for group in self.groups_]
        self.pavings_ = {face: self._pave(part) for face, _, part in self._by_group(ranks)}

    def _epsilon(self, dimension: int) -> float:
        if self.epsilon is None:
            return float(np.clip(5 * dimension / self.threshold_, 0.01, 0.3))
        bounds = {"min_val": 0, "max_val": 1, "include_boundaries": "right"}
        return check_scalar(self.epsilon, "epsilon", Real, **bounds)

    def _large(self, ranks: Floats) -> NDArray[np.bool_]:
        return ranks >= self.epsilon_ * self.threshold_

    def _pave(self, ranks: Floats) -> Paving:
        assert self.divisions is not None
        wanted = self.mass * len(ranks)
        pavings = (Paving.of(ranks, j, wanted) for j in candidate_divisions(self.divisions))
        return min(pavings, key=lambda paving: paving.penalised_volume)

    def _by_group(self, ranks: Floats) -> Iterator[tuple[int, Integers, Floats]]:
        """Each face that has an angular set: its number, its rows, and their large columns."""
        if self.divisions is None:
            return
        faces = self.faces_.find(self._large(ranks))
        order = np.argsort(faces, kind="stable")
        present, firsts = np.unique(faces[order], return_index=True)
        for face, rows in zip(present.tolist(), np.split(order, firsts)[1:], strict=True):
            if face >= 0:
                yield face, rows, ranks[rows][:, self.faces_.places[face]]

    def _count(self, ranks: Floats) -> Floats:
        counts = self.faces_.count(self._large(ranks)).astype(np.float64)
        for face, rows, part in self._by_group(ranks):
            paving = self.pavings_[face]
            counts[rows] *= paving.count(part) / paving.cells.counts.max()
        return counts

    def _contains(self, ranks: Floats) -> NDArray[np.bool_]:
        inside = self.faces_.find(self._large(ranks)) >= 0
        for face, rows, part in self._by_group(ranks):
            inside[rows] = self.pavings_[face].contains(part)
        return inside
