"""The loops over the samples' rows. `kept` is 1 for the rows that count, and 0 for the others."""

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Integers
from gia_dist.jit import kernel
from gia_dist.profiles.kernels import Codes, WideCodes

Bytes = NDArray[np.uint8]


@kernel
def count_cells(strata: Codes, categories: Codes, kept: Bytes, table: WideCodes) -> None:
    for row in range(np.uint64(len(kept))):
        table[strata[row], categories[row]] += kept[row]


@kernel
def count_cells_by_group(
    groups: Bytes, strata: Codes, categories: Codes, kept: Bytes, places: Integers, table: WideCodes
) -> None:
    """`places` has each stratum's place in the table."""
    for row in range(np.uint64(len(kept))):
        table[groups[row], np.uint64(places[strata[row]]), categories[row]] += kept[row]
