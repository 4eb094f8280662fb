"""Distances from many rows to a few thousand fixed points.

Search trees are no help against many ties or many columns, and the points are few. Differences are
squared directly, which unlike a matrix product keeps its digits in single precision.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gia_dist.array_kernels import cut, exact, exact_inner, summing, summing_inner
from gia_dist.arrays import Floats, Integers, allocate

Singles = NDArray[np.float32]

# So many distances stay in the second-level cache, and so many points in the first.
_BATCH = 2**17
_TILE = 512
# Coordinates are clipped to this size, so that their squares fit single precision.
_FARTHEST = 1e15
_NOWHERE = np.inf  # Where the points that only fill a group lie.
# The nearest few points are sought only in the few of these groups that come nearest.
_GROUPS = 64
_LOG2_E = 1 / math.log(2)


def find_nearest(
    rows: Floats, points: Floats, count: int, clusters: Sequence[Floats] = ()
) -> Singles:
    """Each row's squared distances to its `count` nearest points, in rising order.

    `clusters` hold further points. A row skips each cluster whose bounding box is too far away.
    """
    padded = _pad_axes(rows)
    nearest, minima = np.empty((len(rows), count), np.float32), np.empty(_GROUPS, np.float32)
    for batch, squares in _batch_squared_distances(padded, points):
        if 2 * count <= _GROUPS <= len(points):
            _select_nearest(squares, minima, nearest[batch])
        else:
            squares.sort(axis=1)
            nearest[batch] = squares[:, :count]
    if clusters:
        members, offsets = _pad_axes(np.vstack(clusters)), np.cumsum([0, *map(len, clusters)])
        lows, highs = (f.reduceat(members, offsets[:-1]).T.copy() for f in (np.minimum, np.maximum))
        scratch = np.empty(len(clusters), np.float32), np.empty(len(members), np.float32)
        _search_clusters(padded, members.T.copy(), offsets, lows, highs, *scratch, nearest)
    return nearest


def log_sum_gaussians(rows: Floats, centres: Floats, weights: Floats) -> Floats:
    """For each row, the log of the weighted sum of exp(-squared distance) over the centres."""
    logs = np.empty(len(rows))
    relative = np.pad(weights / weights.max(), (0, -len(weights) % _GROUPS)).astype(np.float32)
    for batch, squares in _batch_squared_distances(_pad_axes(rows), centres):
        _log_sum_exponentials(squares, squares.view(np.int32), relative, logs[batch])
    return logs + np.log(weights.max())


def _batch_squared_distances(rows: Singles, points: Floats) -> Iterator[tuple[slice, Singles]]:
    """Batches of rows, each with its squared distances. The next batch overwrites them."""
    by_axis = _allocate_aligned(rows.shape[1], len(points))
    by_axis[:, : len(points)] = _pad_axes(points).T
    by_axis[:, len(points) :] = _NOWHERE
    buffer = _allocate_aligned(max(_BATCH // len(points), 1), len(points))
    for start in range(0, len(rows), len(buffer)):
        batch = slice(start, start + len(buffer))
        squares = buffer[: len(rows) - start]
        _square_distances(rows[batch], by_axis, squares)
        yield batch, squares


def _allocate_aligned(height: int, width: int) -> Singles:
    """Rows of whole groups that start on cache lines, where vector loads are twice as fast."""
    width += -width % _GROUPS
    return allocate(height * width, np.float32).reshape(height, width)


def _pad_axes(rows: Floats) -> Singles:
    padded = np.zeros((len(rows), 4 * math.ceil(rows.shape[1] / 4)), np.float32)
    np.clip(rows, -_FARTHEST, _FARTHEST, out=padded[:, : rows.shape[1]])
    return padded


@summing_inner
def _square_row(row: Singles, by_axis: Singles, start: int, found: Singles) -> None:
    """To the points from `start` on. Four axes at a time, or the loop would wait on its stores."""
    stop = start + len(found)
    for j in range(len(found)):
        found[j] = 0
    for axis in range(0, len(row), 4):
        w, ws = row[axis], cut(by_axis[axis], start, stop)
        x, xs = row[axis + 1], cut(by_axis[axis + 1], start, stop)
        y, ys = row[axis + 2], cut(by_axis[axis + 2], start, stop)
        z, zs = row[axis + 3], cut(by_axis[axis + 3], start, stop)
        for j in range(len(found)):
            a, b, c, d = ws[j] - w, xs[j] - x, ys[j] - y, zs[j] - z
            found[j] += a * a + b * b + c * c + d * d


@exact
def _square_distances(rows: Singles, by_axis: Singles, squares: Singles) -> None:
    for start in range(0, by_axis.shape[1], _TILE):
        stop = min(start + _TILE, by_axis.shape[1])
        for i in range(len(rows)):
            _square_row(rows[i], by_axis, start, cut(squares[i], start, stop))


@exact_inner
def _insert(square: float, best: Singles, place: int) -> None:
    """Into the rising `best`, in place of the item at `place`."""
    while place and best[place - 1] > square:
        best[place] = best[place - 1]
        place -= 1
    best[place] = square


@exact
def _search_clusters(
    rows: Singles,
    by_axis: Singles,
    offsets: Integers,
    lows: Singles,
    highs: Singles,
    gaps: Singles,
    squares: Singles,
    nearest: Singles,
) -> None:
    last, zero = nearest.shape[1] - 1, np.float32(0)
    for i in range(len(rows)):
        row, best = rows[i], nearest[i]
        for cluster in range(len(gaps)):
            gaps[cluster] = 0
        for axis in range(len(row)):
            for cluster in range(len(gaps)):
                below, above = lows[axis, cluster] - row[axis], row[axis] - highs[axis, cluster]
                gap = (below if below > zero else zero) + (above if above > zero else zero)
                gaps[cluster] += gap * gap
        for cluster in range(len(gaps)):
            if gaps[cluster] < best[last]:
                found = cut(squares, offsets[cluster], offsets[cluster + 1])
                _square_row(row, by_axis, offsets[cluster], found)
                for j in range(len(found)):
                    if found[j] < best[last]:
                        _insert(found[j], best, last)


@exact
def _select_nearest(squares: Singles, minima: Singles, nearest: Singles) -> None:
    """Point p is in group p % _GROUPS, so that the groups' minima are vector operations."""
    size, count = squares.shape[1], nearest.shape[1]
    for i in range(len(squares)):
        row, best = squares[i], nearest[i]
        for group in range(_GROUPS):
            minima[group] = row[group]
        for start in range(_GROUPS, size, _GROUPS):
            strip = cut(row, start, start + _GROUPS)
            for group in range(len(strip)):
                minima[group] = strip[group] if strip[group] < minima[group] else minima[group]

        # At least `count` points are as near as the group minimum of that rank.
        bound = np.float32(np.inf)
        for group in range(_GROUPS):
            rank = np.int32(0)
            for other in range(_GROUPS):
                rank = np.int32(rank + (minima[other] <= minima[group]))
            bound = minima[group] if (rank >= count) & (minima[group] < bound) else bound
        bound = np.nextafter(bound, np.float32(np.inf))

        found = 0
        for group in range(_GROUPS):
            if minima[group] >= bound:
                continue
            for point in range(group, size, _GROUPS):
                square = row[np.uint64(point)]
                if square >= bound:
                    continue
                found += found < count
                _insert(square, best, found - 1)
                bound = best[count - 1] if found == count else bound


@summing
def _log_sum_exponentials(
    squares: Singles, bits: NDArray[np.int32], weights: Singles, logs: Floats
) -> None:
    """The exponential is written out, since LLVM cannot vectorise a call to it."""
    single = np.float32
    for i in range(len(squares)):
        # Terms are relative to the nearest, or a far row's sum would be 0. Positive floats sort as
        # their bits do, and a minimum of integers is vectorised.
        least = bits[i, 0]
        for j in range(bits.shape[1]):
            least = bits[i, j] if bits[i, j] < least else least
        row, nearest, total = squares[i], np.int32(least).view(single), single(0)
        for j in range(len(row)):
            exponent = nearest - row[j]
            # Subnormal numbers are slow.
            exponent = exponent if exponent > single(-60) else single(-60)
            twos = np.rint(exponent * single(_LOG2_E))
            rest = exponent - twos * single(1 / _LOG2_E)
            series = single(1 / 720) + rest * single(1 / 5040)
            for factorial in (120, 24, 6, 2, 1, 1):
                series = single(1 / factorial) + rest * series
            power = np.int32((np.int32(twos) + 127) << 23).view(single)
            total += weights[j] * series * power
        logs[i] = math.log(np.float64(total)) - nearest
