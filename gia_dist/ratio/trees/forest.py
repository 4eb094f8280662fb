"""A two-class forest of extremely randomised trees, on features already quantised."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Integers
from gia_dist.jit import read_only
from gia_dist.ratio.trees.kernels import (
    NOISE,
    WHOLE,
    Codes,
    Nodes,
    add_votes,
    grow_trees,
    hash_rows,
)
from gia_dist.ratio.trees.simd import LANES

# A node's candidates are neighbours in one order of the columns. Keeping that order for the whole
# forest would correlate its trees, and a new one costs about a tenth of a tree for each panel.
TREES_A_PANEL = 2
MOST_TREES_AN_ORDER = 25
WALKERS = 1024  # So many rows go down a tree together.


@dataclass(frozen=True)
class ForestParameters:
    """How a forest grows. The names and meanings are scikit-learn's."""

    n_estimators: int = 200
    max_features: str | float | None = "sqrt"
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    bootstrap: bool = False

    def resolve_limits(self, rows: int, columns: int) -> tuple[int, int, int, int]:
        """Cuts tried at a node, the deepest level, and the fewest rows to split and in a leaf."""
        named = {"sqrt": math.sqrt(columns), "log2": math.log2(columns), None: columns}
        if isinstance(self.max_features, str | None):
            tries = named[self.max_features]
        else:
            tries = _to_count(self.max_features, columns)
        leaf = min(math.ceil(_to_count(self.min_samples_leaf, rows)), rows)
        split = max(math.ceil(_to_count(self.min_samples_split, rows)), 2 * leaf)
        depth = min(int(self.max_depth or rows), rows)
        return min(max(int(tries), 1), columns), depth, min(split, rows + 1), leaf


def _to_count(number_or_share: float, total: int) -> float:
    whole = isinstance(number_or_share, int | np.integer)
    return number_or_share if whole else number_or_share * total


@dataclass(frozen=True)
class Forest:
    batches: list[tuple[Nodes, Integers]]  # The nodes and roots of trees grown together.

    def predict(self, codes: Codes) -> NDArray[np.float64]:
        """For each row, the mean over the trees of its leaf's share of class 1."""
        codes = read_only(codes)
        scratch = np.empty((WALKERS, 2), np.uint32), np.empty(WALKERS, np.int32)
        votes = np.zeros(len(codes), dtype=np.int64)
        for nodes, roots in self.batches:
            add_votes(codes, read_only(nodes), read_only(roots), *scratch, votes)
        return votes / (WHOLE * sum(len(roots) - 1 for _, roots in self.batches))


def grow_forest(
    codes: Codes,
    rows: Integers,
    labels: NDArray[np.bool_],
    parameters: ForestParameters,
    seed: int,
    max_samples: int | None = None,
) -> Forest:
    """Grow on `codes[rows]`, whose classes are `labels`. No tree sees over `max_samples` rows."""
    rng = np.random.default_rng(seed)
    training = np.concatenate([rows[~labels], rows[labels]])
    size0, width = len(rows) - int(labels.sum()), codes.shape[1]
    size = min(len(rows), max_samples or len(rows))
    limits = parameters.resolve_limits(size, width)
    noise = rng.integers(256, size=NOISE + LANES, dtype=np.uint8)
    seeds = rng.integers(2**63, size=parameters.n_estimators)
    panels = np.empty((math.ceil(width / LANES), size, LANES), dtype=np.uint8)
    together = min(TREES_A_PANEL * len(panels), MOST_TREES_AN_ORDER, len(seeds))
    if size < len(rows):
        # Enough batches for every row to be used.
        together = max(min(together, len(seeds) * size // len(rows)), 1)
    nodes = np.empty((together * 2 * size, 2), dtype=np.int32)
    scratch = panels, np.empty((2, size), np.uint32), np.empty((size, 7), np.int64), nodes
    codes, digests = read_only(codes), np.empty(len(rows), np.int64)
    hash_rows(codes, training, np.random.default_rng(0).integers(2**63, size=(width,)), digests)

    batches, turns, bootstrap = [], rng.permutation(len(rows)), bool(parameters.bootstrap)
    for start in range(0, len(seeds), together):
        # The rows take turns, so that the forest as a whole weighs them equally.
        chosen, turns = np.sort(turns[:size]), np.roll(turns, -size)
        sample = training[chosen], digests[chosen], int(np.searchsorted(chosen, size0))
        # Columns repeat to fill the last panel.
        columns = np.resize(rng.permutation(width), len(panels) * LANES)
        batch = seeds[start : start + together]
        roots = np.zeros(len(batch) + 1, dtype=np.int64)
        grow_trees(*(codes, *sample, columns, limits, bootstrap, noise, batch, *scratch, roots))
        batches.append((nodes[: roots[-1]].copy(), roots))
    return Forest(batches)
