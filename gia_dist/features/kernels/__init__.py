"""tsfresh's calculators as numba kernels, one module a family.

Each family's `compute(batch, table)` writes its fields of `table`, which holds one `names.ROW` a
series and starts as NaN: a feature that is undefined for a series is simply not written.
"""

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
