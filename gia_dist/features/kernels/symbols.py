"""Entropy and complexity of a series once it is reduced to bins or to orderings."""

import math

import numpy as np

from gia_dist.array_kernels import exact, exact_inner
from gia_dist.features import names
from gia_dist.features.kernels.batch import SeriesBatch

BIN_COUNTS = np.array(names.BIN_COUNTS)
SHORTEST_PATTERN, LONGEST_PATTERN = 3, 7

# Unsigned, which spares the test for negative indices.
Symbol = np.uint32


def compute(batch: SeriesBatch, table: np.ndarray) -> None:
    values, offsets, logs = batch.values, batch.offsets, batch.logs
    table["binned_entropy"] = compute_binned_entropies(values, offsets, (names.VALUE_BINS,), logs)
    scratch = np.empty((2, batch.longest), Symbol)
    tree = np.zeros((batch.longest + 1) * BIN_COUNTS.max(), Symbol)
    _count_phrases(values, offsets, scratch, tree, table)
    counts = np.zeros(math.factorial(LONGEST_PATTERN), Symbol)
    _measure_orderings(values, offsets, logs, scratch, counts, table)


def compute_binned_entropies(
    values: np.ndarray, offsets: np.ndarray, bin_counts: tuple[int, ...], logs: np.ndarray
) -> np.ndarray:
    """The entropy of each series' histogram, for each number of bins; NaN where it holds NaN."""
    found = np.full((len(offsets) - 1, len(bin_counts)), np.nan)
    lows, highs = (bound.reduceat(values, offsets[:-1]) for bound in (np.minimum, np.maximum))
    scratch = np.empty(len(logs), Symbol), np.zeros(max(bin_counts), Symbol)
    _measure_histograms(values, offsets, lows, highs, np.array(bin_counts), logs, *scratch, found)
    return found


@exact_inner
def _bin(
    x: np.ndarray, low: float, high: float, bins: int, edge_goes_up: np.bool_, symbols: np.ndarray
) -> None:
    """Each point's bin, with the edges exactly where numpy.linspace puts them."""
    step = (high - low) / bins
    scale, last = 1 / step, bins - 1.0
    for t in range(len(x)):
        # The nearest inner edge; the comparisons also catch the NaN of a series with no range.
        edge = np.rint((x[t] - low) * scale)
        edge = edge if edge > 1 else 1.0
        edge = edge if edge < last else last
        level = edge * step + low
        above = (x[t] > level) | ((x[t] == level) & edge_goes_up)
        symbols[t] = np.int32(edge if above else edge - 1)


@exact_inner
def _measure_entropy(symbols: np.ndarray, counts: np.ndarray, logs: np.ndarray) -> float:
    """`counts` starts and ends as zeros."""
    n = len(symbols)
    for t in range(n):
        counts[symbols[t]] += 1
    # Each count is taken at its symbol's first place and cleared there.
    total = 0.0
    for t in range(n):
        count = counts[symbols[t]]
        total += count * (logs[n] - logs[count])
        counts[symbols[t]] = 0
    return total / n


@exact
def _measure_histograms(
    values: np.ndarray,
    offsets: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    bin_counts: np.ndarray,
    logs: np.ndarray,
    symbols: np.ndarray,
    counts: np.ndarray,
    found: np.ndarray,
) -> None:
    for i in range(len(found)):
        x = values[offsets[i] : offsets[i + 1]]
        if lows[i] <= highs[i]:
            for slot in range(len(bin_counts)):
                _bin(x, lows[i], highs[i], bin_counts[slot], np.bool_(True), symbols)
                found[i, slot] = _measure_entropy(symbols[: len(x)], counts, logs)


@exact
def _count_phrases(
    values: np.ndarray,
    offsets: np.ndarray,
    scratch: np.ndarray,
    tree: np.ndarray,
    table: np.ndarray,
) -> None:
    """Phrases per point. `tree[node + symbol]` is the node of that phrase with one more symbol."""
    symbols, links = scratch[0], scratch[1]
    for i in range(len(table)):
        x, row = values[offsets[i] : offsets[i + 1]], table[i]
        for slot in range(len(BIN_COUNTS)):
            bins = BIN_COUNTS[slot]
            _bin(x, row.minimum, row.maximum, bins, np.bool_(False), symbols)
            node = phrases = np.int64(0)
            for t in range(len(x)):
                links[t] = link = Symbol(node + symbols[t])
                node = np.int64(tree[link])
                is_new = node == 0
                phrases += is_new
                tree[link] = node + is_new * phrases * bins
            for t in range(len(x)):
                tree[links[t]] = 0
            row.lempel_ziv_complexity[slot] = phrases / len(x)


@exact
def _measure_orderings(
    values: np.ndarray,
    offsets: np.ndarray,
    logs: np.ndarray,
    scratch: np.ndarray,
    counts: np.ndarray,
    table: np.ndarray,
) -> None:
    """A pattern's Lehmer code grows by one digit, for its new first point, with each length."""
    codes, smaller = scratch[0], scratch[1]
    for i in range(len(table)):
        x = values[offsets[i] : offsets[i + 1]]
        for t in range(len(x)):
            codes[t] = smaller[t] = 0
        for size in range(2, min(LONGEST_PATTERN, len(x)) + 1):
            ends = x[size - 1 :]
            for t in range(len(ends)):
                # Of two equal values the earlier counts as the smaller.
                smaller[t] += ends[t] < x[t]
                codes[t] = codes[t + 1] * size + smaller[t]
            if size >= SHORTEST_PATTERN:
                entropy = _measure_entropy(codes[: len(ends)], counts, logs)
                table[i].permutation_entropy[size - SHORTEST_PATTERN] = entropy
