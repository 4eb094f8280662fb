"""Angular minimum-volume sets (Thomas, Clémençon, Gramfort and Sabourin 2017)."""

from numbers import Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.paving import Paving, compute_vc_tolerance, list_divisions
from gia_dist.extremes.polar import PolarDetector


class AngularMVSet(PolarDetector):
    """An extreme row is abnormal if it is very large, or if its direction is unusual.

    The score is the mass of the direction's cell over the squared radius. Rows that are not extreme
    are ordered by their radius alone; `ExtremeDetector` does better on those.

    Parameters
    ----------
    mass : float, default=0.95
        The share of new extremes that the set of directions holds, and that `predict` accepts.
    k : float, optional
        A row is extreme from a radius of n / k. By default, k is sqrt(n).
    divisions : int or "auto", default=2
        J, the cells along each edge of the sphere. "auto" chooses it by a complexity penalty.
    tails : {"upper", "lower", "both"}, default="upper"
        Which tails of the columns count as extreme.
    tolerance : float or "vc", default=0
        Psi, by which the set's angular mass may fall short. "vc" takes the Vapnik-Chervonenkis
        bound, which exceeds the whole mass at any real size.
    confidence : float, default=0.95
        The confidence of that bound.

    Attributes
    ----------
    divisions_ : int
        The J that was used.
    tolerance_ : float
        The psi that was used.
    volume_ : float
        The set's share of the sphere: 1 where the cells are too fine for so few extremes.
    threshold_ : float
        The radius from which rows are extreme.
    n_extremes_ : int
        How many training rows were.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> rows = random.pareto(2, (5000, 2))[:, [0, 0, 1]] * random.uniform(1, 1.2, (5000, 3))
    >>> AngularMVSet().fit(rows).contains([[30, 30, 0], [30, 0, 30]])
    array([ True, False])
    """

    _power = 2

    def __init__(
        self,
        mass: float = 0.95,
        *,
        k: float | None = None,
        divisions: int | str = 2,
        tails: str = "upper",
        tolerance: float | str = 0.0,
        confidence: float = 0.95,
    ) -> None:
        self.mass = mass
        self.k = k
        self.divisions = divisions
        self.tails = tails
        self.tolerance = tolerance
        self.confidence = confidence

    def _fit_directions(self, ranks: Floats) -> None:
        tolerances = {
            divisions: self._compute_tolerance(ranks.shape[1], divisions)
            for divisions in list_divisions(self.divisions)
        }
        pavings = (
            Paving.fit(ranks, divisions, self.mass * len(ranks) - tolerance * self.k_)
            for divisions, tolerance in tolerances.items()
        )
        self.paving_ = min(pavings, key=lambda paving: paving.penalised_volume)
        self.divisions_, self.volume_ = self.paving_.divisions, self.paving_.volume
        self.tolerance_ = tolerances[self.divisions_]

    def _compute_tolerance(self, dimension: int, divisions: int) -> float:
        if self.tolerance != "vc":
            return float(check_scalar(self.tolerance, "tolerance", Real, min_val=0))
        check_scalar(
            self.confidence, "confidence", Real, min_val=0, max_val=1, include_boundaries="neither"
        )
        return compute_vc_tolerance(self.k_, dimension, divisions, self.confidence)

    def _count(self, ranks: Floats) -> Integers:
        return self.paving_.count(ranks)

    def _contains(self, ranks: Floats) -> NDArray[np.bool_]:
        return self.paving_.contains(ranks)
