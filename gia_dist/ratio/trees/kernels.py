"""Kernels that grow extremely randomised trees on one-byte features, and walk rows down them.

A node is two integers. A split has `column << 8 | cut` and its left child, whose sibling comes
next; codes up to the cut go left. A leaf has 0 and the complement of its share of class 1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gia_dist.array_kernels import Count, exact, exact_inner, inlined
from gia_dist.arrays import Integers
from gia_dist.jit import kernel_with
from gia_dist.private_api import INNER_KERNEL
from gia_dist.ratio.trees import simd
from gia_dist.ratio.trees.simd import LANES

Codes = NDArray[np.uint8]
Nodes = NDArray[np.int32]
Rows = NDArray[np.uint32]

# Shares are whole numbers out of this, so that sums over trees are exact.
WHOLE = 1 << 30
NOISE = 1 << 12

# A call would cost more than a small node does.
inner = kernel_with(**INNER_KERNEL, forceinline=True)


@inner
def _advance(state: int) -> int:
    """Knuth's 64-bit linear congruential generator. Only its high bits are used."""
    return state * 6364136223846793005 + 1442695040888963407


@inner
def _draw_below(state: int, limit: int) -> int:
    return (((state >> 33) & 0x7FFFFFFF) * limit) >> 31


@inner
def _widen_bounds(panel: Codes, rows: Rows, start: int, stop: int, low: Any, high: Any) -> Any:
    for i in range(start, stop):
        row = simd.load(panel, rows[np.uint64(i)] * LANES)
        low, high = simd.minimum(low, row), simd.maximum(high, row)
    return low, high


@inner
def _count_left(panel: Codes, rows: Rows, start: int, stop: int, cuts: Any) -> Any:
    totals = simd.zero_counts()
    while start < stop:
        counts, end = simd.zero_bytes(), min(start + 255, stop)
        for i in range(start, end):
            counts = simd.count_below(counts, simd.load(panel, rows[np.uint64(i)] * LANES), cuts)
        totals, start = simd.carry(totals, counts), end
    return totals


@inlined
def _try_panel(
    panel: Codes, rows: Rows, spans: Any, noise: Codes, state: int, width: int, leaf: int
) -> tuple[int, int, int, int, int]:
    """One random cut in each of `width` lanes: the best one's gain, lane, cut and left counts."""
    start0, stop0, start1, stop1 = spans
    low = high = simd.load(panel, rows[np.uint64(start0)] * LANES)
    low, high = _widen_bounds(panel, rows, start0, stop0, low, high)
    low, high = _widen_bounds(panel, rows, start1, stop1, low, high)
    cuts = simd.interpolate(low, high, simd.load(noise, (state >> 28) & (NOISE - 1)))
    left0 = _count_left(panel, rows, start0, stop0, cuts)
    left1 = _count_left(panel, rows, start1, stop1, cuts)
    first = (state >> 40) & (LANES - 1)
    gain = simd.find_best_gain(left0, left1, stop0 - start0, stop1 - start1, leaf, first, width)
    lane = (gain + first) & (LANES - 1)
    return (
        gain,
        lane,
        simd.extract(cuts, lane),
        simd.extract(left0, lane),
        simd.extract(left1, lane),
    )


@inlined
def _find_split(
    panels: Codes,
    panel: int,
    digests: Integers,
    rows: Rows,
    spans: Any,
    noise: Codes,
    state: int,
    tries: int,
    leaf: int,
) -> Any:
    """The best of `tries` random cuts. If none is allowed, the other panels get their turn."""
    best, best_panel = (0, 0, 0, 0, 0), 0
    for _ in range(len(panels) + 1):
        state = _advance(state)
        width = tries if 0 < tries < LANES else LANES
        split = _try_panel(panels[panel], rows, spans, noise, state, width, leaf)
        if split[0] > best[0]:
            best, best_panel = split, panel
        tries -= LANES
        # Same-seed runs are full of equal rows, for which every panel would be tried in vain.
        if tries <= 0 and (best[0] or _are_alike(digests, rows, spans)):
            break
        panel = panel + 1 if panel + 1 < len(panels) else 0
    return best, best_panel


@inner
def _partition(
    panel: Codes,
    lane: int,
    cut: int,
    rows: Rows,
    into: Rows,
    bounds: tuple[int, int, int],
    next_panel: Codes,
) -> None:
    """Also fetches the rows' part of the next panel, since waiting for it is most of the work."""
    left, right, stop = bounds
    for i in range(left, stop):
        row = rows[np.uint64(i)]
        simd.prefetch(next_panel, row * LANES)
        goes_left = panel[row, np.uint64(lane)] <= cut
        into[np.uint64(left if goes_left else right)] = row
        left += goes_left
        right += 1 - goes_left


@inner
def _are_alike(digests: Integers, rows: Rows, spans: Any) -> bool:
    digest = digests[rows[np.uint64(spans[0])]]
    for side in (0, 2):
        for i in range(spans[side], spans[side + 1]):
            if digests[rows[np.uint64(i)]] != digest:
                return False
    return True


@inlined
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
    # A literal 0 for the start would have numba compile each callee twice.
    node, depth, start0, stop0, start1, stop1 = 0, 0, size0 - size0, size0, size0, rows.shape[1]
    state = _advance(state)
    used, waiting, panel = 1, 0, _draw_below(state, len(panels))
    while True:
        size0, size1 = stop0 - start0, stop1 - start1
        gain = 0
        # Each level reads one list of rows and writes the other.
        source, target = rows[depth & 1], rows[1 - (depth & 1)]
        if (size0 > 0) & (size1 > 0) & (size0 + size1 >= min_split) & (depth < max_depth):
            state = _advance(state + node)
            spans = start0, stop0, start1, stop1
            split, panel = _find_split(
                panels, panel, digests, source, spans, noise, state, tries, min_leaf
            )
            gain, lane, cut, left0, left1 = split
        if gain:
            middle0, middle1 = start0 + left0, start1 + left1
            chosen, column = panels[panel], columns[panel * LANES + lane]
            panel = _draw_below(state, len(panels))
            for bounds in (start0, middle0, stop0), (start1, middle1, stop1):
                _partition(chosen, lane, cut, source, target, bounds, panels[panel])
            nodes[node, 0], nodes[node, 1] = column << 8 | cut, used
            later = stack[waiting]
            later[0], later[1], later[2], later[3] = used + 1, depth + 1, panel, middle0
            later[4], later[5], later[6] = stop0, middle1, stop1
            node, depth, stop0, stop1 = used, depth + 1, middle0, middle1
            used, waiting = used + 2, waiting + 1
            continue
        nodes[node, 0], nodes[node, 1] = 0, ~np.int64(WHOLE * size1 / (size0 + size1))
        if not waiting:
            return used
        waiting -= 1
        later = stack[waiting]
        node, depth, panel, start0 = later[0], later[1], later[2], later[3]
        stop0, start1, stop1 = later[4], later[5], later[6]


@exact_inner
def _choose_rows(rows: Rows, size0: int, bootstrap: bool, state: int) -> int:
    """List a tree's rows, class 0 first, and count that class."""
    front, back = 0, len(rows)
    for i in range(len(rows)):
        state = _advance(state)
        row = _draw_below(state, len(rows)) if bootstrap else i
        if row < size0:
            rows[front] = row
            front += 1
        else:
            back -= 1
            rows[back] = row
    return front


@exact
def hash_rows(codes: Codes, rows: Integers, weights: Integers, digests: Integers) -> None:
    """Digests are equal for equal rows, and for no others if the weights are random."""
    for i in range(len(rows)):
        row, digest = codes[rows[i]], 0
        for column in range(len(weights)):
            digest += weights[column] * row[column]
        digests[i] = digest


@exact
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
    rows: Rows,
    stack: Integers,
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
    for tree in range(len(seeds)):
        drawn0 = _choose_rows(rows[0], size0, bootstrap, ~seeds[tree])
        free = nodes[roots[tree] :]
        used = _grow_tree(
            panels, digests, columns, rows, drawn0, limits, noise, seeds[tree], stack, free
        )
        roots[tree + 1] = roots[tree] + used


@exact
def add_votes(
    codes: Codes, nodes: Nodes, roots: Integers, walkers: Rows, reached: Nodes, votes: Integers
) -> None:
    """Add each tree's share of class 1, out of `WHOLE`, to each row's votes."""
    # A batch goes down a level at a time, so that its loads overlap and no branch is guessed.
    for start in range(0, len(codes), len(walkers)):
        chosen = codes[start : start + len(walkers)]
        for number in range(len(roots) - 1):
            tree = nodes[roots[number] :]
            walking: Count = len(chosen)
            for i in range(walking):
                walkers[i, 0], walkers[i, 1] = i, 0
            while walking:
                kept = np.uint64(0)
                for i in range(walking):
                    walker, node = walkers[i, 0], walkers[i, 1]
                    test, child = tree[node, 0], tree[node, 1]
                    code = chosen[walker, np.uint64(test >> 8)]
                    reached[walker] = child
                    node = child + (code > test & 255)
                    simd.prefetch(tree, 2 * node * (child > 0))
                    walkers[kept, 0], walkers[kept, 1] = walker, node
                    kept += np.uint64(child > 0)
                walking = np.int64(kept)
            for i in range(len(chosen)):
                votes[np.uint64(start + i)] += ~reached[i]
