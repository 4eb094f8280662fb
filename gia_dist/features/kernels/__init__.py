"""tsfresh's calculators as numba kernels, one module a family.

Each family's `compute(batch, table)` writes its fields of `table`, which holds one `names.ROW` a
series and starts as NaN: a feature that is undefined for a series is simply not written.
"""

from collections.abc import Sequence
from types import ModuleType

from gia_dist.features.kernels import (
    correlation,
    counts,
    moments,
    quantiles,
    recurrence,
    regression,
    spectrum,
    symbols,
    trends,
    wavelets,
)

# The later families read the variance and the extremes that `moments` and `quantiles` wrote.
FAMILIES = (
    moments,
    counts,
    quantiles,
    correlation,
    trends,
    regression,
    spectrum,
    wavelets,
    recurrence,
    symbols,
)


def select_families(features: Sequence[str]) -> Sequence[ModuleType]:
    """Without the family that takes quadratic time, unless one of its features is wanted."""
    wanted = any(name.startswith(("approximate_entropy", "sample_entropy")) for name in features)
    return [family for family in FAMILIES if wanted or family is not recurrence]
