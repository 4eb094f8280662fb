"""A default detector for all rows, extreme or not."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import IsolationForest
from sklearn.utils import check_random_state, check_scalar

from gia_dist.arrays import Floats
from gia_dist.extremes.distances import Landmarks
from gia_dist.extremes.level_set import LevelSet
from gia_dist.extremes.margins import Margins
from gia_dist.extremes.mass_volume import threshold
from gia_dist.extremes.ranks import upward

_SAMPLE_ROWS = 4096
_CROWD_ROWS = 256
_CROWD_SHARE = 0.25
_KNOWN_ORDINARY_ROWS = 1024
_KNOWN_EXTREME_ROWS = 2048

# A row can be no more remote than 1 in 20: beyond that, only novelty tells the normal extremes
# from the abnormal ones. Novelty is discounted, as anomalies in the training data fool it.
_RAREST_REMOTE = 0.05
_NOVELTY_WEIGHT = 0.1

# Scikit-learn's trees work in single precision.
_LARGEST_SIZE = 1e30


class ExtremeDetector(LevelSet):
    """Rank every row by how remote it is from the crowd, and the remote ones by how novel.

    Remoteness joins an Isolation Forest and the distance to the nearest quarter of the data, and so
    withstands anomalies in the training rows. Novelty is the distance to the nearest few known
    rows, most of which are the training extremes: it is the angular score without the cells, and
    it passes an extreme of a kind that has been seen. Distances are in signed log ranks and log
    sizes, so both tails count, and shifting or scaling a column changes nothing.

    Parameters
    ----------
    mass : About the share of new normal rows that `predict` accepts.
    n_neighbors : How many known rows a row is compared with; fewer in under 200 rows.
    """

    def __init__(self, mass: float = 0.95, *, n_neighbors: int = 10, random_state: Any = 0) -> None:
        self.mass = mass
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = self._training_rows(X)
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        random = check_random_state(self.random_state)
        rows = random.permutation(rows)
        self.space_ = _Space.of(rows)
        sample = rows[:_SAMPLE_ROWS]
        extreme = self.space_.margins.reach(upward(rows, "both"), math.sqrt(len(rows)))
        known = np.union1d(
            np.flatnonzero(extreme)[:_KNOWN_EXTREME_ROWS],
            np.arange(min(len(rows), _KNOWN_ORDINARY_ROWS)),
        )
        crowd = np.arange(min(len(rows), _CROWD_ROWS))
        near = min(self.n_neighbors, len(known) // 20)
        self.known_ = _Neighbours.of(self.space_.points(rows[known]), near)
        self.crowd_ = _Neighbours.of(self.space_.points(rows[crowd]), len(crowd) * _CROWD_SHARE)
        self.forest_ = IsolationForest(random_state=random).fit(self.space_.sizes(sample))

        among = [np.isin(np.arange(len(sample)), chosen) for chosen in (crowd, known)]
        measures = self._measures(sample, *among)
        self.rarities_ = [_Rarity.of(measure) for measure in measures]
        self.offset_ = float(threshold(self._combined(measures), self.mass))
        return self

    def _score(self, rows: Floats) -> Floats:
        return self._combined(self._measures(rows))

    def _measures(
        self, rows: Floats, in_crowd: ArrayLike = False, in_known: ArrayLike = False
    ) -> list[Floats]:
        points = self.space_.points(rows)
        return [
            -self.forest_.score_samples(self.space_.sizes(rows)),
            self.crowd_.distance(points, in_crowd),
            self.known_.distance(points, in_known),
        ]

    def _combined(self, measures: list[Floats]) -> Floats:
        isolated, distant, novel = (r(m) for r, m in zip(self.rarities_, measures, strict=True))
        remote = 1 / (2 / (isolated + distant) + _RAREST_REMOTE)
        return -np.log(remote + _NOVELTY_WEIGHT * novel)


@dataclass(frozen=True)
class _Space:
    """Ranks resolve crowded values and tame heavy tails; sizes keep the gaps that ranks close."""

    margins: Margins
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, rows: Floats) -> "_Space":
        centre = np.median(rows, axis=0)
        # The median deviation, without the zeros that make it vanish in a sparse column.
        deviations = (column[column > 0] for column in np.abs(rows - centre).T)
        spread = [np.median(column) if len(column) else math.inf for column in deviations]
        return cls(Margins.of(upward(rows, "both")), centre, np.array(spread))

    def sizes(self, rows: Floats) -> Floats:
        return np.clip((rows - self.centre) / self.spread, -_LARGEST_SIZE, _LARGEST_SIZE)

    def points(self, rows: Floats) -> Floats:
        columns = upward(rows, "both")
        excess = np.minimum(self.margins.excess(columns), _LARGEST_SIZE)
        high, low = np.hsplit(np.log(self.margins.ranks(columns) * (1 + excess)), 2)
        # Doubled, the sizes of a normal column spread about as widely as its log ranks.
        return np.hstack([high - low, 2 * np.arcsinh(self.sizes(rows))])


@dataclass(frozen=True)
class _Neighbours:
    landmarks: Landmarks
    count: int

    @classmethod
    def of(cls, points: Floats, count: float) -> "_Neighbours":
        return cls(Landmarks.of(points), max(int(count), 1))

    def distance(self, points: Floats, own: ArrayLike) -> Floats:
        """The root mean square distance to the nearest few. Own points are not their neighbours."""
        squares = self.landmarks.reduce(points, self._nearest)
        surplus = np.where(own, squares.min(axis=1), squares[:, -1])
        return np.sqrt(np.maximum(squares.sum(axis=1) - surplus, 0) / self.count)

    def _nearest(self, squares: Floats) -> Floats:
        """One more than `count`, with the farthest of them last."""
        squares.partition(self.count, axis=1)
        return squares[:, : self.count + 1].copy()


@dataclass(frozen=True)
class _Rarity:
    """One in how many training rows measure so high: a rank, made continuous and unbounded."""

    levels: Floats
    log_ranks: Floats

    @classmethod
    def of(cls, measure: Floats) -> "_Rarity":
        log_ranks = np.linspace(0, math.log(len(measure)), 32)
        levels = np.quantile(measure, -np.expm1(-log_ranks))
        # Levels that differ only by rounding would make a cliff, on which rounding would matter.
        distinct = np.diff(levels, prepend=-np.inf) > 1e-4
        return cls(levels[distinct], log_ranks[distinct])

    def __call__(self, measure: Floats) -> Floats:
        # The tail goes on at its mean slope, but as a power law.
        width = np.ptp(self.levels) / self.log_ranks[-1] if len(self.levels) > 1 else 1.0
        beyond = np.maximum(measure - self.levels[-1], 0) / width
        return np.exp(np.interp(measure, self.levels, self.log_ranks)) * (1 + beyond)
