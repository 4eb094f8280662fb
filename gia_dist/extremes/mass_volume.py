"""The mass-volume curve, which compares scoring functions without labels: lower is better."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gia_dist.arrays import Floats

# Anomaly detection turns on the sets that hold nearly everything.
MASSES = np.linspace(0.9, 0.999, 34)


@dataclass(frozen=True)
class MassVolumeCurve:
    mass: Floats
    volume: Floats  # Of the smallest set {score >= t} that holds each mass.

    @classmethod
    def from_scores(
        cls, scores: Floats, uniform_scores: Floats, masses: Floats = MASSES
    ) -> "MassVolumeCurve":
        """From the scores of the data, and of points spread evenly over a box of volume 1."""
        outside = np.searchsorted(np.sort(uniform_scores), find_threshold(scores, masses))
        return cls(masses, 1 - outside / len(uniform_scores))

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.volume, self.mass))


def find_threshold(scores: Floats, mass: Any) -> Any:
    """The highest score that a new row reaches with probability `mass` or more.

    With too few scores to promise that, it is the lowest of them.
    """
    below = np.floor(np.round((1 - mass) * (len(scores) + 1), 9)).astype(np.int64)
    return np.sort(scores)[np.clip(below - 1, 0, len(scores) - 1)]
