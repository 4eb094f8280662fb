"""Did this update change how the game behaves?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gia_dist.errors import GiaError
from gia_dist.version import __version__

if TYPE_CHECKING:
    from gia_dist.features import extract_features
    from gia_dist.jobs.catalogue import catalogue
    from gia_dist.jobs.outliers import outliers
    from gia_dist.jobs.simulate import simulate
    from gia_dist.jobs.summary import summary
    from gia_dist.jobs.sweep import sweep
    from gia_dist.jobs.verify import verify

__all__ = [
    "GiaError",
    "__version__",
    "catalogue",
    "extract_features",
    "outliers",
    "simulate",
    "summary",
    "sweep",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Dask, numba and scikit-learn take seconds to import, and `gia --help` needs none of them.
    if name in ("density", "extremes", "features", "ratio"):
        return import_module(f"gia_dist.{name}")
    if name in __all__:
        home = "features" if name == "extract_features" else f"jobs.{name}"
        return getattr(import_module(f"gia_dist.{home}"), name)
    raise AttributeError(f"module 'gia_dist' has no attribute {name!r}")
