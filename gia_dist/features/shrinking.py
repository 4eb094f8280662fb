"""f(G) for a Gram matrix G, where f(s**2) = max(0, 1 - shrinkage / s) shrinks singular values."""

from collections.abc import Callable

import numpy as np

# The integral costs the square of the changing columns; past this share, decomposing is quicker.
FEW_COLUMNS = 1 / 16
# Its nodes are evenly spaced in the logarithm, and it errs by about exp(-pi**2 / spacing).
NODE_SPACING = 0.5
LOWEST_NODE, HIGHEST_NODE = 1e-5, 1e8


def shrunken_basis(gram: np.ndarray, shrinkage: float) -> np.ndarray:
    """A matrix B with BB' = f(G)."""
    squares, directions = np.linalg.eigh(gram)
    kept = squares > shrinkage**2
    return directions[:, kept] * np.sqrt(1 - shrinkage / np.sqrt(squares[kept]))


def shrunken_rows(
    gram: np.ndarray, columns: np.ndarray, shrinkage: float
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from G to these rows of f(G). G may differ from `gram` only in these columns."""
    if 0 < len(columns) <= FEW_COLUMNS * len(gram) and shrinkage:
        return _ContourIntegral(gram, columns, shrinkage)

    def by_decomposing(changed: np.ndarray) -> np.ndarray:
        basis = shrunken_basis(changed, shrinkage)
        return basis[columns] @ basis.T

    return by_decomposing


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
