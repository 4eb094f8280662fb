"""Minimum-volume sets and mass-volume curves, from any scoring function."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from gia_dist.arrays import Floats
from gia_dist.extremes import scorers
from gia_dist.extremes.level_set import LevelSet, Seed
from gia_dist.extremes.mass_volume import MASSES, MassVolumeCurve, find_threshold

Score = Callable[[Floats], Floats]
ScorerChoice: TypeAlias = str | BaseEstimator | Score

# Kernel methods keep their training rows, and pay for each at every score.
_MOST_KERNEL_ROWS = 5_000
# So many rows fix the mass of a 95% set to within 0.0007.
_MOST_LEVEL_ROWS = 100_000


class MinimumVolumeSet(LevelSet):
    """The highest level set of a score that holds a share `mass` of new rows.

    Parameters
    ----------
    scorer : str, estimator or callable, default="kde"
        "kde", "histogram", "one-class-svm" or "isolation-forest"; any estimator with
        `score_samples`; or a function of the rows. An estimator is fitted on half of the rows and
        the level is set on the others, since a score flatters the rows that it has seen.
    mass : float, default=0.95
        The share of new rows that the set holds.
    tolerance : float, default=0
        By how much the mass may fall short.
    random_state : int, numpy.random.RandomState or None, default=0
        Seeds the split of the rows, and the points of `volume`.

    Attributes
    ----------
    offset_ : float
        The level: the score below which a row is an outlier.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(2000, 2))
    >>> MinimumVolumeSet("kde", mass=0.9).fit(rows).predict([[0, 0], [3, 3]])
    array([ 1, -1])
    """

    def __init__(
        self,
        scorer: ScorerChoice = "kde",
        mass: float = 0.95,
        *,
        tolerance: float = 0.0,
        random_state: Seed = 0,
    ) -> None:
        self.scorer = scorer
        self.mass = mass
        self.tolerance = tolerance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Fit the scorer and find its level. `y` is ignored."""
        rows = self._check_training_rows(X)
        check_scalar(self.tolerance, "tolerance", Real, min_val=0, max_val=self.mass)
        self.score_, unseen = _fit_scorer(self.scorer, rows, check_random_state(self.random_state))
        self.offset_ = float(
            find_threshold(self.score_(unseen[:_MOST_LEVEL_ROWS]), self.mass - self.tolerance)
        )
        self.box_ = rows.min(axis=0), rows.max(axis=0)
        return self

    def volume(self, n_points: int = 50_000) -> float:
        """The set's volume within the training rows' bounding box, by Monte Carlo."""
        check_is_fitted(self)
        low, high = self.box_
        points = check_random_state(self.random_state).uniform(low, high, (n_points, len(low)))
        return float(np.prod(high - low) * np.mean(self.score_(points) >= self.offset_))

    def _score(self, rows: Floats) -> Floats:
        return self.score_(rows)


def mass_volume_curve(
    scorer: ScorerChoice,
    X: ArrayLike,
    masses: ArrayLike = MASSES,
    *,
    n_points: int = 50_000,
    max_columns: int = 5,
    n_subsets: int = 10,
    random_state: Seed = 0,
) -> MassVolumeCurve:
    """Estimate the volume, within the rows' bounding box, of a scorer's level set at each mass.

    Parameters
    ----------
    scorer : str, estimator or callable
        As for `MinimumVolumeSet`.
    X : array-like of shape (n_rows, n_columns)
        The data.
    masses : array-like of float, default=34 steps from 0.9 to 0.999
        The rising masses at which to measure.
    n_points : int, default=50000
        How many uniform points estimate each volume.
    max_columns : int, default=5
        Random points miss the sets of a high dimension. With more columns than this, an estimator
        is fitted on random subsets of so many, and the volumes are their mean shares of the box. A
        function cannot be refitted, and sees every column.
    n_subsets : int, default=10
        How many such subsets to average.
    random_state : int, numpy.random.RandomState or None, default=0
        Seeds the subsets and the points.

    Returns
    -------
    MassVolumeCurve
        It has the arrays `mass` and `volume`, and their `area`, smaller for a better scorer.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(10_000, 1))
    >>> mass_volume_curve(lambda rows: -abs(rows[:, 0]), rows, [0.95]).volume.round(1)
    array([3.9])
    """
    rows = check_array(X, dtype=np.float64, ensure_min_samples=2)
    masses = np.atleast_1d(np.asarray(masses, dtype=np.float64))
    if not np.all((masses > 0) & (masses <= 1)) or np.any(np.diff(masses) < 0):
        raise ValueError("masses must be rising, above 0 and at most 1.")
    sizes = {"n_points": n_points, "max_columns": max_columns, "n_subsets": n_subsets}
    for name, size in sizes.items():
        check_scalar(size, name, Integral, min_val=1)
    random = check_random_state(random_state)
    # Drawn first, so that every scorer meets the same subsets.
    subsets = [random.permutation(rows.shape[1])[:max_columns] for _ in range(n_subsets)]

    def measure_shares(part: Floats) -> Floats:
        score, unseen = _fit_scorer(scorer, part, random)
        points = random.uniform(part.min(axis=0), part.max(axis=0), (n_points, part.shape[1]))
        return MassVolumeCurve.from_scores(score(unseen), score(points), masses).volume

    if callable(scorer) or rows.shape[1] <= max_columns:
        return MassVolumeCurve(masses, measure_shares(rows) * np.prod(np.ptp(rows, axis=0)))
    return MassVolumeCurve(masses, np.mean([measure_shares(rows[:, s]) for s in subsets], axis=0))


def _fit_scorer(
    scorer: ScorerChoice, rows: Floats, random: np.random.RandomState
) -> tuple[Score, Floats]:
    """A scoring function, and the rows that it has not seen."""
    if callable(scorer):
        return scorer, rows
    training, unseen = np.array_split(random.permutation(rows), 2)
    seed = random.randint(2**31 - 1)
    if not isinstance(scorer, str):
        return clone(scorer).fit(training).score_samples, unseen
    named = {
        "kde": (scorers.GaussianDensity(), _MOST_KERNEL_ROWS),
        "histogram": (scorers.CubeHistogram(), None),
        "one-class-svm": (scorers.SupportVectors(), _MOST_KERNEL_ROWS),
        "isolation-forest": (IsolationForest(random_state=seed), None),
    }
    if scorer not in named:
        raise ValueError(f"scorer must be an estimator, a function or one of {list(named)}.")
    estimator, most_rows = named[scorer]
    pipeline = make_pipeline(StandardScaler(), estimator).set_output(transform="default")
    return pipeline.fit(training[:most_rows]).score_samples, unseen
