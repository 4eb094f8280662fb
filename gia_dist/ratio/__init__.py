"""Base estimators, calibrators, folds and the density-ratio classifier."""

from typing import TYPE_CHECKING

from gia_dist.lazy import on_demand

if TYPE_CHECKING:
    from gia_dist.ratio.density_ratio import DensityRatioClassifier
    from gia_dist.ratio.trees.classifier import FastExtraTreesClassifier

__all__ = ["DensityRatioClassifier", "FastExtraTreesClassifier"]

# scikit-learn takes over a second to import, and a default verification does without it.
__getattr__ = on_demand(
    __name__,
    {"DensityRatioClassifier": "density_ratio", "FastExtraTreesClassifier": "trees.classifier"},
)
