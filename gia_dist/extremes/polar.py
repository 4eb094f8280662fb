"""Detectors that split a row's ranks into a radius and a direction."""

import math
from abc import abstractmethod
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_scalar

from gia_dist.arrays import Floats
from gia_dist.extremes.level_set import LevelSet
from gia_dist.extremes.margins import Margins
from gia_dist.extremes.ranks import orient_tails

# An empty cell counts as this part of a row, so that the radius still orders the rows in it.
_EMPTY_COUNT = 0.1


class PolarDetector(LevelSet):
    """The score is the mass of the row's direction, over a power of its radius."""

    k: float | None
    tails: str
    _power: int

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the directions of the extreme rows. `y` is ignored."""
        rows = self._check_training_rows(X)
        if self.k is not None:
            check_scalar(self.k, "k", Real, min_val=1, max_val=len(rows))
        self.k_ = math.sqrt(len(rows)) if self.k is None else self.k
        self.threshold_ = len(rows) / self.k_
        columns = orient_tails(rows, self.tails)
        self.margins_ = Margins.fit(columns)
        extreme = self.margins_.reach(columns, self.threshold_)
        self.n_extremes_ = int(extreme.sum())
        self._fit_directions(self.margins_.ranks(columns[extreme]))
        # Where ties leave no row extreme, any row that is will be an outlier.
        self.offset_ = self._find_offset(rows[extreme] if extreme.any() else rows)
        return self

    def radius(self, X: ArrayLike) -> Floats:
        """The largest rank of each row. The row is extreme if that is `threshold_` or more."""
        return self._apply(lambda rows: self._to_polar(rows)[0], X)

    def contains(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Whether each row's direction is in the minimum-volume set. Meant for extreme rows."""
        return self._apply(lambda rows: self._contains(self._to_polar(rows)[1]), X)

    @abstractmethod
    def _fit_directions(self, ranks: Floats) -> None: ...

    @abstractmethod
    def _count(self, ranks: Floats) -> NDArray:
        """How many training extremes share each row's direction."""

    @abstractmethod
    def _contains(self, ranks: Floats) -> NDArray[np.bool_]: ...

    def _find_offset(self, extremes: Floats) -> float:
        """The training extremes' own quantile, unless it would clearly fail too many new ones.

        That happens where most cells hold one row. The level that then serves new rows may pass
        every training row, which would leave `fit_predict` nothing to name.
        """
        own, as_new = (self._score(extremes, own_count) for own_count in (0, 1))
        outside = 1 - self.mass
        failed = np.mean(as_new < np.quantile(own, outside))
        flatters = failed > outside + 3 * math.sqrt(outside * self.mass / len(extremes))
        return float(np.quantile(as_new if flatters else own, outside))

    def _to_polar(self, rows: Floats) -> tuple[Floats, Floats]:
        columns = orient_tails(rows, self.tails)
        ranks = self.margins_.ranks(columns)
        # Ranks saturate beyond the training maximum, where most anomalies lie. Size orders those.
        return ranks.max(axis=1) * (1 + self.margins_.excess(columns).max(axis=1)), ranks

    def _score(self, rows: Floats, own_count: int = 0) -> Floats:
        """Without its own count, a training row scores as a new one would."""
        radius, ranks = self._to_polar(rows)
        # The directions of ordinary rows were not learnt, so theirs is the whole sphere's mass.
        counts = np.full(len(rows), max(self.n_extremes_, 1), dtype=np.float64)
        extreme = radius >= self.threshold_
        counts[extreme] = np.maximum(self._count(ranks[extreme]) - own_count, _EMPTY_COUNT)
        return counts / self.k_ * radius**-self._power
