"""DAMEX: the groups of columns that are extreme together (Goix, Sabourin and Clémençon 2017)."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.cells import Cells
from gia_dist.extremes.paving import Paving, list_divisions
from gia_dist.extremes.polar import PolarDetector
from gia_dist.extremes.ranks import name_tails


class Damex(PolarDetector):
    """An extreme row is abnormal if it is very large, or large in an unusual set of columns.

    That set is its face, and the score is the face's mass over the radius.

    Parameters
    ----------
    mass : float, default=0.95
        The share of new extremes that `predict` accepts, and that each angular set holds.
    k : float, optional
        A row is extreme from a radius of n / k. By default, k is sqrt(n).
    epsilon : float, optional
        A column is large from a rank of epsilon n / k. By default it is the paper's 0.01, raised,
        to 0.3 at most, until an unrelated column strays into only 1 face in 5.
    min_share : float, default=0.1
        Faces with less than this share of the mean mass are dropped as noise.
    divisions : int or "auto", optional
        J, to fit an angular set within each group. The score then also falls with the mass of the
        row's cell, relative to the heaviest cell of its group.
    tails : {"upper", "lower", "both"}, default="upper"
        Which tails count as extreme. With both, column j's lower tail is column d + j.

    Attributes
    ----------
    groups_ : dict
        The angular mass of each kept face, by its columns, heaviest first.
    group_names_ : list of tuple
        The same faces, by the names of their columns.
    epsilon_ : float
        The value that was used.
    threshold_ : float
        The radius from which rows are extreme.
    n_extremes_ : int
        How many training rows were.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> rows = random.pareto(2, (5000, 2))[:, [0, 0, 1]] * random.uniform(1, 1.2, (5000, 3))
    >>> sorted(list(Damex().fit(rows).groups_)[:2])
    [(0, 1), (2,)]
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
        self.epsilon_ = self._choose_epsilon(ranks.shape[1])
        faces = Cells.from_places(self._mark_large(ranks))
        self.faces_ = faces.take(faces.counts * len(faces) >= self.min_share * len(ranks))
        self.groups_ = {
            tuple(np.flatnonzero(self.faces_.places[face]).tolist()): float(
                self.faces_.counts[face] / self.k_
            )
            for face in np.argsort(-self.faces_.counts, kind="stable")
        }
        names = name_tails(self, self.tails)
        self.group_names_ = [tuple(names[list(group)]) for group in self.groups_]
        self.pavings_ = {face: self._pave(part) for face, _, part in self._split_by_group(ranks)}

    def _choose_epsilon(self, dimension: int) -> float:
        if self.epsilon is None:
            return float(np.clip(5 * dimension / self.threshold_, 0.01, 0.3))
        bounds = {"min_val": 0, "max_val": 1, "include_boundaries": "right"}
        return check_scalar(self.epsilon, "epsilon", Real, **bounds)

    def _mark_large(self, ranks: Floats) -> NDArray[np.bool_]:
        return ranks >= self.epsilon_ * self.threshold_

    def _pave(self, ranks: Floats) -> Paving:
        assert self.divisions is not None
        wanted = self.mass * len(ranks)
        pavings = (Paving.fit(ranks, j, wanted) for j in list_divisions(self.divisions))
        return min(pavings, key=lambda paving: paving.penalised_volume)

    def _split_by_group(self, ranks: Floats) -> Iterator[tuple[int, Integers, Floats]]:
        """Each face that has an angular set: its number, its rows, and their large columns."""
        if self.divisions is None:
            return
        faces = self.faces_.find(self._mark_large(ranks))
        order = np.argsort(faces, kind="stable")
        present, firsts = np.unique(faces[order], return_index=True)
        for face, rows in zip(present.tolist(), np.split(order, firsts)[1:], strict=True):
            if face >= 0:
                yield face, rows, ranks[rows][:, self.faces_.places[face]]

    def _count(self, ranks: Floats) -> Floats:
        counts = self.faces_.count(self._mark_large(ranks)).astype(np.float64)
        for face, rows, part in self._split_by_group(ranks):
            paving = self.pavings_[face]
            counts[rows] *= paving.count(part) / paving.cells.counts.max()
        return counts

    def _contains(self, ranks: Floats) -> NDArray[np.bool_]:
        inside = self.faces_.find(self._mark_large(ranks)) >= 0
        for face, rows, part in self._split_by_group(ranks):
            inside[rows] = self.pavings_[face].contains(part)
        return inside
