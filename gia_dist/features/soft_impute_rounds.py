"""The rounds of plain SoftImpute, which give the same result as fancyimpute's.

A round replaces the gaps of X by those of X f(X'X), with f as in `low_rank`. X'X changes only
through the gaps, so no round reads a complete row.
"""

from collections.abc import Callable

import numpy as np

from gia_dist.array_kernels import summing, summing_inner
from gia_dist.features.low_rank import choose_shrinkage, shrink_basis

# This many bytes of rows stay in the processor's second-level cache while their gaps are filled.
TILE_BYTES = 1 << 17

# The integral costs the square of the changing columns; past this share, decomposing is quicker.
FEW_COLUMNS = 1 / 16
# Its nodes are evenly spaced in the logarithm, and it errs by about exp(-pi**2 / spacing).
NODE_SPACING = 0.5
LOWEST_NODE, HIGHEST_NODE = 1e-5, 1e8


def complete_matrix(
    matrix: np.ndarray, gaps: np.ndarray, shrinkage: float | None, tolerance: float, max_rounds: int
) -> tuple[np.ndarray, float, int]:
    """Fill the gaps, which start at zero, in place. Gives the basis, shrinkage and rounds."""
    if len(matrix) < matrix.shape[1]:
        # The method is the same on the transpose, whose Gram matrix is the smaller.
        tall = np.ascontiguousarray(matrix.T)
        left, shrinkage, rounds = complete_matrix(tall, gaps.T, shrinkage, tolerance, max_rounds)
        matrix[:] = tall.T
        basis = tall @ left
        scales = np.linalg.norm(left, axis=0) / np.linalg.norm(basis, axis=0)
        return basis * scales, shrinkage, rounds

    gram = matrix.T @ matrix
    shrinkage = shrinkage or choose_shrinkage(np.linalg.eigvalsh(gram))
    columns = np.flatnonzero(gaps.any(axis=0))
    cells, tiles = _tile_cells(gaps[:, columns], matrix.shape[1])
    steps = np.empty(len(cells))
    compute_weights = _prepare_weights(gram, columns, shrinkage)
    rounds, settled = 0, columns.size == 0
    while rounds < max_rounds and not settled:
        weights = compute_weights(gram)
        change = np.zeros_like(weights)
        size = _refill(matrix, cells, tiles, columns, weights, change, steps)
        gram[columns] += change
        gram[:, columns] += change.T
        rounds, settled = rounds + 1, float(steps @ steps) <= tolerance**2 * size
    return shrink_basis(*np.linalg.eigh(gram), shrinkage), shrinkage, rounds


def _prepare_weights(
    gram: np.ndarray, columns: np.ndarray, shrinkage: float
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from G to these rows of f(G). G may differ from `gram` only in these columns."""
    if 0 < len(columns) <= FEW_COLUMNS * len(gram) and shrinkage:
        return _ContourIntegral(gram, columns, shrinkage)

    def decompose(changed: np.ndarray) -> np.ndarray:
        basis = shrink_basis(*np.linalg.eigh(changed), shrinkage)
        return basis[columns] @ basis.T

    return decompose


class _ContourIntegral:
    """Cauchy's formula for f(G), along the vertical line through shrinkage**2.

    The block of G that never changes is decomposed once. After that, the rows of (z - G)^-1 that
    are wanted come from a Schur complement with one row a changing column.
    """

    def __init__(self, gram: np.ndarray, columns: np.ndarray, shrinkage: float) -> None:
        self._columns, self._fixed = columns, np.delete(np.arange(len(gram)), columns)
        squares, self._directions = np.linalg.eigh(gram[np.ix_(self._fixed, self._fixed)])
        lowest = LOWEST_NODE * shrinkage**2
        highest = HIGHEST_NODE * max(np.trace(gram), shrinkage**2)
        heights = np.exp(np.arange(np.log(lowest), np.log(highest), NODE_SPACING))
        self._nodes = shrinkage**2 + 1j * heights
        self._weights = (shrinkage / np.sqrt(self._nodes) - 1) * heights * NODE_SPACING / np.pi
        self._resolvents = 1 / (self._nodes[:, None] - squares)

    def __call__(self, gram: np.ndarray) -> np.ndarray:
        ours, size = gram[self._columns], len(self._columns)
        coupling = ours[:, self._fixed] @ self._directions
        diagonals = self._nodes[:, None, None] * np.eye(size)
        coupled = (coupling * self._resolvents[:, None, :]).reshape(-1, len(self._fixed))
        schur = diagonals - ours[:, self._columns] - (coupled @ coupling.T).reshape(-1, size, size)
        inverses = self._weights[:, None, None] * np.linalg.inv(schur)

        rows = np.empty_like(ours)
        # Taking 1 / z from the integrand leaves the integral as it is, and makes it converge.
        offset = np.sum(self._weights / self._nodes) * np.eye(size)
        rows[:, self._columns] = (inverses.sum(axis=0) - offset).real
        rows[:, self._fixed] = (inverses.reshape(-1, size).T @ coupled).real @ self._directions.T
        return rows


def _tile_cells(gaps: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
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
