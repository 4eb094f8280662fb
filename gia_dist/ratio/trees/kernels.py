"""Kernels that grow extremely randomised trees on one-byte features.

A node is two integers. A split has `column << 8 | cut` and its left child, whose sibling comes
next; codes up to the cut go left. A leaf has 0 and the complement of its share of class 1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Integers
from gia_dist.jit import kernel, kernel_with
from gia_dist.ratio.trees import simd
from gia_dist.ratio.trees.simd import LANES

Codes = NDArray[np.uint8]
Nodes = NDArray[np.int32]
Rows = NDArray[np.uint32]

# Shares are whole numbers out of this, so that sums over trees are exact.
WHOLE = 1 << 30
NOISE = 1 << 12

# Reference counts on the arrays would cost more than a small node does.
inner = kernel_with(_nrt=False, forceinline=True)


@inner
def _next(state: int) -> int:
    """Knuth's 64-bit linear congruential generator. Only its high bits are used."""
    return state * 6364136223846793005 + 1442695040888963407


@inner
def _below(state: int, limit: int) -> int:
    return (((state >> 33) & 0x7FFFFFFF) * limit) >> 31


@inner
def _bounds(panel: Codes, rows: Rows, start: int, stop: int, low: Any, high: Any) -> Any:
    for i in range(start, stop):
        row = simd.load(panel, rows[np.uint64(i)] * LANES)
        low, high = simd.lower(low, row), simd.higher(high, row)
    return low, high


@inner
def _count_left(panel: Codes, rows: Rows, start: int, stop: int, cuts: Any) -> Any:
    totals = simd.zero_counts()
    while start < stop:
        counts, end = simd.zero_bytes(), min(start + 255, stop)
        for i in range(start, end):
            counts = simd.tally(counts, simd.load(panel, rows[np.uint64(i)] * LANES), cuts)
        totals, start = simd.carry(totals, counts), end
    return totals


@inner
def _try_panel(
    panel: Codes, rows: Rows, spans: Any, noise: Codes, state: int, width: int, leaf: int
) -> tuple[int, int, int, int, int]:
    """One random cut in each of `width` lanes: the best one's gain, lane, cut and left counts."""
    start0, stop0, start1, stop1 = spans
    low = high = simd.load(panel, rows[np.uint64(start0)] * LANES)
    low, high = _bounds(panel, rows, start0, stop0, low, high)
    low, high = _bounds(panel, rows, start1, stop1, low, high)
    cuts = simd.between(low, high, simd.load(noise, (state >> 28) & (NOISE - 1)))
    left0 = _count_left(panel, rows, start0, stop0, cuts)
    left1 = _count_left(panel, rows, start1, stop1, cuts)
    first = (state >> 40) & (LANES - 1)
    gain = simd.best_gain(left0, left1, stop0 - start0, stop1 - start1, leaf, first, width)
    lane = (gain + first) & (LANES - 1)
    return gain, lane, simd.pick(cuts, lane), simd.pick(left0, lane), simd.pick(left1, lane)


@inner
def _find_split(
    panels: Codes, rows: Rows, spans: Any, noise: Codes, state: int, tries: int, leaf: int
) -> Any:
    """The best of `tries` random cuts. If none is allowed, the other panels get their turn."""
    best, best_panel = (0, 0, 0, 0, 0), 0
    panel = _below(state, len(panels))
    for _ in range(len(panels) + 1):
        state = _next(state)
        width = tries if tries > 0 else LANES
        split = _try_panel(panels[panel], rows, spans, noise, state, min(width, LANES), leaf)
        if split[0] > best[0]:
            best, best_panel = split, panel
        tries -= LANES
        if tries <= 0 and best[0]:
            break
        panel = panel + 1 if panel + 1 < len(panels) else 0
    return best, best_panel


@inner
def _partition(
    panel: Codes, lane: int, cut: int, rows: Rows, into: Rows, start: int, middle: int, stop: int
) -> None:
    left, right = start, middle
    for i in range(start, stop):
        row = rows[np.uint64(i)]
        goes_left = panel[row, np.uint64(lane)] <= cut
        into[np.uint64(left if goes_left else right)] = row
        left += goes_left
        right += 1 - goes_left


@inner
def _are_alike(digests: Integers, rows: Rows, start: int, stop: int, digest: int) -> bool:
    while start < stop and digests[rows[np.uint64(start)]] == digest:
        start += 1
    return start == stop


@kernel_with(_nrt=False)
def _grow_tree(
    panels: Codes,
    digests: Integers,
    columns: Integers,
    rows: Rows,
    size0: int,
    limits: tuple[int, int, int, int],
    noise: Codes,
    state: int,
    stack: Integers,
    nodes: Nodes,
) -> int:
    """Grow one tree on `rows[0]`, which has class 0 first. Gives the number of nodes."""
    tries, max_depth, min_split, min_leaf = limits
    node, depth, start0, stop0, start1, stop1 = 0, 0, 0, size0, size0, rows.shape[1]
    used, waiting = 1, 0
    while True:
        size0, size1 = stop0 - start0, stop1 - start1
        gain = 0
        # Each level reads one list of rows and writes the other.
        source, target = rows[depth & 1], rows[1 - (depth & 1)]
        if (size0 > 0) & (size1 > 0) & (size0 + size1 >= min_split) & (depth < max_depth):
            state = _next(state + node)
            spans, digest = (start0, stop0, start1, stop1), digests[source[np.uint64(start0)]]
            # Same-seed runs are full of twins, for which every panel would be tried in vain.
            if not (
                _are_alike(digests, source, start1, stop1, digest)
                and _are_alike(digests, source, start0, stop0, digest)
            ):
                split, panel = _find_split(panels, source, spans, noise, state, tries, min_leaf)
                gain, lane, cut, left0, left1 = split
        if gain:
            middle0, middle1 = start0 + left0, start1 + left1
            _partition(panels[panel], lane, cut, source, target, start0, middle0, stop0)
            _partition(panels[panel], lane, cut, source, target, start1, middle1, stop1)
            nodes[node, 0], nodes[node, 1] = columns[panel * LANES + lane] << 8 | cut, used
            later = stack[waiting]
            later[0], later[1], later[2] = used + 1, depth + 1, middle0
            later[3], later[4], later[5] = stop0, middle1, stop1
            node, depth, stop0, stop1 = used, depth + 1, middle0, middle1
            used, waiting = used + 2, waiting + 1
            continue
        nodes[node, 0], nodes[node, 1] = 0, ~int(WHOLE * size1 / (size0 + size1))
        if not waiting:
            return used
        waiting -= 1
        later = stack[waiting]
        node, depth, start0 = later[0], later[1], later[2]
        stop0, start1, stop1 = later[3], later[4], later[5]


@inner
def _choose_rows(rows: Rows, size0: int, bootstrap: bool, state: int) -> int:
    """List a tree's rows, class 0 first, and count that class."""
    front, back = 0, len(rows)
    for i in range(len(rows)):
        state = _next(state)
        row = _below(state, len(rows)) if bootstrap else i
        if row < size0:
            rows[front] = row
            front += 1
        else:
            back -= 1
            rows[back] = row
    return front


@kernel
def hash_rows(codes: Codes, rows: Integers, weights: Integers) -> Integers:
    """Equal for equal rows, and for no others if the weights are random."""
    digests = np.zeros(len(rows), np.int64)
    for i in range(len(rows)):
        row, digest = codes[rows[i]], 0
        for column in range(len(weights)):
            digest += weights[column] * row[column]
        digests[i] = digest
    return digests


@kernel
def grow_trees(
    codes: Codes,
    training: Integers,
    digests: Integers,
    size0: int,
    columns: Integers,
    limits: tuple[int, int, int, int],
    bootstrap: bool,
    noise: Codes,
    seeds: Integers,
    panels: Codes,
    nodes: Nodes,
    roots: Integers,
) -> None:
    """A tree a seed, on the `training` rows, of which the first `size0` are of class 0.

    The `columns` are first copied into panels of 32, so that one load gives a node all its
    candidates for a row. Tree i is written to `nodes[roots[i]:roots[i + 1]]`.
    """
    for i in range(len(training)):
        row = codes[training[i]]
        for panel in range(len(panels)):
            for lane in range(LANES):
                panels[panel, i, lane] = row[np.uint64(columns[panel * LANES + lane])]
    rows = np.empty((2, len(training)), np.uint32)
    stack = np.empty((len(training), 6), np.int64)
    for tree in range(len(seeds)):
        drawn0 = _choose_rows(rows[0], size0, bootstrap, ~seeds[tree])
        free = nodes[roots[tree] :]
        used = _grow_tree(
            panels, digests, columns, rows, drawn0, limits, noise, seeds[tree], stack, free
        )
        roots[tree + 1] = roots[tree] + used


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
