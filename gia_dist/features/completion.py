"""SoftImpute (Mazumder, Hastie and Tibshirani, 2010), worked from the Gram matrix.

A round replaces the gaps of X by those of X f(X'X), where f(s**2) = max(0, 1 - shrinkage / s)
shrinks each singular value s. X'X is small, is a sum over row blocks, and changes only through the
gaps, so no round decomposes X or reads a complete row.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.jit import kernel_with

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
    shrinkage = shrinkage or float(np.sqrt(np.linalg.eigvalsh(gram)[-1])) / SHRINKAGE_DIVISOR
    columns = np.flatnonzero(gaps.any(axis=0))
    cells, tiles = _tiled_cells(gaps[:, columns], matrix.shape[1])
    steps = np.empty(len(cells))
    rounds = 0
    while rounds < max_rounds and columns.size:
        rounds += 1
        basis = _basis(gram, shrinkage)
        weights = basis[columns] @ basis.T
        change = np.zeros_like(weights)
        size = _refill(matrix, cells, tiles, columns, weights, change, steps)
        gram[columns] += change
        gram[:, columns] += change.T
        if steps @ steps < tolerance**2 * size or not steps.any():
            break
    return Completion(_basis(gram, shrinkage), shrinkage, rounds)


def _basis(gram: np.ndarray, shrinkage: float) -> np.ndarray:
    squares, directions = np.linalg.eigh(gram)
    kept = squares > shrinkage**2
    return directions[:, kept] * np.sqrt(1 - shrinkage / np.sqrt(squares[kept]))


def _tiled_cells(gaps: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each gap's row and column, by tile of rows and then by column; and where tiles start."""
    rows, columns = np.nonzero(gaps)
    tile = np.cumsum(gaps.any(axis=1))[rows] // max(TILE_BYTES // (8 * width), 1)
    order = np.argsort(tile * gaps.shape[1] + columns, kind="stable")
    starts = np.flatnonzero(np.diff(tile, prepend=-1, append=-1))
    return np.column_stack([rows[order], columns[order]]), starts


@kernel_with(fastmath={"reassoc", "contract"})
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
        first, last = tiles[tile], tiles[tile + 1]
        for cell in range(first, last):
            row, gap = cells[cell, 0], cells[cell, 1]
            estimate = 0.0
            for j in range(matrix.shape[1]):
                estimate += matrix[row, j] * weights[gap, j]
            former = matrix[row, columns[gap]]
            steps[cell] = estimate - former
            size += former * former
        for cell in range(first, last):
            matrix[cells[cell, 0], columns[cells[cell, 1]]] += steps[cell] / 2
        for cell in range(first, last):
            row, gap, step = cells[cell, 0], cells[cell, 1], steps[cell]
            for j in range(matrix.shape[1]):
                change[gap, j] += step * matrix[row, j]
        for cell in range(first, last):
            matrix[cells[cell, 0], columns[cells[cell, 1]]] += steps[cell] / 2
    return size
