"""Series, tsfresh's features of them, and imputation."""

from typing import TYPE_CHECKING

from gia_dist.features.matrix import feature_matrix
from gia_dist.features.names import FEATURE_NAMES
from gia_dist.features.preparation import prepare
from gia_dist.lazy import on_demand

if TYPE_CHECKING:
    from gia_dist.features.frames import extract_features
    from gia_dist.features.imputer import SoftImpute

__all__ = ["FEATURE_NAMES", "SoftImpute", "extract_features", "feature_matrix", "prepare"]

# These two import pandas and scikit-learn, which a verification does without.
__getattr__ = on_demand(__name__, {"extract_features": "frames", "SoftImpute": "imputer"})
