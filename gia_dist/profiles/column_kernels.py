"""The loops that count a block's logged columns."""

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.jit import kernel

Codes = NDArray[np.uint16]
Packed = NDArray[np.uint64]


@kernel
def pack_wins(net: Floats, cap: int, ticks: int, step_bits: int, out: Packed) -> None:
    """Each step as 1, with its capped win in the higher bits: one addition then counts both."""
    for step in range(np.uint64(len(net))):
        won = np.int64(min(max(net[step] + 1, 0.0), cap) * ticks + 0.5)
        out[step] = (won << step_bits) | 1


@kernel
def mark_used(codes: np.ndarray, keys: int) -> NDArray[np.bool_]:
    is_used = np.zeros(keys, np.bool_)
    for step in range(np.uint64(len(codes))):
        is_used[codes[step]] = True
    return is_used


@kernel
def count_values(
    offsets: Integers,
    groups: Codes,
    codes: np.ndarray,
    places: Codes,
    numbers: Floats,
    weights: Packed,
    table: Packed,
    sums: Floats,
) -> None:
    for unit in range(len(groups)):
        own, total = table[groups[unit]], 0.0
        for step in range(np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])):
            code = codes[step]
            own[places[code]] += weights[step]
            total += numbers[code]
        sums[groups[unit]] += total
