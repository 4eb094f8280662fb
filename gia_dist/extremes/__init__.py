"""Anomaly detection by multivariate extreme value theory, after Clémençon (2017).

Every score is lower for a more abnormal row.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

_HOMES = {
    "AngularMVSet": "angular",
    "Damex": "damex",
    "ExtremeDetector": "detector",
    "MinimumVolumeSet": "minimum_volume",
    "RankStandardiser": "ranks",
    "mass_volume_curve": "minimum_volume",
}


def __getattr__(name: str) -> Any:
    # `verify` uses this package, and must not wait for scikit-learn's import.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
