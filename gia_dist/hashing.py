"""The one hash behind groups, samples, cells and the simulators' random numbers."""

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, allocate
from gia_dist.jit import kernel, read_only

# 2**64 over the golden ratio: an odd number whose multiples spread evenly.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def mix_one(key: np.uint64) -> np.uint64:
    """SplitMix64's finaliser: every bit of a key moves every bit of its hash."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


def mix(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    hashes = allocate(len(keys), np.uint64)
    _mix_each(read_only(keys), hashes)
    return hashes


@kernel
def _mix_each(keys: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> None:
    for index in range(len(keys)):
        hashes[index] = mix_one(keys[index])


def factorize_floats(values: Floats) -> tuple[NDArray[np.uint32], Floats]:
    """Each value's code, and the values in the order in which they first occur."""
    bits, codes = read_only(values).view(np.uint64), allocate(len(values), np.uint32)
    # Games repeat few values, and a small table stays in the cache.
    for room in (2**12, 2**17, 2 ** (len(values) + 1).bit_length()):
        distinct = np.zeros(room, np.uint64)
        found = _number_values(bits, np.zeros(4 * room, np.uint32), distinct, codes)
        if found >= 0:
            break
    return codes, distinct[1 : found + 1].view(float)


@kernel
def _number_values(
    bits: np.ndarray, slots: np.ndarray, distinct: np.ndarray, codes: np.ndarray
) -> int:
    """Number the values as they first occur. Returns how many, or -1 if they do not fit."""
    mask, found = np.uint64(len(slots) - 1), np.uint64(0)
    for step in range(np.uint64(len(bits))):
        value = bits[step]
        slot = ((value ^ (value >> np.uint64(32))) * GOLDEN >> np.uint64(32)) & mask
        while distinct[slots[slot]] != value or not slots[slot]:
            if slots[slot]:
                slot = (slot + np.uint64(1)) & mask
                continue
            found += np.uint64(1)
            if found == len(distinct):
                return -1
            slots[slot], distinct[found] = found, value
        codes[step] = slots[slot] - np.uint32(1)
    return np.int64(found)  # type: ignore[return-value]
