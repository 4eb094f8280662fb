"""The kernel that walks rows down grown trees."""

import numpy as np

from gia_dist.arrays import Integers
from gia_dist.jit import kernel
from gia_dist.ratio.growth import Codes, Nodes


@kernel
def add_votes(codes: Codes, nodes: Nodes, roots: Integers, votes: Integers) -> None:
    """Add each tree's share of class 1, out of `WHOLE`, to each row's votes."""
    # A batch goes down a level at a time, so that its loads overlap and no branch is guessed.
    batch = 1024
    walkers = np.empty((batch, 2), np.uint32)
    reached = np.empty(batch, np.int32)
    for start in range(0, len(codes), batch):
        chosen = codes[start : start + batch]
        for root in roots[:-1]:
            tree = nodes[root:]
            walking = len(chosen)
            for i in range(walking):
                walkers[i, 0], walkers[i, 1] = i, 0
            while walking:
                kept = np.uint64(0)
                for i in range(walking):
                    walker, node = walkers[i, 0], walkers[i, 1]
                    test, child = tree[node, 0], tree[node, 1]
                    code = chosen[walker, np.uint64(test >> 8)]
                    reached[walker] = child
                    walkers[kept, 0], walkers[kept, 1] = walker, child + (code > test & 255)
                    kept += np.uint64(child > 0)
                walking = int(np.int64(kept))
            for i in range(len(chosen)):
                votes[start + i] += ~reached[i]
