"""Anomaly detection by multivariate extreme value theory, after Clémençon (2017).

Every score is lower for a more abnormal row.
"""

from typing import TYPE_CHECKING

from gia_dist.lazy import on_demand

if TYPE_CHECKING:
    from gia_dist.extremes.angular import AngularMVSet
    from gia_dist.extremes.damex import Damex
    from gia_dist.extremes.detector import ExtremeDetector
    from gia_dist.extremes.minimum_volume import MinimumVolumeSet, mass_volume_curve
    from gia_dist.extremes.ranks import RankStandardiser

__all__ = [
    "AngularMVSet",
    "Damex",
    "ExtremeDetector",
    "MinimumVolumeSet",
    "RankStandardiser",
    "mass_volume_curve",
]

# `verify` uses this package, and must not wait for scikit-learn's import.
__getattr__ = on_demand(
    __name__,
    {
        "AngularMVSet": "angular",
        "Damex": "damex",
        "ExtremeDetector": "detector",
        "MinimumVolumeSet": "minimum_volume",
        "RankStandardiser": "ranks",
        "mass_volume_curve": "minimum_volume",
    },
)
