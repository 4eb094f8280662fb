"""Reading runs into blocks of whole sessions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gia_dist.runs.opening import open_runs
    from gia_dist.runs.pairing import paired_blocks
    from gia_dist.runs.sampling import sampled
    from gia_dist.runs.sources import fingerprint

__all__ = ["fingerprint", "open_runs", "paired_blocks", "sampled"]

_HOMES = dict(zip(__all__, ("sources", "opening", "pairing", "sampling"), strict=True))


def __getattr__(name: str) -> Any:
    # A catalogue that only compares fingerprints should not wait for Dask and numba.
    if name in _HOMES:
        return getattr(import_module(f"gia_dist.runs.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'gia_dist.runs' has no attribute {name!r}")
