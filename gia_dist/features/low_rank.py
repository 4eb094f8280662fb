"""SoftImpute's model (Mazumder, Hastie and Tibshirani, 2010), worked from the Gram matrix.

Shrinking the singular values of X gives X f(X'X), where f(s**2) = max(0, 1 - shrinkage / s).
SoftImpute seeks the gaps that this leaves as they are. X'X is small, and is a sum over row blocks.
"""

from collections.abc import Iterator

import numpy as np

SHRINKAGE_DIVISOR = 50  # fancyimpute's.


def choose_shrinkage(squares: np.ndarray) -> float:
    """A fixed share of the largest singular value, given the Gram matrix's eigenvalues."""
    return float(np.sqrt(squares.max(initial=0.0))) / SHRINKAGE_DIVISOR


def shrink_basis(squares: np.ndarray, directions: np.ndarray, shrinkage: float) -> np.ndarray:
    """A matrix B with BB' = f(G), given the eigenvalues and eigenvectors of G."""
    kept = squares > shrinkage**2
    return directions[:, kept] * np.sqrt(1 - shrinkage / np.sqrt(squares[kept]))


def group_by_gaps(gaps: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each pattern of gaps: the rows that have it, and its columns."""
    rows = np.flatnonzero(gaps.any(axis=1))
    if len(rows):
        bits = np.ascontiguousarray(np.packbits(gaps[rows], axis=1))
        _, patterns = np.unique(bits.view(f"V{bits.shape[1]}").ravel(), return_inverse=True)
        ordered = rows[np.argsort(patterns, kind="stable")]
        for alike in np.split(ordered, np.cumsum(np.bincount(patterns))[:-1]):
            yield alike, np.flatnonzero(gaps[alike[0]])


def solve_gaps(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The values for these columns, which are zero in the rows, that the model would not move.

    `weights` holds the columns' rows of f(G).
    """
    feedback = np.eye(len(columns)) - weights[:, columns]
    return np.linalg.solve(feedback, weights @ rows.T).T
