"""SoftImpute (Mazumder, Hastie and Tibshirani, 2010), worked from the Gram matrix.

A round replaces the gaps of X by those of X f(X'X), with f as in `shrinking`. X'X is small, is a
sum over row blocks, and changes only through the gaps, so no round reads a complete row.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.features.compiling import summing, summing_inner
from gia_dist.features.shrinking import shrunken_basis, shrunken_rows

# fancyimpute's defaults.
SHRINKAGE_DIVISOR = 50
TOLERANCE = 0.001
MAX_ROUNDS = 100

# This many bytes of rows stay in the processor's second-level cache while their gaps are filled.
TILE_BYTES = 1 << 17


@dataclass(frozen=True)
class Completion:
    """The fitted model: a row's estimate is `row @ basis @ basis.T`."""

    basis: np.ndarray
    shrinkage: float
    rounds: int

    def fill(self, matrix: np.ndarray, gaps: np.ndarray) -> None:
        """Set new rows' gaps, which start at zero, to where further rounds would leave them."""
        rows_by_pattern = defaultdict(list)
        for row in np.flatnonzero(gaps.any(axis=1)):
            rows_by_pattern[gaps[row].tobytes()].append(row)
        for rows in rows_by_pattern.values():
            columns = np.flatnonzero(gaps[rows[0]])
            missing = self.basis[columns]
            feedback = np.eye(len(columns)) - missing @ missing.T
            from_observed = missing @ (matrix[rows] @ self.basis).T
            matrix[np.ix_(rows, columns)] = np.linalg.solve(feedback, from_observed).T


def complete(
    matrix: np.ndarray,
    gaps: np.ndarray,
    gram: np.ndarray | None = None,
    shrinkage: float | None = None,
    tolerance: float = TOLERANCE,
    max_rounds: int = MAX_ROUNDS,
) -> Completion:
    """Fill the gaps, which start at zero, in place. `gram` is X'X where that is known already."""
    if len(matrix) < matrix.shape[1]:
        # The method is the same on the transpose, whose Gram matrix is the smaller.
        tall = np.ascontiguousarray(matrix.T)
        completion = complete(tall, gaps.T, None, shrinkage, tolerance, max_rounds)
        matrix[:] = tall.T
        basis = tall @ completion.basis
        scales = np.linalg.norm(completion.basis, axis=0) / np.linalg.norm(basis, axis=0)
        return replace(completion, basis=basis * scales)

    gram = matrix.T @ matrix if gram is None else gram.copy()
    shrinkage = shrinkage or default_shrinkage(gram)
    columns = np.flatnonzero(gaps.any(axis=0))
    cells, tiles = _tiled_cells(gaps[:, columns], matrix.shape[1])
    steps = np.empty(len(cells))
    weights_from = shrunken_rows(gram, columns, shrinkage)
    rounds, settled = 0, columns.size == 0
    while rounds < max_rounds and not settled:
        weights = weights_from(gram)
        change = np.zeros_like(weights)
        size = _refill(matrix, cells, tiles, columns, weights, change, steps)
        gram[columns] += change
        gram[:, columns] += change.T
        rounds, settled = rounds + 1, float(steps @ steps) <= tolerance**2 * size
    return Completion(shrunken_basis(gram, shrinkage), shrinkage, rounds)


def default_shrinkage(gram: np.ndarray) -> float:
    return float(np.sqrt(np.linalg.eigvalsh(gram).max(initial=0.0))) / SHRINKAGE_DIVISOR


def _tiled_cells(gaps: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each gap's row and column, by tile of rows and then by column; and where tiles start."""
    counts = gaps.sum(axis=1)
    # Rows with as many gaps tend to have the same ones, and then share a column's weights.
    rows = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
    places, columns = np.nonzero(gaps[rows])
    tile = places // max(TILE_BYTES // (8 * width + 1), 1)
    order = np.argsort(tile * gaps.shape[1] + columns, kind="stable")
    starts = np.flatnonzero(np.diff(tile, prepend=-1, append=-1))
    return np.column_stack([rows[places[order]], columns[order]]), starts


@summing
def _refill(
    matrix: np.ndarray,
    cells: np.ndarray,
    tiles: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    change: np.ndarray,
    steps: np.ndarray,
) -> float:
    """One round; returns the gaps' former sum of squares.

    With S the steps and M the matrix halfway through them, X'X grows by S'M + M'S; `change` is S'M.
    """
    size = 0.0
    for tile in range(len(tiles) - 1):
        ours, moves = cells[tiles[tile] : tiles[tile + 1]], steps[tiles[tile] : tiles[tile + 1]]
        _estimate(matrix, ours, weights, moves)
        for i in range(len(ours)):
            former = matrix[ours[i, 0], columns[ours[i, 1]]]
            size += former * former
            moves[i] -= former
            matrix[ours[i, 0], columns[ours[i, 1]]] += moves[i] / 2
        _add_rows(matrix, ours, moves, change)
        for i in range(len(ours)):
            matrix[ours[i, 0], columns[ours[i, 1]]] += moves[i] / 2
    return size


# Both loops wait on loads, so they take four gaps of a column at once where there are four.


@summing_inner
def _estimate(
    matrix: np.ndarray, cells: np.ndarray, weights: np.ndarray, estimates: np.ndarray
) -> None:
    i = 0
    while i < len(cells):
        weight, one = weights[cells[i, 1]], matrix[cells[i, 0]]
        a = b = c = d = 0.0
        if i + 3 < len(cells) and cells[i + 3, 1] == cells[i, 1]:
            two, three = matrix[cells[i + 1, 0]], matrix[cells[i + 2, 0]]
            four = matrix[cells[i + 3, 0]]
            for j in range(len(weight)):
                a += weight[j] * one[j]
                b += weight[j] * two[j]
                c += weight[j] * three[j]
                d += weight[j] * four[j]
            estimates[i], estimates[i + 1], estimates[i + 2], estimates[i + 3] = a, b, c, d
            i += 4
        else:
            for j in range(len(weight)):
                a += weight[j] * one[j]
            estimates[i] = a
            i += 1


@summing_inner
def _add_rows(matrix: np.ndarray, cells: np.ndarray, steps: np.ndarray, change: np.ndarray) -> None:
    i = 0
    while i < len(cells):
        total, a, one = change[cells[i, 1]], steps[i], matrix[cells[i, 0]]
        if i + 3 < len(cells) and cells[i + 3, 1] == cells[i, 1]:
            b, two = steps[i + 1], matrix[cells[i + 1, 0]]
            c, three = steps[i + 2], matrix[cells[i + 2, 0]]
            d, four = steps[i + 3], matrix[cells[i + 3, 0]]
            for j in range(len(total)):
                total[j] += a * one[j] + b * two[j] + c * three[j] + d * four[j]
            i += 4
        else:
            for j in range(len(total)):
                total[j] += a * one[j]
            i += 1
