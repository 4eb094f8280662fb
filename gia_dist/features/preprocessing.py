"""From row blocks of raw features to the classifier's matrix: drop, standardise, impute."""

from dataclasses import dataclass
from importlib.util import find_spec
from operator import getitem
from typing import TYPE_CHECKING

import numpy as np

from gia_dist.errors import missing_extra
from gia_dist.features.completion import Completion, complete, default_shrinkage
from gia_dist.features.names import FEATURE_NAMES

if TYPE_CHECKING:
    from distributed import Future

    from gia_dist.engine import Engine

MAX_MISSING = 0.5
# A column whose deviation is under this share of its mean is constant but for rounding.
ROUNDING = 1e-10


@dataclass(frozen=True)
class Moments:
    """Of each column's finite values in one block."""

    rows: int
    counts: np.ndarray
    means: np.ndarray
    squares: np.ndarray  # About the mean.


@dataclass(frozen=True)
class Scaling:
    rows: int
    kept: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    def apply(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The kept columns, standardised and with zero in their gaps; and where the gaps are."""
        values = block.take(self.kept, axis=1)
        gaps = ~np.isfinite(values)
        values -= self.means
        values /= self.deviations
        values[gaps] = 0.0
        return values, gaps


@dataclass(frozen=True)
class Standardised:
    values: np.ndarray
    gaps: np.ndarray
    gram: np.ndarray | None  # None where the whole matrix is wider than it is tall.


@dataclass(frozen=True)
class Transform:
    """The fitted steps, for rows that took no part in fitting them."""

    scaling: Scaling
    completion: Completion

    def __call__(self, block: np.ndarray) -> np.ndarray:
        values, gaps = self.scaling.apply(block)
        self.completion.fill(values, gaps)
        return values.astype(np.float32)


def preprocess(
    engine: "Engine", row_blocks: list["Future"], imputer: str = "soft-impute"
) -> tuple["Future", list[str], "Future"]:
    """All the rows in order as one float32 matrix, its columns' names, and the `Transform`.

    The blocks are pooled and no label is seen: scaling or imputing each run apart would mark it.
    """
    if imputer == "fancyimpute" and find_spec("fancyimpute") is None:
        raise missing_extra("--imputer fancyimpute", "fancyimpute")
    scaling = engine.submit(_scaling, *[engine.submit(_moments, block) for block in row_blocks])
    parts = [engine.submit(_standardised, block, scaling) for block in row_blocks]
    fitted = engine.submit(_imputed, imputer, scaling, *parts)
    matrix, transform = engine.submit(getitem, fitted, 0), engine.submit(getitem, fitted, 1)
    names = [FEATURE_NAMES[column] for column in engine.gather([scaling])[0].kept]
    return matrix, names, transform


@np.errstate(over="ignore", invalid="ignore")
def _moments(block: np.ndarray) -> Moments:
    finite = np.isfinite(block)
    counts = finite.sum(axis=0)
    values = np.where(finite, block, 0.0)
    means = values.sum(axis=0) / np.maximum(counts, 1)
    values -= means
    values *= finite
    return Moments(len(block), counts, means, np.einsum("ij,ij->j", values, values))


@np.errstate(over="ignore", invalid="ignore")
def _scaling(*parts: Moments) -> Scaling:
    rows = sum(part.rows for part in parts)
    counts = np.sum([part.counts for part in parts], axis=0)
    means = sum(part.counts * part.means for part in parts) / counts
    squares = sum(part.squares + part.counts * (part.means - means) ** 2 for part in parts)
    deviations = np.sqrt(squares / counts)
    varies = np.isfinite(deviations) & (deviations > ROUNDING * np.abs(means))
    kept = np.flatnonzero(varies & (rows - counts <= MAX_MISSING * rows))
    return Scaling(rows, kept, means[kept], deviations[kept])


def _standardised(block: np.ndarray, scaling: Scaling) -> Standardised:
    values, gaps = scaling.apply(block)
    return Standardised(values, gaps, values.T @ values if scaling.rows >= gaps.shape[1] else None)


def _imputed(imputer: str, scaling: Scaling, *parts: Standardised) -> tuple[np.ndarray, Transform]:
    # The rounds run in this one task: each is quicker than a trip through the scheduler.
    matrix = np.concatenate([part.values for part in parts])
    gaps = np.concatenate([part.gaps for part in parts])
    if imputer == "fancyimpute" and gaps.any():
        from fancyimpute import SoftImpute

        # This is its own choice of shrinkage, which it would estimate with an unseeded generator.
        shrinkage = default_shrinkage(matrix.T @ matrix)
        solver = SoftImpute(shrinkage_value=shrinkage, verbose=False)
        matrix = solver.fit_transform(np.where(gaps, np.nan, matrix))
        # It cannot fill new rows, so the model for those is read off its result.
        completion = complete(matrix, gaps, shrinkage=shrinkage, max_rounds=0)
    else:
        grams = [part.gram for part in parts if part.gram is not None]
        completion = complete(matrix, gaps, np.sum(grams, axis=0) if grams else None)
    return matrix.astype(np.float32), Transform(scaling, completion)
