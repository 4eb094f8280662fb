"""Did this update change how the game behaves?"""

from typing import TYPE_CHECKING

from gia_dist.errors import GiaError
from gia_dist.lazy import on_demand
from gia_dist.results.base import Result
from gia_dist.version import __version__

if TYPE_CHECKING:
    from gia_dist.features import extract_features
    from gia_dist.jobs.catalogue import catalogue
    from gia_dist.jobs.load import load
    from gia_dist.jobs.outliers import outliers
    from gia_dist.jobs.profile import profile
    from gia_dist.jobs.simulate import simulate
    from gia_dist.jobs.summary import summary
    from gia_dist.jobs.sweep import sweep
    from gia_dist.jobs.verify import verify
    from gia_dist.simulators.simulator import Simulator

__all__ = [
    "GiaError",
    "Simulator",
    "__version__",
    "catalogue",
    "extract_features",
    "load",
    "outliers",
    "profile",
    "simulate",
    "summary",
    "sweep",
    "verify",
]

_PACKAGES = ("density", "extremes", "features", "ratio")
_JOBS = ("catalogue", "load", "outliers", "profile", "simulate", "summary", "sweep", "verify")
_HOMES = dict.fromkeys(_PACKAGES, "") | {job: f"jobs.{job}" for job in _JOBS}

# Dask, numba and scikit-learn take seconds to import, and `gia --help` needs none of them.
__getattr__ = on_demand(
    __name__, _HOMES | {"extract_features": "features", "Simulator": "simulators.simulator"}
)


def _draw_in_notebook(result: Result) -> str:
    from gia_dist.report import notebook_html

    return notebook_html(result)


Result.draw = _draw_in_notebook
