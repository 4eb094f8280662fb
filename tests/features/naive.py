"""Slow and obvious versions, which import nothing from the package."""

import numpy as np


def soft_impute(matrix, shrinkage=None, tolerance=0.001, max_rounds=100):
    gaps = np.isnan(matrix)
    filled = np.where(gaps, 0.0, matrix)
    shrinkage = shrinkage or np.linalg.norm(filled, 2) / 50
    for _ in range(max_rounds):
        left, sizes, right = np.linalg.svd(filled, full_matrices=False)
        old, new = filled[gaps], (left * np.maximum(sizes - shrinkage, 0) @ right)[gaps]
        filled[gaps] = new
        if np.linalg.norm(new - old) < tolerance * np.linalg.norm(old):
            break
    return filled


def low_rank(rows, columns, missing=0.15, seed=0):
    """A noisy matrix of rank three, and a copy of it with gaps."""
    random = np.random.default_rng(seed)
    whole = random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
    whole += 0.1 * random.normal(size=whole.shape)
    return whole, np.where(random.random(whole.shape) < missing, np.nan, whole)


def balance_curves(count, seed=0):
    """Values and offsets of series of unequal lengths, whose features have gaps."""
    random = np.random.default_rng(seed)
    lengths = random.integers(20, 40, count)
    curves = [np.round(random.normal(size=length).cumsum(), 1) for length in lengths]
    return np.concatenate(curves), np.cumsum([0, *lengths])
