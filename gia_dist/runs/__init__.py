"""Reading runs into blocks of whole sessions."""

from typing import TYPE_CHECKING

from gia_dist.lazy import on_demand

if TYPE_CHECKING:
    from gia_dist.runs.opening import open_runs
    from gia_dist.runs.partition.pairing import paired_blocks
    from gia_dist.runs.partition.sampling import sampled
    from gia_dist.runs.sources import fingerprint

__all__ = ["fingerprint", "open_runs", "paired_blocks", "sampled"]

# A catalogue that only compares fingerprints should not wait for Dask and numba.
__getattr__ = on_demand(
    __name__,
    {
        "fingerprint": "sources",
        "open_runs": "opening",
        "paired_blocks": "partition.pairing",
        "sampled": "partition.sampling",
    },
)
