"""The one hash behind groups, samples, cells and the simulators' random numbers."""

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import pooled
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
    hashes = pooled(len(keys), np.uint64)
    _mix_each(read_only(keys), hashes)
    return hashes


@kernel
def _mix_each(keys: NDArray[np.uint64], hashes: NDArray[np.uint64]) -> None:
    for index in range(len(keys)):
        hashes[index] = mix_one(keys[index])
