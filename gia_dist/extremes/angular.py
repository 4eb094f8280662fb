"""Angular minimum-volume sets (Thomas, Clémençon, Gramfort and Sabourin 2017)."""

from numbers import Real

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_scalar

from gia_dist.arrays import Floats, Integers
from gia_dist.extremes.paving import Paving, candidate_divisions, vc_tolerance
from gia_dist.extremes.polar import PolarDetector


class AngularMVSet(PolarDetector):
    """An extreme row is abnormal if it is very large, or if its direction is unusual.

    The score is the mass of the direction's cell over the squared radius. Rows that are not extreme
    are ordered by their radius alone; `ExtremeDetector` does better on those.

    Parameters
    ----------
    mass : The share of new extremes that the set of directions holds, and that `predict` accepts.
    k : A row is extreme from a radius of n / k. Default: sqrt(n).
    divisions : J, the cells along each edge of the sphere, or "auto" for the penalised choice.
    tails : "upper", "lower" or "both".
    tolerance : Psi, by which the set's angular mass may fall short, or "vc" for the slides' bound
        at `confidence`. That bound exceeds the whole mass at any real size, hence the default.

    Attributes
    ----------
    divisions_, tolerance_ : The values used.
    volume_ : The set's share of the sphere: 1 where the cells are too fine for so few extremes.
    threshold_, n_extremes_ : The radius from which rows are extreme, and how many were.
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
            divisions: self._tolerance(ranks.shape[1], divisions)
            for divisions in candidate_divisions(self.divisions)
        }
        pavings = (
            Paving.of(ranks, divisions, self.mass * len(ranks) - tolerance * self.k_)
            for divisions, tolerance in tolerances.items()
        )
        self.paving_ = min(pavings, key=lambda paving: paving.penalised_volume)
        self.divisions_, self.volume_ = self.paving_.divisions, self.paving_.volume
        self.tolerance_ = tolerances[self.divisions_]

    def _tolerance(self, dimension: int, divisions: int) -> float:
        if self.tolerance != "vc":
            return float(check_scalar(self.tolerance, "tolerance", Real, min_val=0))
        check_scalar(
            self.confidence, "confidence", Real, min_val=0, max_val=1, include_boundaries="neither"
        )
        return vc_tolerance(self.k_, dimension, divisions, self.confidence)

    def _count(self, ranks: Floats) -> Integers:
        return self.paving_.count(ranks)

    def _contains(self, ranks: Floats) -> NDArray[np.bool_]:
        return self.paving_.contains(ranks)
