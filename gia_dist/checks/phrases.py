"""Finding the runs of outcomes that give away a shared random stream."""

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.checks.tally_kernels import Codes
from gia_dist.hashing import GOLDEN
from gia_dist.jit import kernel

Hashes = NDArray[np.uint64]

PHRASE_BITS = 72.0  # Two of a million phrases then agree by chance once in 10**10 runs.
PHRASE_STEPS = 32


@kernel
def find_phrases(
    classes: Codes, offsets: Integers, tier: Integers, surprise: Floats
) -> tuple[Hashes, Integers]:
    """Hashes of runs of outcomes too unlikely to recur by chance, and the unit of each.

    A phrase opens with its unit or with a big win, so copies match wherever they begin.
    """
    hashes = np.empty(len(classes) // PHRASE_STEPS, np.uint64)
    units = np.empty(len(hashes), np.int64)
    found = 0
    for unit in range(len(offsets) - 1):
        digest, bits, steps = GOLDEN, 0.0, 0
        for step in range(offsets[unit], offsets[unit + 1]):
            outcome = classes[step]
            if steps or step == offsets[unit] or tier[outcome] == 2:
                digest = (digest ^ (digest >> np.uint64(29)) ^ np.uint64(outcome)) * GOLDEN
                # A session that never wins is odd, but is no copy of another such.
                bits += surprise[outcome] * (steps == 0 or outcome != classes[step - 1])
                steps += 1
                if bits >= PHRASE_BITS and steps >= PHRASE_STEPS:
                    hashes[found], units[found] = digest, unit
                    found += 1
                    digest, bits, steps = GOLDEN, 0.0, 0
    return hashes[:found], units[:found]
