"""Series, tsfresh's features of them, and imputation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gia_dist.features.matrix import feature_matrix
from gia_dist.features.names import FEATURE_NAMES
from gia_dist.features.preparation import prepare

if TYPE_CHECKING:
    from gia_dist.features.frames import extract_features
    from gia_dist.features.imputer import SoftImpute

__all__ = ["FEATURE_NAMES", "SoftImpute", "extract_features", "feature_matrix", "prepare"]


def __getattr__(name: str) -> Any:
    # These two import pandas and scikit-learn, which a verification does without.
    homes = {"extract_features": "frames", "SoftImpute": "imputer"}
    if name in homes:
        return getattr(import_module(f"{__name__}.{homes[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
