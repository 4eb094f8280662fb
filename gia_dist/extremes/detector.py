"""A default detector for all rows, extreme or not."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import IsolationForest
from sklearn.utils import check_random_state, check_scalar

from gia_dist.arrays import Floats
from gia_dist.extremes.distances import find_nearest
from gia_dist.extremes.isolation import IsolationTrees
from gia_dist.extremes.level_set import LevelSet, Seed
from gia_dist.extremes.margins import count_below, measure_tail_width
from gia_dist.extremes.mass_volume import find_threshold

_SAMPLE_ROWS = 4096
_CROWD_ROWS = 256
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
    mass : float, default=0.95
        About the share of new normal rows that `predict` accepts.
    n_neighbors : int, default=10
        How many known rows a row is compared with; fewer in under 200 rows.
    random_state : int, numpy.random.RandomState or None, default=0
        Seeds the choice of rows and the Isolation Forest.

    Attributes
    ----------
    offset_ : float
        The score below which a row is an outlier.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(1000, 2))
    >>> ExtremeDetector().fit(rows).predict([[0, 0], [0, -8]])
    array([ 1, -1])
    """

    def __init__(
        self, mass: float = 0.95, *, n_neighbors: int = 10, random_state: Seed = 0
    ) -> None:
        self.mass = mass
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from rows that are mostly normal. `y` is ignored."""
        rows = self._check_training_rows(X)
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        random = check_random_state(self.random_state)
        order = random.permutation(len(rows))
        self.embedding_ = _Embedding.fit(rows)
        extreme = np.flatnonzero(self.embedding_.find_extremes(rows)[order])[:_KNOWN_EXTREME_ROWS]
        known = np.union1d(extreme, np.arange(min(len(rows), _KNOWN_ORDINARY_ROWS)))
        points = self.embedding_.transform(rows[order[known]])[1]
        ordinary, extremes = np.split(points, [_KNOWN_ORDINARY_ROWS])
        near = min(self.n_neighbors, len(known) // 20)
        self.known_ = _Neighbours(ordinary, _group_by_tail(extremes), max(near, 1))
        crowd = ordinary[:_CROWD_ROWS]
        self.crowd_ = _Neighbours(crowd, [], max(len(crowd) // 4, 1))
        sample = rows[order[:_SAMPLE_ROWS]]
        forest = IsolationForest(random_state=random).fit(self.embedding_.transform(sample)[0])
        self.trees_ = IsolationTrees.from_forest(forest)

        places = np.arange(len(sample))
        measures = self._measure(sample, places < len(crowd), np.isin(places, known))
        self.rarities_ = [_Rarity.fit(measure) for measure in measures]
        self.offset_ = float(find_threshold(self._combine(measures), self.mass))
        return self

    def _score(self, rows: Floats) -> Floats:
        return self._combine(self._measure(rows))

    def _measure(
        self, rows: Floats, in_crowd: ArrayLike = False, in_known: ArrayLike = False
    ) -> list[Floats]:
        sizes, points = self.embedding_.transform(rows)
        return [
            self.trees_.score(sizes),
            self.crowd_.measure_distance(points, in_crowd),
            self.known_.measure_distance(points, in_known),
        ]

    def _combine(self, measures: list[Floats]) -> Floats:
        isolated, distant, novel = (r(m) for r, m in zip(self.rarities_, measures, strict=True))
        remote = 1 / (2 / (isolated + distant) + _RAREST_REMOTE)
        return -np.log(remote + _NOVELTY_WEIGHT * novel)


@dataclass(frozen=True)
class _Embedding:
    """Ranks resolve crowded values and tame heavy tails; sizes keep the gaps that ranks close."""

    columns: Floats  # A row for each column of the training data, sorted.
    scales: list[tuple[float, float, float, float]]  # Median, spread, and the two tails' widths.

    @classmethod
    def fit(cls, rows: Floats) -> "_Embedding":
        columns, scales = rows.T.copy(), []
        for column in columns:
            column.sort()
            centre = (column[(len(rows) - 1) // 2] + column[len(rows) // 2]) / 2
            # The median deviation, without the zeros that make it vanish in a sparse column.
            deviations = np.abs(column[column != centre] - centre)
            spread = np.median(deviations, overwrite_input=True) if len(deviations) else math.inf
            widths = measure_tail_width(-column[::-1]), measure_tail_width(column)
            scales.append((float(centre), float(spread), *widths))
        return cls(columns, scales)

    def find_extremes(self, rows: Floats) -> NDArray[np.bool_]:
        """Whether each row has a rank of at least sqrt(n), in either tail of some column."""
        size = self.columns.shape[1]
        inside = math.ceil((size + 1) * (1 - 1 / math.sqrt(size)))
        beyond = (rows > self.columns[:, inside - 1]) | (rows < self.columns[:, -inside])
        return np.logical_or.reduce(beyond, axis=1)

    def transform(self, rows: Floats) -> tuple[Floats, Floats]:
        """The rows' sizes, and their coordinates: signed log ranks, and then log sizes."""
        size, width = self.columns.shape[1], rows.shape[1]
        sizes, points = np.empty((width, len(rows))), np.empty((2 * width, len(rows)))
        for axis, (column, values) in enumerate(zip(self.columns, rows.T.copy(), strict=True)):
            centre, spread, low_width, high_width = self.scales[axis]
            below = count_below(column, values)
            at_most = below + (column.take(below, mode="clip") == values)
            # Only a value that the training rows repeat needs a second search.
            tied = np.flatnonzero(column.take(at_most, mode="clip") == values)
            at_most[tied] = count_below(column, np.nextafter(values[tied], np.inf))
            # The upper rank over the lower. Beyond the training range, size takes over.
            odds = (at_most + 1) / (size + 1 - below)
            odds *= 1 + ((values - column[-1]) / high_width).clip(0, _LARGEST_SIZE)
            odds /= 1 + ((column[0] - values) / low_width).clip(0, _LARGEST_SIZE)
            points[axis] = np.log(odds)
            sizes[axis] = ((values - centre) / spread).clip(-_LARGEST_SIZE, _LARGEST_SIZE)
        # Doubled, the sizes of a normal column spread about as widely as its log ranks.
        points[width:] = 2 * np.arcsinh(sizes)
        return sizes.T, points.T


def _group_by_tail(points: Floats) -> list[Floats]:
    """Group by the tail in which each is most extreme. Most rows are far from most groups."""
    ranks = points[:, : points.shape[1] // 2]
    tails = np.hstack([ranks, -ranks]).argmax(axis=1)
    return [points[tails == tail] for tail in np.unique(tails)]


@dataclass(frozen=True)
class _Neighbours:
    points: Floats
    clusters: list[Floats]
    count: int

    def measure_distance(self, points: Floats, own: ArrayLike) -> Floats:
        """The root mean square distance to the nearest few. Own points are not their neighbours."""
        squares = find_nearest(points, self.points, self.count + 1, self.clusters)
        # An own point is its own nearest, at a distance of 0.
        total = np.einsum("ij->i", squares[:, :-1], dtype=np.float64) + squares[:, -1] * np.array(
            own
        )
        return np.sqrt(total / self.count)


@dataclass(frozen=True)
class _Rarity:
    """One in how many training rows measure so high: a rank, made continuous and unbounded."""

    levels: Floats
    log_ranks: Floats

    @classmethod
    def fit(cls, measure: Floats) -> "_Rarity":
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
