"""Series, tsfresh's features of them, and imputation."""

from typing import TYPE_CHECKING

from gia_dist.features.descriptions import describe_feature
from gia_dist.features.names import FEATURE_NAMES
from gia_dist.lazy import on_demand

if TYPE_CHECKING:
    from gia_dist.features.frames import extract_features
    from gia_dist.features.matrix import feature_matrix
    from gia_dist.features.soft_impute import SoftImpute

__all__ = ["FEATURE_NAMES", "SoftImpute", "describe_feature", "extract_features", "feature_matrix"]

# These import numba, pandas or scikit-cross_validate, which a report does without.
__getattr__ = on_demand(
    __name__,
    {"extract_features": "frames", "SoftImpute": "soft_impute", "feature_matrix": "matrix"},
)
