"""Base estimators, calibrators, folds and the density-ratio classifier."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gia_dist.ratio.density_ratio import DensityRatioClassifier
    from gia_dist.ratio.extra_trees import FastExtraTreesClassifier

__all__ = ["DensityRatioClassifier", "FastExtraTreesClassifier"]

_HOMES = {"DensityRatioClassifier": "density_ratio", "FastExtraTreesClassifier": "extra_trees"}


def __getattr__(name: str) -> Any:
    # scikit-learn takes over a second to import, and a default verification does without it.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
