"""Approximate and sample entropy: how often stretches of two and three points recur.

The points near a value are a range of the sorted values, so their places are the difference of two
prefix bitsets. Stretches match where the bitsets of their points agree after a shift, which tests
62 stretches at once. The time is still quadratic, but the memory is linear.
"""

import math
from typing import Any

import numpy as np
from numba.extending import intrinsic

from gia_dist.array_kernels import exact, inlined
from gia_dist.features import names
from gia_dist.features.kernels.batch import SeriesBatch

# In deviations; the last is sample entropy's.
TOLERANCES = np.array([*names.TOLERANCES, 0.2])
# A word covers 64 points, and so the starts of 62 stretches of three.
STARTS = 62
START_BITS = (1 << STARTS) - 1

# Indices are unsigned where they are looked up, which spares the test for negative ones.
Index = np.uint32


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    size = batch.longest + 2
    _measure_entropies(
        batch.values,
        batch.ordered,
        batch.offsets,
        batch.logs,
        np.empty(2 * size),
        np.empty(size, Index),
        np.empty((len(TOLERANCES), size, 2), Index),
        np.empty((3, size), np.int64),
        np.empty((len(TOLERANCES), 2, size), np.int64),
        table,
    )


@intrinsic
def _count_bits(typing_context: Any, word: Any) -> tuple[Any, Any]:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@inlined
def _rank(x: np.ndarray, rising: np.ndarray, levels: np.ndarray, ranks: np.ndarray) -> int:
    """List the distinct values, and each point's place among them; returns how many there are."""
    count = 0
    for t in range(len(x)):
        levels[count] = rising[t]
        count += t + 1 == len(x) or rising[t + 1] != rising[t]
        ranks[t] = 0
    step = 1
    while step < count:
        step *= 2
    for place in range(count, step + 1):
        levels[place] = math.inf
    # All the binary searches advance together, without a branch.
    while step > 1:
        step //= 2
        for t in range(len(x)):
            ranks[t] += step * (levels[Index(ranks[t] + step)] <= x[t])
    return count


@inlined
def _find_neighbours(levels: np.ndarray, count: int, deviation: float, spans: np.ndarray) -> None:
    """For each tolerance and distinct value, the range of those within the tolerance of it."""
    # Each merge waits on its last comparison, so all the tolerances take a step in turn.
    for slot in range(len(TOLERANCES)):
        spans[slot, count + 1, 0] = 0
    for step in range(2 * count):
        for slot in range(len(TOLERANCES)):
            high = spans[slot, count + 1, 0]
            low = Index(step - high)
            spans[slot, high, 0] = low
            spans[slot, low, 1] = high
            spans[slot, count + 1, 0] += levels[high] - levels[low] <= TOLERANCES[slot] * deviation


@inlined
def _count_matches(
    ranks: np.ndarray, count: int, spans: np.ndarray, words: np.ndarray, matches: np.ndarray
) -> None:
    """For each tolerance, how many stretches of two, and of three, match each stretch."""
    n = len(ranks)
    prefixes, by_level, near = words[0], words[1], words[2]
    for first in range(0, n - 1, STARTS):
        for level in range(count + 1):
            prefixes[level] = 0
        for t in range(first, min(first + 64, n)):
            prefixes[ranks[t] + 1] |= 1 << (t - first)
        for level in range(count):
            prefixes[level + 1] |= prefixes[level]
        for slot in range(len(spans)):
            for level in range(count):
                by_level[level] = prefixes[spans[slot, level, 0]] ^ prefixes[spans[slot, level, 1]]
            for t in range(n):
                near[t] = by_level[ranks[t]]
            near[n] = 0
            twos, threes = matches[slot, 0], matches[slot, 1]
            earlier = -1 if first else 0
            for t in range(n - 1):
                pairs = near[t] & (near[t + 1] >> 1) & START_BITS
                twos[t] = (twos[t] & earlier) + _count_bits(pairs)
                threes[t] = (threes[t] & earlier) + _count_bits(pairs & (near[t + 2] >> 2))


@exact
def _measure_entropies(
    values: np.ndarray,
    ordered: np.ndarray,
    offsets: np.ndarray,
    logs: np.ndarray,
    levels: np.ndarray,
    ranks: np.ndarray,
    spans: np.ndarray,
    words: np.ndarray,
    matches: np.ndarray,
    table: np.ndarray,
) -> None:
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        n = len(x)
        if not math.isfinite(row.standard_deviation):
            continue
        count = _rank(x, ordered[offsets[i] : offsets[i + 1]], levels, ranks)
        _find_neighbours(levels, count, row.standard_deviation, spans)
        _count_matches(ranks[:n], count, spans, words, matches)

        for slot in range(len(row.approximate_entropy)):
            twos = threes = 0.0
            for t in range(n - 1):
                twos += logs[Index(matches[slot, 0, t])]
                threes += logs[Index(matches[slot, 1, t])]
            row.approximate_entropy[slot] = (
                abs(twos / (n - 1) - logs[n - 1] - threes / (n - 2) + logs[n - 2]) if n > 3 else 0.0
            )
        # Sample entropy does not count a stretch as its own match.
        pairs, triples = 1 - n, min(2 - n, 0)
        for t in range(n - 1):
            pairs += matches[-1, 0, t]
            triples += matches[-1, 1, t]
        row.sample_entropy = -math.log(triples / pairs)
