"""From row blocks of raw features to the classifier's matrix: drop, standardise and impute."""

import math
from dataclasses import dataclass, replace
from importlib.util import find_spec
from operator import attrgetter, getitem
from typing import TYPE_CHECKING

import numpy as np

from gia_dist.errors import missing_extra
from gia_dist.features.low_rank import choose_shrinkage, group_by_gaps, shrink_basis, solve_gaps
from gia_dist.features.names import FEATURE_NAMES

if TYPE_CHECKING:
    from distributed import Future

    from gia_dist.engine import Engine

MAX_MISSING = 0.5
# A column whose deviation is under this share of its mean is constant but for rounding.
ROUNDING = 1e-10
# The rounds end when one moves the Gram matrix by this share of all that the gaps add to it.
TOLERANCE = 0.01
MAX_ROUNDS = 30
# About how many floating-point operations one task of a round should take.
TASK_OPERATIONS = 5e8


@dataclass(frozen=True)
class ColumnMoments:
    """Of each column's finite values in one block."""

    rows: int
    counts: np.ndarray
    means: np.ndarray
    squares: np.ndarray  # About the mean.


@dataclass(frozen=True)
class ColumnScaling:
    kept: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    def apply(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The kept columns, standardised and with zero in their gaps; and where the gaps are."""
        values = block.take(self.kept, axis=1)
        gaps = ~np.isfinite(values)
        values -= self.means
        values /= self.deviations
        np.copyto(values, 0.0, where=gaps)
        return values, gaps


@dataclass(frozen=True)
class StandardisedBlock:
    values: np.ndarray  # In single precision, with zero in the gaps.
    # For each pattern of gaps: its rows, its columns, and those rows in double precision.
    patterns: list[tuple[np.ndarray, np.ndarray, np.ndarray]]

    @classmethod
    def from_gaps(cls, values: np.ndarray, gaps: np.ndarray) -> "StandardisedBlock":
        patterns = [(rows, columns, values[rows]) for rows, columns in group_by_gaps(gaps)]
        return cls(values.astype(np.float32), patterns)

    def __sizeof__(self) -> int:
        return self.values.nbytes + sum(known.nbytes for _, _, known in self.patterns)


@dataclass(frozen=True)
class ImputationState:
    """The model at the start of a round. Its Gram matrices count what the gaps add."""

    observed: np.ndarray  # The Gram matrix with zero in the gaps.
    shrinkage: float
    weights: np.ndarray  # f(observed + assumed), as in `low_rank`.
    assumed: np.ndarray | float = 0.0
    found: np.ndarray | float = 0.0  # By the last round.
    rounds: int = 0
    is_settled: bool = False


@dataclass(frozen=True)
class Preprocessor:
    """The fitted steps, for rows that took no part in fitting them."""

    scaling: ColumnScaling
    weights: np.ndarray

    def __call__(self, block: np.ndarray) -> np.ndarray:
        return _fill_gaps(StandardisedBlock.from_gaps(*self.scaling.apply(block)), self.weights)


def preprocess(
    engine: "Engine", row_blocks: list["Future"], imputer: str = "soft-impute"
) -> tuple[list["Future"], list[str], "Future"]:
    """The blocks as complete float32 matrices, their columns' names, and the `Preprocessor`.

    The blocks are pooled and no label is seen: scaling or imputing each run apart would mark it.
    It is quickest when rows with the same gaps share a block.
    """
    if imputer == "fancyimpute" and find_spec("fancyimpute") is None:
        raise missing_extra("--imputer fancyimpute", "fancyimpute")
    moments = [engine.submit(_measure_columns, block) for block in row_blocks]
    scaling = engine.submit(_fit_scaling, *moments)
    parts = [engine.submit(_standardise, block, scaling) for block in row_blocks]
    state = engine.submit(_start_imputation, *parts)
    fitted, *costs = engine.gather([scaling, *(engine.submit(_estimate_cost, p) for p in parts)])
    shares = _divide_work(parts, costs)

    if imputer == "fancyimpute" and shares:
        solved = engine.submit(_run_fancyimpute, state, *parts)
        weights, *filled = (engine.submit(getitem, solved, i) for i in range(len(parts) + 1))
    else:
        state = _run_rounds(engine, state, shares)
        weights = engine.submit(attrgetter("weights"), state)
        filled = [engine.submit(_fill_part, part, weights) for part in parts]
    names = [FEATURE_NAMES[column] for column in fitted.kept]
    return filled, names, engine.submit(Preprocessor, scaling, weights)


def _divide_work(parts: list["Future"], costs: list[list[float]]) -> list[tuple["Future", slice]]:
    """Each task's block, and its share of that block's patterns. The longest tasks come first."""
    tasks = []
    for part, cost in zip(parts, costs, strict=True):
        count = min(math.ceil(sum(cost) / TASK_OPERATIONS), len(cost))
        tasks += [(sum(cost[i::count]), part, slice(i, None, count)) for i in range(count)]
    return [task[1:] for task in sorted(tasks, key=lambda task: -task[0])]


def _run_rounds(
    engine: "Engine", state: "Future", shares: list[tuple["Future", slice]]
) -> "Future":
    """Solve SoftImpute's problem by iteratively reweighted least squares.

    Each round solves exactly for the gaps under the current model, block by block, and then refits
    the model. With Nesterov's momentum, that takes about a tenth of plain SoftImpute's rounds.
    """
    while shares:
        sums = [engine.submit(_sum_gap_products, *share, state) for share in shares]
        state = engine.submit(_update_imputation, state, *sums)
        if engine.gather([engine.submit(attrgetter("is_settled"), state)])[0]:
            break
    return state


@np.errstate(over="ignore", invalid="ignore")
def _measure_columns(block: np.ndarray) -> ColumnMoments:
    finite = np.isfinite(block)
    counts = finite.sum(axis=0)
    values = np.where(finite, block, 0.0)
    means = values.sum(axis=0) / np.maximum(counts, 1)
    values -= means
    values *= finite
    return ColumnMoments(len(block), counts, means, np.einsum("ij,ij->j", values, values))


@np.errstate(over="ignore", invalid="ignore")
def _fit_scaling(*parts: ColumnMoments) -> ColumnScaling:
    rows = sum(part.rows for part in parts)
    counts = np.sum([part.counts for part in parts], axis=0)
    means = sum(part.counts * part.means for part in parts) / counts
    squares = sum(part.squares + part.counts * (part.means - means) ** 2 for part in parts)
    deviations = np.sqrt(squares / counts)
    varies = np.isfinite(deviations) & (deviations > ROUNDING * np.abs(means))
    kept = np.flatnonzero(varies & (rows - counts <= MAX_MISSING * rows))
    return ColumnScaling(kept, means[kept], deviations[kept])


Standardised = tuple[StandardisedBlock, np.ndarray]  # With its Gram matrix.


def _standardise(block: np.ndarray, scaling: ColumnScaling) -> Standardised:
    values, gaps = scaling.apply(block)
    return StandardisedBlock.from_gaps(values, gaps), values.T @ values


def _start_imputation(*parts: Standardised) -> ImputationState:
    observed = sum((gram for _, gram in parts[1:]), parts[0][1])
    squares, directions = np.linalg.eigh(observed)
    shrinkage = choose_shrinkage(squares)
    basis = shrink_basis(squares, directions, shrinkage)
    return ImputationState(observed, shrinkage, basis @ basis.T)


def _compute_weights(gram: np.ndarray, shrinkage: float) -> np.ndarray:
    basis = shrink_basis(*np.linalg.eigh(gram), shrinkage)
    return basis @ basis.T


def _estimate_cost(part: Standardised) -> list[float]:
    """The operations that each of the block's patterns takes in a round."""
    return [len(gaps) * (len(gaps) ** 2 + 4 * known.size) for _, gaps, known in part[0].patterns]


def _sum_gap_products(
    part: Standardised, share: slice, state: ImputationState
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of P that are not zero, where filling these gaps adds P + P' to the Gram matrix."""
    patterns = part[0].patterns[share]
    touched = np.unique(np.concatenate([columns for _, columns, _ in patterns]))
    products = np.zeros((len(touched), len(state.weights)))
    for _, columns, known in patterns:
        filled = solve_gaps(known, columns, state.weights[columns])
        added = filled.T @ known
        added[:, columns] = filled.T @ filled / 2
        products[touched.searchsorted(columns)] += added
    return touched, products


def _update_imputation(
    state: ImputationState, *sums: tuple[np.ndarray, np.ndarray]
) -> ImputationState:
    total = np.zeros_like(state.weights)
    for touched, products in sums:
        total[touched] += products
    found, rounds = total + total.T, state.rounds + 1
    is_close = np.linalg.norm(found - state.assumed) <= TOLERANCE * np.linalg.norm(found)
    if is_close or rounds == MAX_ROUNDS:
        return replace(state, rounds=rounds, is_settled=True)
    assumed = found + (rounds - 1) / (rounds + 2) * (found - state.found)
    weights = _compute_weights(state.observed + assumed, state.shrinkage)
    return replace(state, weights=weights, assumed=assumed, found=found, rounds=rounds)


def _fill_part(part: Standardised, weights: np.ndarray) -> np.ndarray:
    return _fill_gaps(part[0], weights)


def _fill_gaps(block: StandardisedBlock, weights: np.ndarray) -> np.ndarray:
    values = block.values.copy() if block.patterns else block.values
    for rows, columns, known in block.patterns:
        values[np.ix_(rows, columns)] = solve_gaps(known, columns, weights[columns])
    return values


def _run_fancyimpute(state: ImputationState, *parts: Standardised) -> list[np.ndarray]:
    """The model's weights, and then each block, filled."""
    from fancyimpute import SoftImpute

    blocks = [block.values.astype(np.float64) for block, _ in parts]
    for values, (block, _) in zip(blocks, parts, strict=True):
        for rows, columns, _ in block.patterns:
            values[np.ix_(rows, columns)] = np.nan
    # This is its own choice of shrinkage, which it would estimate with an unseeded generator.
    solver = SoftImpute(shrinkage_value=state.shrinkage, verbose=False)
    matrix = solver.fit_transform(np.concatenate(blocks))
    # It cannot fill new rows, so the model for those is read off its result.
    weights = _compute_weights(matrix.T @ matrix, state.shrinkage)
    ends = np.cumsum([len(values) for values in blocks])
    return [weights, *np.split(matrix.astype(np.float32), ends[:-1])]
